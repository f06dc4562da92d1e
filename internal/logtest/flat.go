package logtest

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// Span is a span with its resource.
type Span struct {
	TraceID, ID, Parent string
	Name                string
	Kind                ptrace.SpanKind
	Start, End          time.Time
	// Error is the status message, and "" if the status is not an error.
	Error      string
	Attributes map[string]any
	// Links holds the IDs of the linked spans.
	Links    []string
	Resource map[string]any
}

// Duration returns the span's length.
func (s Span) Duration() time.Duration { return s.End.Sub(s.Start) }

// Record is a log record with its resource.
type Record struct {
	Event, Body, TraceID string
	Time                 time.Time
	Severity             plog.SeverityNumber
	Attributes, Resource map[string]any
}

// Result is all that some input gave.
type Result struct {
	Spans   []Span
	Records []Record
	// Found holds the incidents, pauses, heavy clients and refusals. They are
	// worked out from many lines, so they are kept apart from what those gave.
	Found Found
}

// Found is a part of a Result.
type Found struct {
	Spans   []Span
	Records []Record
}

// Add appends another result.
func (r *Result) Add(other Result) {
	r.Spans, r.Records = append(r.Spans, other.Spans...), append(r.Records, other.Records...)
	r.Found.Spans, r.Found.Records = append(r.Found.Spans, other.Found.Spans...), append(r.Found.Records, other.Found.Records...)
}

// Flatten lists the spans and records of some batches.
func Flatten(traces []ptrace.Traces, logs []plog.Logs) (r Result) {
	for _, batch := range traces {
		for _, group := range batch.ResourceSpans().All() {
			for _, scope := range group.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					list := &r.Spans
					if _, isIncident := span.Attributes().Get(attr.IncidentKind); isIncident || span.Name() == otlp.PauseName || span.Name() == otlp.HeavyClientName {
						list = &r.Found.Spans
					}
					*list = append(*list, flatSpan(span, group.Resource().Attributes().AsRaw()))
				}
			}
		}
	}
	for _, batch := range logs {
		for _, group := range batch.ResourceLogs().All() {
			for _, scope := range group.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					list := &r.Records
					if record.EventName() == otlp.IncidentEvent || record.EventName() == string(model.RequestsRefused) {
						list = &r.Found.Records
					}
					*list = append(*list, Record{
						Event: record.EventName(), Body: record.Body().Str(), TraceID: record.TraceID().String(),
						Time: record.Timestamp().AsTime(), Severity: record.SeverityNumber(),
						Attributes: record.Attributes().AsRaw(), Resource: group.Resource().Attributes().AsRaw(),
					})
				}
			}
		}
	}
	return r
}

func flatSpan(span ptrace.Span, resource map[string]any) Span {
	flat := Span{
		TraceID: span.TraceID().String(), ID: span.SpanID().String(), Parent: span.ParentSpanID().String(),
		Name: span.Name(), Kind: span.Kind(), Start: span.StartTimestamp().AsTime(), End: span.EndTimestamp().AsTime(),
		Attributes: span.Attributes().AsRaw(), Resource: resource,
	}
	if span.Status().Code() == ptrace.StatusCodeError {
		flat.Error = span.Status().Message()
	}
	for _, link := range span.Links().All() {
		flat.Links = append(flat.Links, link.SpanID().String())
	}
	return flat
}

// ParseJSONLines reads what the command or the file exporter wrote.
func ParseJSONLines(tb testing.TB, text []byte) Result {
	tb.Helper()
	var traces []ptrace.Traces
	var logs []plog.Logs
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte(`{"resourceSpans"`)) {
			batch, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(line)
			require.NoError(tb, err)
			traces = append(traces, batch)
		} else {
			batch, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs(line)
			require.NoError(tb, err)
			logs = append(logs, batch)
		}
	}
	return Flatten(traces, logs)
}

// Where returns the spans that have an attribute of that value.
func (r Result) Where(key string, value any) []Span {
	return slices.DeleteFunc(slices.Clone(r.Spans), func(s Span) bool { return s.Attributes[key] != value })
}

// Named returns the spans of that name.
func (r Result) Named(name string) []Span {
	return slices.DeleteFunc(slices.Concat(r.Spans, r.Found.Spans), func(s Span) bool { return s.Name != name })
}

// Roots returns the roots of blocks.
func (r Result) Roots() []Span { return r.Where("klog.trace.part", "root") }

// Events returns the records of that event name, which is "" for ordinary entries.
func (r Result) Events(name string) []Record {
	return slices.DeleteFunc(slices.Concat(r.Records, r.Found.Records), func(record Record) bool { return record.Event != name })
}

// From returns what has a resource attribute of that value.
func (r Result) From(key string, value any) Result {
	return Result{
		Spans:   slices.DeleteFunc(slices.Clone(r.Spans), func(s Span) bool { return s.Resource[key] != value }),
		Records: slices.DeleteFunc(slices.Clone(r.Records), func(record Record) bool { return record.Resource[key] != value }),
	}
}

// sorted returns the result in order of ID.
func (r Result) sorted() Result {
	r = Result{Spans: slices.Clone(r.Spans), Records: slices.Clone(r.Records)}
	slices.SortStableFunc(r.Spans, func(a, b Span) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(r.Records, func(a, b Record) int { return cmp.Compare(a.UID(), b.UID()) })
	return r
}

// Content returns the result in order of ID and without what tells where it
// was read from, so that two ways of saving a log can be compared. Of the
// resource that leaves the version, which the log itself prints.
func (r Result) Content() Result {
	r = r.sorted()
	version := func(resource map[string]any) map[string]any {
		return map[string]any{"service.version": resource["service.version"]}
	}
	for i := range r.Spans {
		r.Spans[i].Resource = version(r.Spans[i].Resource)
	}
	for i := range r.Records {
		record := &r.Records[i]
		record.Resource, record.Attributes = version(record.Resource), maps.Clone(record.Attributes)
		delete(record.Attributes, "log.file.path")
	}
	return r
}

// UID returns the record's log.record.uid.
func (r Record) UID() string {
	uid, _ := r.Attributes["log.record.uid"].(string)
	return uid
}

// RequireSameContent is RequireSame for one log that was read from two places.
func RequireSameContent(tb testing.TB, want, got Result) {
	tb.Helper()
	RequireSame(tb, want.Content(), got.Content())
}

// RequireSame compares two results in any order, with their resources. It goes
// item by item, which keeps a failure short.
func RequireSame(tb testing.TB, want, got Result) {
	tb.Helper()
	want, got = want.sorted(), got.sorted()
	for i := range min(len(want.Spans), len(got.Spans)) {
		require.Equal(tb, want.Spans[i], got.Spans[i])
	}
	require.Equal(tb, len(want.Spans), len(got.Spans), "spans")
	for i := range min(len(want.Records), len(got.Records)) {
		require.Equal(tb, want.Records[i], got.Records[i])
	}
	require.Equal(tb, len(want.Records), len(got.Records), "records")
}
