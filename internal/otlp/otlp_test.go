package otlp_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/verdict"
	"github.com/klogtrace/klogtrace/internal/version"
)

func TestReadIsTheReverseOfWrite(t *testing.T) {
	var reader otlp.Reader
	settings := stream.Settings{Resource: map[string]string{"team": "platform", "host.name": "cp-1"}}
	for _, name := range logtest.Names(t, "field/*", "captured/*/apiserver.log.gz", "shapes/*", "cases/*", "problems/*.log", "incidents/*/logs/*") {
		decoded := logtest.Output(t, settings, logtest.Read(t, name))
		for _, want := range decoded.Events {
			read := new(otlp.Reader).ReadEvents(otlp.WriteEvents([]*model.Event{want}, time.Time{}))
			require.Len(t, read, 1, name)
			require.Equal(t, want.At(), read[0].At(), name)
			// Only the report shows these.
			want.Time, want.LogLine, want.LostBlock = read[0].Time, 0, model.LostBlock{}
			if len(want.Fields) == 0 {
				want.Fields = nil
			}
			require.Equal(t, want, read[0], name)
		}
		for _, want := range decoded.Traces {
			read := reader.Read(otlp.Write([]*model.Trace{want}))
			require.Len(t, read, 1, name)
			want.Position, want.Message = model.Place{}, ""
			require.Equal(t, want, read[0], name)
		}
	}
}

func TestSpansInAnyOrderAndOtherSpans(t *testing.T) {
	want := logtest.Output(t, stream.Settings{}, logtest.Read(t, "shapes/inflated-nested.log")).Traces
	batch := otlp.Write(want)
	spans := batch.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	spans.AppendEmpty().SetName("someone else's")
	spans.Sort(func(a, b ptrace.Span) bool { return a.StartTimestamp() > b.StartTimestamp() })

	var reader otlp.Reader
	read := reader.Read(batch)
	logtest.RequireSame(t, logtest.Of(&model.Batch{Traces: want}), logtest.Of(&model.Batch{Traces: read}))
	verdict.New().Diagnose(read, logtest.Now())
	reader.WriteVerdicts()
	r := logtest.Flatten([]ptrace.Traces{batch}, nil)
	assert.Equal(t, "response_write", r.Roots()[0].Attributes["apiserver.latency.cause"])
	assert.Empty(t, r.Named("someone else's")[0].Attributes)
}

func TestResourceAttributesKeepTheirTypes(t *testing.T) {
	options := logtest.Options(t, stream.Settings{})
	options.Incoming = map[string]any{"replicas": int64(3), "tags": []any{"a"}, "host.name": ""}
	out := &model.Batch{}
	stream.NewDecoder(options, envelope.FromPath("a.log")).Decode([]byte(logtest.SlowGet(1, 0, 600)), out)
	assert.Subset(t, logtest.Of(out).Spans[0].Resource, options.Incoming)
}

func TestScope(t *testing.T) {
	out := logtest.Output(t, stream.Settings{}, logtest.Read(t, "field/brief-stall.log"))
	spans := otlp.Write(out.Traces).ResourceSpans().At(0).ScopeSpans().At(0)
	records := otlp.WriteEvents(out.Events, time.Time{}).ResourceLogs().At(0).ScopeLogs().At(0)
	want := []string{"github.com/klogtrace/klogtrace", version.String(), "https://opentelemetry.io/schemas/1.37.0"}
	assert.Equal(t, want, []string{spans.Scope().Name(), spans.Scope().Version(), spans.SchemaUrl()})
	assert.Equal(t, want, []string{records.Scope().Name(), records.Scope().Version(), records.SchemaUrl()})
}
