package attr

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// Attribute names of an incident's records and spans.
const (
	IncidentState      = "apiserver.incident.state"
	IncidentID         = "apiserver.incident.id"
	IncidentCausedBy   = "apiserver.incident.caused_by"
	IncidentMergedInto = "apiserver.incident.merged_into"
	IncidentOngoing    = "apiserver.incident.ongoing"
	IncidentKind       = "apiserver.incident.kind"
	IncidentReason     = "apiserver.incident.reason"
	IncidentCause      = "apiserver.incident.cause"
	IncidentSeverity   = "apiserver.incident.severity"
	IncidentCount      = "apiserver.incident.count"
	IncidentTitle      = "apiserver.incident.title"
	IncidentNames      = "apiserver.incident.names"
	IncidentServers    = "apiserver.incident.servers"
	IncidentEvidence   = "apiserver.incident.evidence"
	IncidentNext       = "apiserver.incident.next"
	IncidentFirst      = "apiserver.incident.first"
	IncidentLast       = "apiserver.incident.last"
)

// OfIncident puts the attributes of an incident that are no lists.
func OfIncident[S Sink](u *model.IncidentUpdate, to S) {
	if u.IsClosed {
		to.PutStr(IncidentState, "closed")
	} else {
		to.PutStr(IncidentState, "open")
	}
	putID(to, IncidentID, u.ID)
	putID(to, IncidentCausedBy, u.CausedBy)
	putID(to, IncidentMergedInto, u.MergedInto)
	putFlag(to, IncidentOngoing, u.IsOngoing)
	putText(to, IncidentKind, u.Problem.Kind)
	putText(to, IncidentReason, u.Problem.Reason)
	if u.Problem.Kind == problem.SlowRequests {
		putText(to, IncidentCause, u.Problem.Reason)
	}
	to.PutStr(IncidentSeverity, u.Harm.String())
	to.PutInt(IncidentCount, int64(u.Count))
	putText(to, IncidentTitle, u.Title)
	putText(to, IncidentNext, u.Next)
	if u.End > 0 {
		to.PutStr(IncidentFirst, model.TimeOf(u.Start).Format(time.RFC3339Nano))
		to.PutStr(IncidentLast, model.TimeOf(u.End).Format(time.RFC3339Nano))
	}
}

func putID[S Sink](to S, key string, id model.TraceID) {
	if id != (model.TraceID{}) {
		to.PutStr(key, id.String())
	}
}
