package stream_test

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// slowRequests reads a run's audit log with encoding/json, and returns the times of its slow requests.
func slowRequests(t *testing.T, run string) map[string]model.Interval {
	t.Helper()
	type auditEvent struct {
		AuditID, Stage, Verb                     string
		RequestReceivedTimestamp, StageTimestamp time.Time
	}
	slow := map[string]model.Interval{}
	for _, e := range logtest.ReadJSONLines[auditEvent](t, run+"/logs/audit.log.gz") {
		during := model.Interval{Start: model.InstantOf(e.RequestReceivedTimestamp), End: model.InstantOf(e.StageTimestamp)}
		if e.Stage == "ResponseComplete" && e.Verb != "watch" && during.Length() >= stream.DefaultMinDuration {
			slow[e.AuditID] = during
		}
	}
	return slow
}

// tracesOf returns the traces of one source in a log, by their audit IDs.
func tracesOf(t *testing.T, name string, source model.Source) map[string]*model.Trace {
	t.Helper()
	traces := map[string]*model.Trace{}
	for _, trace := range logtest.Output(t, stream.Settings{}, logtest.Read(t, name)).Traces {
		if trace.Source == source {
			require.Nil(t, traces[trace.AuditID], "a request must give one trace")
			traces[trace.AuditID] = trace
		}
	}
	return traces
}

func TestEverySlowRequestInAnAuditLogIsOneTrace(t *testing.T) {
	for _, run := range logtest.Names(t, "incidents/*") {
		got := map[string]model.Interval{}
		for id, trace := range tracesOf(t, run+"/logs/audit.log.gz", model.SourceAudit) {
			got[id] = trace.Root().Interval
			at := trace.Root().Start
			for _, step := range trace.Items[1:] {
				require.True(t, at <= step.Start && step.End <= trace.Root().End, "the steps of %s must follow one another within it", id)
				at = step.End
			}
		}
		require.Equal(t, slowRequests(t, run), got, run)
	}
}

func TestRequestLinesAgreeWithTheAuditLogAndWithBlocks(t *testing.T) {
	const logs = "incidents/v1.34-v3/logs/"
	events := tracesOf(t, logs+"audit.log.gz", model.SourceAudit)
	lines, blocks := tracesOf(t, logs+"apiserver.log.gz", model.SourceRequestLine), map[string]*model.Trace{}
	for _, block := range logtest.Output(t, stream.Settings{}, logtest.Read(t, logs+"apiserver.log.gz")).Traces {
		if block.Source == model.SourceBlock && block.Request != nil {
			blocks[block.AuditID] = block
		}
	}
	describe := func(trace *model.Trace) []any {
		r := trace.Request
		return []any{trace.ID, trace.Root().Name, r.Verb, r.Method, r.Path, r.Group, r.Version, r.Namespace, r.Scope, r.ClientAddress, r.UserAgent}
	}
	var startErrors []time.Duration
	for id, event := range events {
		if line := lines[id]; line != nil {
			require.Equal(t, describe(event), describe(line))
			require.NotEqual(t, event.Root().ID, line.Root().ID)
			startErrors = append(startErrors, (line.Root().Start - event.Root().Start).Abs())
		}
		if block := blocks[id]; block != nil {
			require.Equal(t, describe(block), describe(event))
		}
	}
	slices.Sort(startErrors)
	t.Logf("%d of %d slow requests have a line; its start is off by %s", len(startErrors), len(events), spread(startErrors))
	assert.GreaterOrEqual(t, len(startErrors), len(events)*99/100)
	assert.Less(t, startErrors[len(startErrors)*9/10], time.Millisecond)
}

// spread describes sorted errors.
func spread(errors []time.Duration) string {
	at := func(i int) string { return errors[i].Round(10 * time.Microsecond).String() }
	return "median " + at(len(errors)/2) + ", 90th percentile " + at(len(errors)*9/10) + ", most " + at(len(errors)-1)
}

// truthOf returns the start and the length of a step according to the server's own tracing, if that has it.
func truthOf(step string, spans []nativeSpan) (start model.Instant, length time.Duration) {
	for _, span := range spans {
		own := time.Duration(span.End - span.Start)
		switch {
		case step == "Mutating webhooks" && span.Name == "Call mutating webhook":
			length += own
		case step == "Validating webhooks" && span.Name == "Call validating webhook":
			length = max(length, own)
		case step == "Write response" && span.Name == "SerializeObject",
			step == "Read from etcd" && (span.Name == "cacher.Get" || strings.HasPrefix(span.Name, "List(recursive=")):
			length += own
		case step == "Wait in queue" && span.Name == "priorityandfairness",
			step == "Authentication" && span.Name == "authentication", step == "Authorization" && span.Name == "authorization":
			length = time.Duration(span.OwnEnd - span.Start)
		default:
			continue
		}
		if start == 0 || model.Instant(span.Start) < start {
			start = model.Instant(span.Start)
		}
	}
	return start, length
}

// With -v this prints the figures of docs/accuracy.md.
func TestStepsAgreeWithTheServersOwnTracing(t *testing.T) {
	for log, source := range map[string]model.Source{
		"incidents/v1.29-default/logs/audit.log.gz": model.SourceAudit,
		"incidents/v1.33-default/logs/audit.log.gz": model.SourceAudit,
		"incidents/v1.34-v3/logs/apiserver.log.gz":  model.SourceRequestLine,
	} {
		native := map[string][]nativeSpan{}
		for _, span := range logtest.ReadJSONLines[nativeSpan](t, path.Join(log, "../../native.jsonl.gz")) {
			native[span.AuditID] = append(native[span.AuditID], span)
		}
		var placeErrors []time.Duration
		rightLengths, shorterLists := 0, 0
		for id, trace := range tracesOf(t, log, source) {
			for _, step := range trace.Items[1:] {
				start, length := truthOf(step.Name, native[id])
				if length <= 0 {
					continue
				}
				placeErrors = append(placeErrors, (step.Start - start).Abs())
				switch {
				case (step.Length() - length).Abs() <= max(10*time.Millisecond, length/50):
					rightLengths++
				case step.IsEtcdCall && trace.IsList && step.Length() < length:
					shorterLists++ // The server's span also holds the decoding of the items, which 1.29 does not annotate.
				}
			}
		}
		slices.Sort(placeErrors)
		t.Logf("%s: %d of %d steps have the right length, and %d lists are shorter; their start is off by %s",
			log, rightLengths, len(placeErrors), shorterLists, spread(placeErrors))
		assert.GreaterOrEqual(t, rightLengths+shorterLists, len(placeErrors)*99/100, log)
		assert.Less(t, placeErrors[len(placeErrors)*9/10], 20*time.Millisecond, log)
	}
}
