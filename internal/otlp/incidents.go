package otlp

import (
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

// IncidentEvent is the event name of the record that tells that an incident has opened or closed.
const IncidentEvent = "apiserver.incident"

// incidentAttributes is about how many attributes an incident has.
const incidentAttributes = 18

var severityOfHarm = [...]model.Severity{model.HarmNote: model.Info, model.HarmWarning: model.Warning, model.HarmCritical: model.Error}

// IncidentRecordBatches splits the records of some updates, in order. observed is as for WriteEvents.
func IncidentRecordBatches(updates []*model.IncidentUpdate, observed time.Time) (batches []Batch[plog.Logs]) {
	for _, g := range group(updates, func(u *model.IncidentUpdate) (*model.Server, int) { return u.ControlPlane, incidentSize(u) }) {
		batches = append(batches, recordBatch(g, func() plog.Logs {
			groups := newRecordGroups()
			for _, u := range updates[g.from:g.to] {
				writeIncidentRecord(u, observed, groups.of(u.ControlPlane).AppendEmpty())
			}
			return groups.all
		}))
	}
	return batches
}

func writeIncidentRecord(u *model.IncidentUpdate, observed time.Time, record plog.LogRecord) {
	at := u.Start
	if u.IsClosed {
		at = u.End
	}
	record.Attributes().EnsureCapacity(incidentAttributes)
	writeEvent(&model.Event{
		UID: ids.Hash(u.ID.String() + strconv.FormatBool(u.IsClosed)), Time: model.TimeOf(at), Severity: severityOfHarm[u.Harm],
		Message: u.Title, TraceID: u.ID, Meaning: model.Meaning{Kind: IncidentEvent},
	}, observed, record)
	putIncident(u, record.Attributes())
}

func putIncident(u *model.IncidentUpdate, to pcommon.Map) {
	attr.OfIncident(u, to)
	putTexts(to, attr.IncidentNames, u.Names)
	putTexts(to, attr.IncidentServers, u.Servers)
	putTexts(to, attr.IncidentEvidence, u.Evidence)
}

// IncidentTraceBatches splits the traces of the incidents that have closed. One that has become part of another has none.
func IncidentTraceBatches(updates []*model.IncidentUpdate) (batches []Batch[ptrace.Traces]) {
	closed := slices.DeleteFunc(slices.Clone(updates), func(u *model.IncidentUpdate) bool {
		return !u.IsClosed || u.MergedInto != model.TraceID{} || u.End <= 0
	})
	for _, g := range group(closed, func(u *model.IncidentUpdate) (*model.Server, int) { return u.ControlPlane, incidentSize(u) }) {
		spans := 0
		for _, u := range closed[g.from:g.to] {
			spans += 1 + len(u.Effects)
		}
		batches = append(batches, spanBatch(spans, g.isTooLarge, func() ptrace.Traces {
			groups := newSpanGroups()
			for _, u := range closed[g.from:g.to] {
				root := writeIncidentSpan(groups, u, u, "incident ")
				for _, effect := range u.Effects {
					writeIncidentSpan(groups, u, effect, "effect ").SetParentSpanID(root.SpanID())
				}
			}
			return groups.all
		}))
	}
	return batches
}

func writeIncidentSpan(groups spanGroups, root, u *model.IncidentUpdate, prefix string) ptrace.Span {
	// Jaeger warns of a negative duration unless a span ends after it starts, and keeps microseconds.
	during := model.Interval{Start: u.Start, End: max(u.End, u.Start+time.Microsecond)}
	span := groups.addInternal(root.ControlPlane, ids.InIncident(root.ID, u.ID), prefix+string(u.Problem.Kind), during)
	span.Attributes().EnsureCapacity(incidentAttributes)
	putIncident(u, span.Attributes())
	if u.Harm > model.HarmNote {
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(u.Title)
	}
	for _, request := range u.Slowest {
		if request.Ref != (model.Ref{}) {
			writeLink(request.Ref, span)
		}
	}
	for _, clue := range u.Clues {
		event := span.Events().AppendEmpty()
		event.SetName(clue.Text)
		event.SetTimestamp(pcommon.NewTimestampFromTime(model.TimeOf(clue.Start)))
		event.Attributes().PutStr(attr.ServiceInstance, logtext.Shorten(clue.Server.Instance, logtext.MaxMessage))
		if clue.Ref != (model.Ref{}) {
			writeLink(clue.Ref, span)
		}
	}
	return span
}

// incidentSize is enough for an incident's record, and for its trace.
func incidentSize(u *model.IncidentUpdate) int {
	// namesSize is for the span's name, and the keys of its lists.
	const namesSize = 256
	size := sizer{total: itemSize + namesSize + len(u.Title) + (len(u.Slowest)+len(u.Clues))*linkSize}
	attr.OfIncident(u, &size)
	for _, list := range [...][]string{u.Names, u.Servers, u.Evidence} {
		for _, text := range list {
			size.total += attributeSize + len(text)
		}
	}
	for _, clue := range u.Clues {
		size.total += itemSize + len(clue.Text) + logtext.MaxMessage
	}
	for _, effect := range u.Effects {
		size.total += incidentSize(effect)
	}
	return size.total
}
