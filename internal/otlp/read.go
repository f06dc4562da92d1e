package otlp

import (
	"cmp"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Reader turns spans back into traces and records into events, and reuses its memory from one batch to
// the next. The zero value is ready. It is not safe for concurrent use.
type Reader struct {
	forest forest
	read   []*model.Trace
	// roots holds the span of each trace's root.
	roots []ptrace.Span

	events []*model.Event
	arena  model.Arena
	// fields holds those of the current item.
	fields model.Fields
}

// Read returns the traces among a batch's spans, and passes over the spans of
// other programs. They are valid until the next batch, or Reset.
func (r *Reader) Read(batch ptrace.Traces) []*model.Trace {
	r.Reset()
	for _, group := range batch.ResourceSpans().All() {
		var server *model.Server
		for _, scope := range group.ScopeSpans().All() {
			r.forest.build(scope.Spans())
			for _, root := range r.forest.roots {
				span := scope.Spans().At(root)
				if part, ok := span.Attributes().Get(attr.Part); !ok || part.Str() != attr.Parts[model.Root] {
					continue
				}
				if server == nil {
					server = readServer(group.Resource())
				}
				r.read, r.roots = append(r.read, r.readTrace(server, scope.Spans(), root)), append(r.roots, span)
			}
		}
	}
	return r.read
}

// Reset lets go of the batch that was read.
func (r *Reader) Reset() {
	clear(r.read)
	clear(r.roots)
	clear(r.fields[:cap(r.fields)])
	clear(r.events)
	r.read, r.roots, r.events = r.read[:0], r.roots[:0], r.events[:0]
	r.arena.Reset()
}

// WriteVerdicts gives the spans that were read what diagnosis has said about their traces.
func (r *Reader) WriteVerdicts() {
	for i, t := range r.read {
		root := r.roots[i]
		if t.Verdict.Cause != "" {
			attr.OfVerdict(t, root.Attributes())
			root.SetKind(kindOf(t, t.Root()))
		}
		// A batch that is sent again may have its links already.
		if root.Links().Len() == 0 {
			writeCalls(t, root)
		}
	}
}

func readServer(resource pcommon.Resource) *model.Server {
	server := &model.Server{}
	for key, value := range resource.Attributes().All() {
		attr.SetOnServer(server, key, value.AsRaw())
	}
	return server
}

func (r *Reader) readTrace(server *model.Server, spans ptrace.SpanSlice, root int) *model.Trace {
	places := r.forest.below(root)
	t := r.arena.NewTrace(len(places))
	t.Server, t.Source, t.ID = server, model.SourceBlock, model.TraceID(spans.At(root).TraceID())
	for i, place := range places {
		t.Items[i].Parent = place.parent
		r.readItem(t, &t.Items[i], spans.At(place.span))
	}
	// These two follow from names that a processor may have removed.
	t.Name = cmp.Or(t.Name, t.Root().Name)
	meaning.Explain(t)
	if r := t.Request; r != nil && r.Lease != "" {
		if kind, found := spans.At(root).Attributes().Get(attr.LeaseKind); found {
			r.Lease = model.LeaseKind(kind.Str())
		}
	}
	return t
}

func (r *Reader) readItem(t *model.Trace, item *model.Item, span ptrace.Span) {
	item.ID, item.Name, item.Interval = model.SpanID(span.SpanID()), span.Name(), intervalOf(span)
	if item.Parent >= 0 {
		item.Part = model.Nested
	}
	if span.Status().Code() == ptrace.StatusCodeError {
		item.Failure = &model.Failure{Message: span.Status().Message()}
	}
	var request *model.Request
	if item.Part == model.Root {
		request = r.arena.NewRequest()
	}
	r.fields = r.fields[:0]
	for key, value := range span.Attributes().All() {
		if name, isField := strings.CutPrefix(key, attr.FieldPrefix); isField {
			r.fields = append(r.fields, model.Field{Key: name, Text: value.Str(), Number: value.Int()})
		} else if !setOnItem(item, key, value) && request != nil {
			setOnRoot(t, request, key, value)
		}
	}
	if len(r.fields) > 0 {
		item.Fields = append(r.arena.NewFields(len(r.fields)), r.fields...)
	}
	if request != nil && request.Verb != "" {
		t.Request = request
	}
}

func intervalOf(span ptrace.Span) model.Interval {
	const latest = pcommon.Timestamp(model.Never)
	start := model.Instant(min(span.StartTimestamp(), latest))
	return model.Interval{Start: start, End: max(start, model.Instant(min(span.EndTimestamp(), latest)))}
}

// setOnItem reports whether the attribute is one that any item may have.
func setOnItem(item *model.Item, key string, value pcommon.Value) bool {
	switch key {
	case attr.Part:
		if item.Part != model.Root && value.Str() == attr.Parts[model.Step] {
			item.Part = model.Step
		}
	case attr.Phase:
		item.Cause = model.Cause(value.Str())
	case attr.Estimated:
		item.IsEstimated = value.Bool()
	case attr.DBSystem:
		item.IsEtcdCall = true
	case attr.PrintedDuration:
		item.Printed, item.DiffersFromPrint = time.Duration(value.Int())*time.Millisecond, true
	case attr.WebhookType:
		webhookOf(item).Type = model.WebhookType(value.Str())
	case attr.WebhookName:
		webhookOf(item).Name = value.Str()
	case attr.WebhookConfiguration:
		webhookOf(item).Configuration = value.Str()
	case attr.WebhookOutcome:
		webhookOf(item).Outcome = model.Outcome(value.Str())
	default:
		return item.Failure != nil && attr.Set(attr.FailureFacts, item.Failure, key, value)
	}
	return true
}

// webhookOf gives the item a Webhook if it has none yet.
func webhookOf(item *model.Item) *model.Webhook {
	if item.Webhook == nil {
		item.Webhook = &model.Webhook{}
	}
	return item.Webhook
}

func setOnRoot(t *model.Trace, request *model.Request, key string, value pcommon.Value) {
	switch key {
	case attr.TraceName:
		t.Name = value.Str()
	case attr.TraceNumber:
		t.Number = value.Int()
	case attr.Incomplete:
		t.Incomplete = value.Bool()
	case attr.AuditID:
		t.AuditID = value.Str()
	case attr.Source:
		t.Source = model.Source(value.Str())
	case attr.StorageWork:
		t.Source, t.Work = model.SourceStorage, model.StorageWork(value.Str())
	default:
		setOnRequest(request, key, value)
	}
}

func setOnRequest(request *model.Request, key string, value pcommon.Value) bool {
	return attr.Set(attr.RequestFacts, request, key, value) || attr.SetMethod(&request.Method, key, value)
}
