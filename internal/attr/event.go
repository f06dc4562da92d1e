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
	Put(MeaningFacts, m, to)
	putMethod(to, m.Method)
	if m.Request != nil {
		ofRequest(m.Request, to)
	}
	if m.Kind == model.Fragment {
		to.PutInt(TraceNumber, m.BlockNumber)
	}
}
