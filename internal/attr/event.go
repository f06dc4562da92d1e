package attr

import (
	"encoding/hex"

	"github.com/klogtrace/klogtrace/internal/model"
)

// OfEvent puts the attributes of an event's record.
func OfEvent[S Sink](e *model.Event, to S) {
	to.PutStr(RecordUID, hex.EncodeToString(e.UID[:]))
	putText(to, LogFile, e.LogFile)
	putText(to, CodeFile, e.CodeFile)
	if e.CodeLine > 0 {
		to.PutInt(CodeLine, int64(e.CodeLine))
	}
	if e.Kind != "" || e.Problem.Kind != "" {
		ofMeaning(&e.Meaning, to)
	}
	putText(to, AuditID, e.AuditID)
	ofFields(e.Fields, to)
}

func ofMeaning[S Sink](m *model.Meaning, to S) {
	putText(to, ProblemKind, m.Problem.Kind)
	putText(to, ProblemReason, m.Problem.Reason)
	putText(to, ProblemSubject, m.Subject)
	putText(to, WebhookName, m.Webhook)
	putText(to, WebhookOutcome, m.Outcome)
	putText(to, URL, m.URL)
	putText(to, LeaseOperation, m.LeaseOperation)
	putText(to, LeaseName, m.LeaseName)
	putText(to, LeaseWebhook, m.LeaseWebhook)
	putFlag(to, LeaseFirstStart, m.IsFirstStart)
	putMethod(to, m.Method)
	putText(to, Path, m.Path)
	putFlag(to, TimeoutRepeat, m.IsRepeat)
	putText(to, AggregatedAPI, m.AggregatedAPI)
	putFlag(to, Restart, m.IsRestart)
	putFlag(to, ToldLate, m.IsToldLate)
	putFlag(to, FailedStart, m.IsFailedStart)
	putText(to, ErrorType, m.ErrorType)
	if m.Request != nil {
		ofRequest(m.Request, to)
	}
	if m.Kind == model.Fragment {
		to.PutInt(TraceNumber, m.BlockNumber)
	}
}
