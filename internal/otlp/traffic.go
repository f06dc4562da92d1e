package otlp

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
)

// The names of the spans that stand for a pause and for a heavy client.
const (
	PauseName       = "server paused"
	HeavyClientName = "heavy client"
)

// trafficSize is room for the names and figures of either span.
const trafficSize = itemSize + 1024

// TrafficBatches splits the spans of pauses and heavy clients.
func TrafficBatches(found *model.Traffic) (batches []Batch[ptrace.Traces]) {
	pauses, clients := found.Pauses, found.HeavyClients
	for _, g := range group(pauses, func(p model.Pause) (*model.Server, int) { return p.Server, trafficSize }) {
		batches = append(batches, spanBatch(g.to-g.from, false, func() ptrace.Traces {
			groups := newSpanGroups()
			for _, p := range pauses[g.from:g.to] {
				span := groups.addInternal(p.Server, ids.OfTraffic(p.Server, PauseName, p.Interval, false), PauseName, p.Interval)
				attr.Put(attr.PauseFacts, &p, span.Attributes())
			}
			return groups.all
		}))
	}
	for _, g := range group(clients, func(c model.HeavyClient) (*model.Server, int) {
		return c.Server, trafficSize + len(c.User) + len(c.Program)
	}) {
		batches = append(batches, spanBatch(g.to-g.from, g.isTooLarge, func() ptrace.Traces {
			groups := newSpanGroups()
			for _, c := range clients[g.from:g.to] {
				span := groups.addInternal(c.Server, ids.OfTraffic(c.Server, HeavyClientName, c.Interval, c.IsOver), HeavyClientName, c.Interval)
				attr.Put(attr.HeavyClientFacts, &c, span.Attributes())
			}
			return groups.all
		}))
	}
	return batches
}

// RefusalBatches splits the records of runs of 401 and 403. observed is as for WriteEvents.
func RefusalBatches(runs []model.Refusals, observed time.Time) (batches []Batch[plog.Logs]) {
	for _, g := range group(runs, func(r model.Refusals) (*model.Server, int) { return r.Server, trafficSize + len(r.Client) }) {
		batches = append(batches, recordBatch(g, func() plog.Logs {
			groups := newRecordGroups()
			for _, r := range runs[g.from:g.to] {
				writeRefusals(&r, observed, groups.of(r.Server).AppendEmpty())
			}
			return groups.all
		}))
	}
	return batches
}

func writeRefusals(r *model.Refusals, observed time.Time, record plog.LogRecord) {
	event := &model.Event{
		UID: ids.OfTraffic(r.Server, string(model.RequestsRefused)+r.Client, r.Interval, true).Trace, Time: model.TimeOf(r.End),
		Severity: model.Warning, Message: "A client's requests were answered with 401", Meaning: model.Meaning{Kind: model.RequestsRefused},
	}
	if r.Client == "" {
		event.Severity, event.Message = model.Error, "Most requests were answered with 401 or 403"
		record.Attributes().PutBool(attr.RefusalsOfMost, true)
	}
	writeEvent(event, observed, record)
	attr.Put(attr.RefusalsFacts, r, record.Attributes())
	record.Attributes().PutStr(attr.RefusalsFirst, model.TimeOf(r.Start).Format(time.RFC3339Nano))
}

// ReadTraffic returns the pauses and heavy clients among a batch's spans.
func ReadTraffic(batch ptrace.Traces) (found model.Traffic) {
	for _, group := range batch.ResourceSpans().All() {
		for _, scope := range group.ScopeSpans().All() {
			if scope.Scope().Name() != ScopeName {
				continue
			}
			for _, span := range scope.Spans().All() {
				if name := span.Name(); name == PauseName || name == HeavyClientName {
					readTrafficSpan(span, readServer(group.Resource()), &found)
				}
			}
		}
	}
	return found
}

func readTrafficSpan(span ptrace.Span, server *model.Server, into *model.Traffic) {
	switch _, isPrinted := span.Attributes().Get(attr.Part); {
	case isPrinted: // A block can have any name.
	case span.Name() == PauseName:
		into.Pauses = append(into.Pauses, withFacts(attr.PauseFacts, model.Pause{Server: server, Interval: intervalOf(span)}, span.Attributes()))
	default:
		into.HeavyClients = append(into.HeavyClients, withFacts(attr.HeavyClientFacts, model.HeavyClient{Server: server, Interval: intervalOf(span)}, span.Attributes()))
	}
}

// ReadRefusals returns the runs of 401 and 403 among a batch's records.
func ReadRefusals(batch plog.Logs) (runs []model.Refusals) {
	for server, record := range ownRecords(batch) {
		if record.EventName() != string(model.RequestsRefused) {
			continue
		}
		end := model.Instant(min(record.Timestamp(), pcommon.Timestamp(model.Never)))
		run := model.Refusals{Server: server, Interval: model.Interval{Start: end, End: end}}
		if text, found := record.Attributes().Get(attr.RefusalsFirst); found {
			if first, err := time.Parse(time.RFC3339Nano, text.Str()); err == nil {
				run.Start = min(max(0, model.InstantOf(first)), end)
			}
		}
		// One whose client's name was removed must not pass for an outage.
		if _, isOfMost := record.Attributes().Get(attr.RefusalsOfMost); !isOfMost {
			run.Client = "a client"
		}
		runs = append(runs, withFacts(attr.RefusalsFacts, run, record.Attributes()))
	}
	return runs
}

func withFacts[T any](facts *attr.Facts[T], read T, attributes pcommon.Map) T {
	for key, value := range attributes.All() {
		attr.Set(facts, &read, key, value)
	}
	return read
}
