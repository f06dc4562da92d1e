// Package otlp is the border between the model and pdata, which is the wire
// between collector components and nothing more. Write and Read are each
// other's reverse, and a test over all sample logs keeps them so.
package otlp

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/version"
)

const (
	// ScopeName is the instrumentation scope of everything that is emitted.
	ScopeName = "github.com/klogtrace/klogtrace"
	// SchemaURL is the release of the semantic conventions whose names are used.
	SchemaURL = "https://opentelemetry.io/schemas/1.37.0"
	// StallName is the name of the span that stands for a stall.
	StallName = "storage stall"
)

// Write returns the spans of some traces, grouped by server.
func Write(traces []*model.Trace) ptrace.Traces {
	groups := newSpanGroups()
	for _, t := range traces {
		spans := groups.of(t.Server)
		for i := range t.Items {
			writeItem(t, &t.Items[i], spans.AppendEmpty())
		}
	}
	return groups.all
}

type spanGroups struct {
	all      ptrace.Traces
	byServer map[*model.Server]ptrace.SpanSlice
}

func newSpanGroups() spanGroups {
	return spanGroups{ptrace.NewTraces(), map[*model.Server]ptrace.SpanSlice{}}
}

func (g spanGroups) of(server *model.Server) ptrace.SpanSlice {
	spans, known := g.byServer[server]
	if !known {
		group := g.all.ResourceSpans().AppendEmpty()
		scope := group.ScopeSpans().AppendEmpty()
		scope.SetSchemaUrl(SchemaURL)
		writeHead(server, group.Resource(), scope.Scope())
		spans = scope.Spans()
		g.byServer[server] = spans
	}
	return spans
}

// addInternal adds a span that stands for something that was worked out, and is in no log.
func (g spanGroups) addInternal(server *model.Server, ref model.Ref, name string, during model.Interval) ptrace.Span {
	span := g.of(server).AppendEmpty()
	span.SetTraceID(pcommon.TraceID(ref.Trace))
	span.SetSpanID(pcommon.SpanID(ref.Span))
	span.SetName(name)
	span.SetKind(ptrace.SpanKindInternal)
	setInterval(span, during)
	return span
}

// putTexts sets an attribute unless the list is empty.
func putTexts(to pcommon.Map, key string, texts []string) {
	if len(texts) == 0 {
		return
	}
	list := to.PutEmptySlice(key)
	list.EnsureCapacity(len(texts))
	for _, text := range texts {
		list.AppendEmpty().SetStr(text)
	}
}

func writeHead(server *model.Server, resource pcommon.Resource, scope pcommon.InstrumentationScope) {
	scope.SetName(ScopeName)
	scope.SetVersion(version.String())
	attr.OfServer(server, func(key string, value any) {
		_ = resource.Attributes().PutEmpty(key).FromRaw(value) // It is text, or came from AsRaw.
	})
}

// These are about how many attributes a span has beside its fields. A map that outgrows its room
// copies all of them, and these maps are a third of all garbage. A root has room for its verdict too.
const (
	itemAttributes    = 2
	etcdAttributes    = 1
	webhookAttributes = 4
	failureAttributes = 3
	rootAttributes    = 6
	requestAttributes = 14
)

func writeItem(t *model.Trace, item *model.Item, span ptrace.Span) {
	span.SetTraceID(pcommon.TraceID(t.ID))
	span.SetSpanID(pcommon.SpanID(item.ID))
	span.SetName(item.Name)
	span.SetKind(kindOf(t, item))
	setInterval(span, item.Interval)
	room := itemAttributes + len(item.Fields)
	if item.IsEtcdCall {
		room += etcdAttributes
	}
	if item.Webhook != nil {
		room += webhookAttributes
	}
	if item.DiffersFromPrint || item.IsEstimated {
		room++
	}
	if item.Part == model.Root {
		room += rootAttributes
		if t.Request != nil {
			room += requestAttributes
		}
		writeCalls(t, span)
	} else {
		span.SetParentSpanID(pcommon.SpanID(t.Items[item.Parent].ID))
	}
	if item.Failure != nil {
		room += failureAttributes
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(item.Failure.Message)
	}
	span.Attributes().EnsureCapacity(room)
	attr.OfItem(t, item, span.Attributes())
}

func kindOf(t *model.Trace, item *model.Item) ptrace.SpanKind {
	switch {
	case item.Part == model.Root && t.Request != nil && !t.Verdict.IsSecondary:
		return ptrace.SpanKindServer
	case item.IsEtcdCall || item.Webhook != nil:
		return ptrace.SpanKindClient
	}
	return ptrace.SpanKindInternal
}

func setInterval(span ptrace.Span, during model.Interval) {
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(model.TimeOf(during.Start)))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(model.TimeOf(during.End)))
}

// writeCalls links a root to its calls. Jaeger takes a link within one trace for
// the span's parent, so the calls in the root's own trace are named in an attribute.
func writeCalls(t *model.Trace, span ptrace.Span) {
	var inOwnTrace []any
	for _, call := range t.Verdict.Calls {
		if call.Trace == t.ID {
			inOwnTrace = append(inOwnTrace, call.Span.String())
		} else {
			writeLink(call, span)
		}
	}
	if len(inOwnTrace) > 0 {
		_ = span.Attributes().PutEmptySlice(attr.CallSpanIDs).FromRaw(inOwnTrace) // Strings never fail.
	}
}

func writeLink(to model.Ref, span ptrace.Span) {
	link := span.Links().AppendEmpty()
	link.SetTraceID(pcommon.TraceID(to.Trace))
	link.SetSpanID(pcommon.SpanID(to.Span))
}

// WriteStalls returns one span for each stall.
func WriteStalls(stalls []*model.Stall) ptrace.Traces {
	groups := newSpanGroups()
	for _, stall := range stalls {
		span := groups.addInternal(stall.Server, stall.Ref, StallName, stall.Interval)
		span.Attributes().PutInt(attr.StallRequests, int64(stall.Requests))
		span.Attributes().PutStr(attr.StallReason, string(stall.Reason))
		putTexts(span.Attributes(), attr.StallLeases, stall.Leases)
		span.Links().EnsureCapacity(len(stall.Links))
		for _, request := range stall.Links {
			writeLink(request, span)
		}
		span.SetDroppedLinksCount(uint32(max(0, stall.Requests-len(stall.Links))))
	}
	return groups.all
}

var severities = [...]struct {
	number plog.SeverityNumber
	text   string
}{
	model.Info:    {plog.SeverityNumberInfo, "INFO"},
	model.Warning: {plog.SeverityNumberWarn, "WARN"},
	model.Error:   {plog.SeverityNumberError, "ERROR"},
	model.Fatal:   {plog.SeverityNumberFatal, "FATAL"},
}

// WriteEvents returns the log records of some events, grouped by server.
// observed is when they were read. Without it, equal input gives equal output.
func WriteEvents(events []*model.Event, observed time.Time) plog.Logs {
	groups := newRecordGroups()
	for _, event := range events {
		writeEvent(event, observed, groups.of(event.Server).AppendEmpty())
	}
	return groups.all
}

type recordGroups struct {
	all      plog.Logs
	byServer map[*model.Server]plog.LogRecordSlice
}

func newRecordGroups() recordGroups {
	return recordGroups{plog.NewLogs(), map[*model.Server]plog.LogRecordSlice{}}
}

func (g recordGroups) of(server *model.Server) plog.LogRecordSlice {
	records, known := g.byServer[server]
	if !known {
		group := g.all.ResourceLogs().AppendEmpty()
		scope := group.ScopeLogs().AppendEmpty()
		scope.SetSchemaUrl(SchemaURL)
		writeHead(server, group.Resource(), scope.Scope())
		records = scope.LogRecords()
		g.byServer[server] = records
	}
	return records
}

// These are about how many attributes a record has beside its fields.
const (
	recordAttributes  = 4
	meaningAttributes = 6
	// failedRequestAttributes includes those of its meaning.
	failedRequestAttributes = 17
)

func writeEvent(event *model.Event, observed time.Time, record plog.LogRecord) {
	if event.Time.Unix() > 0 {
		record.SetTimestamp(pcommon.NewTimestampFromTime(event.Time))
	}
	if !observed.IsZero() {
		record.SetObservedTimestamp(pcommon.NewTimestampFromTime(observed))
	}
	record.SetSeverityNumber(severities[event.Severity].number)
	record.SetSeverityText(severities[event.Severity].text)
	record.SetEventName(string(event.Kind))
	record.SetTraceID(pcommon.TraceID(event.TraceID))
	record.Body().SetStr(event.Message)
	room := recordAttributes + len(event.Fields)
	if event.Request != nil {
		room += failedRequestAttributes
	} else if event.Kind != "" || event.Problem.Kind != "" {
		room += meaningAttributes
	}
	record.Attributes().EnsureCapacity(room)
	attr.OfEvent(event, record.Attributes())
}
