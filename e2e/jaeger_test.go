package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const jaegerConfig = `
receivers:
  otlp:
    protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}
extensions:
  jaeger_storage:
    backends: {memory: {memory: {max_traces: 10000}}}
  jaeger_query:
    storage: {traces: memory}
    http: {endpoint: %q}
    grpc: {endpoint: %q}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
`

const everything = "/api/traces?service=kube-apiserver&limit=5000&start=1&end=4000000000000000"

type jaeger struct{ grpc, http, query string }

type jaegerSpan struct {
	TraceID, SpanID, OperationName string
	// Duration is in microseconds.
	Duration   int64
	References []struct{ RefType, TraceID, SpanID string }
	Tags       []struct {
		Key   string
		Value any
	}
}

func (s jaegerSpan) tag(key string) any {
	for _, tag := range s.Tags {
		if tag.Key == key {
			return tag.Value
		}
	}
	return nil
}

// drawnBelow returns the span's parent by the rule of Jaeger's page: a link
// into the span's own trace is as good as a parent.
func (s jaegerSpan) drawnBelow() (spanID string) {
	for _, reference := range s.References {
		if reference.TraceID == s.TraceID && (spanID == "" || reference.RefType == "CHILD_OF") {
			spanID = reference.SpanID
		}
	}
	return spanID
}

func startJaeger(t *testing.T) jaeger {
	t.Helper()
	j := jaeger{harness.FreeAddress(t), harness.FreeAddress(t), harness.FreeAddress(t)}
	config := harness.ParseConfig(t, fmt.Appendf(nil, jaegerConfig, j.grpc, j.http, j.query, harness.FreeAddress(t)))
	harness.StartDistribution(t, harness.Tool(t, "jaeger"), config, harness.Env{"OTEL_TRACES_SAMPLER": "always_off"}) // Else it sends traces of its own queries.
	return j
}

// spans returns the spans of all traces in an answer of Jaeger's API.
func (j jaeger) spans(t *testing.T, path string) (spans []jaegerSpan) {
	t.Helper()
	body, ok := harness.Get("http://" + j.query + path)
	if !ok {
		return nil
	}
	var answer struct {
		Data []struct{ Spans []jaegerSpan }
	}
	require.NoError(t, json.Unmarshal(body, &answer))
	for _, trace := range answer.Data {
		spans = append(spans, trace.Spans...)
	}
	return spans
}

// requireFieldLog checks that Jaeger holds etcd-stalls.log. The values are read from the log's text.
func (j jaeger) requireFieldLog(t *testing.T) {
	t.Helper()
	var fromLog, stalls int
	harness.WaitFor(t, "all spans in Jaeger", func() bool {
		fromLog, stalls = 0, 0
		for _, span := range j.spans(t, everything) {
			if span.OperationName == "storage stall" {
				stalls++
			} else {
				fromLog++
			}
		}
		return fromLog >= 172 && stalls >= 7
	})
	assert.Equal(t, 172, fromLog)
	assert.Equal(t, 7, stalls)

	spans := j.spans(t, "/api/traces/eda22ac31d00480ab99214def811c732")
	require.Len(t, spans, 3)
	byName := map[string]jaegerSpan{}
	for _, span := range spans {
		byName[span.OperationName] = span
	}
	request, call, step := byName["Update leases"], byName["GuaranteedUpdate etcd3"], byName["Txn call completed"]
	assert.Empty(t, request.References)
	assert.EqualValues(t, 3373643, request.Duration)
	assert.Equal(t, "server", request.tag("span.kind"))
	assert.Equal(t, "storage", request.tag("apiserver.latency.cause"))
	for _, pair := range [][2]jaegerSpan{{request, call}, {call, step}} {
		parent, child := pair[0], pair[1]
		require.Len(t, child.References, 1)
		assert.Equal(t, "CHILD_OF", child.References[0].RefType)
		assert.Equal(t, parent.SpanID, child.References[0].SpanID)
	}
}

const allIncidents = "/api/traces?service=control-plane&limit=5000&start=1&end=4000000000000000"

// requireIncidents checks that one search shows what went wrong in etcd-stalls.log, and leads to the requests.
func (j jaeger) requireIncidents(t *testing.T) {
	t.Helper()
	want := convert(t, logtest.Path(t, "field/etcd-stalls.log")).Found.Spans
	harness.WaitFor(t, "the incidents in Jaeger", func() bool { return len(j.spans(t, allIncidents)) >= len(want) })
	found := j.spans(t, allIncidents)
	assert.Len(t, found, len(want))
	stall := found[slices.IndexFunc(found, func(s jaegerSpan) bool { return s.OperationName == "incident storage_stall" })]
	require.NotEmpty(t, stall.References)
	assert.NotEmpty(t, j.spans(t, "/api/traces/"+stall.References[0].TraceID))
	assert.True(t, slices.ContainsFunc(found, func(s jaegerSpan) bool { return s.tag("apiserver.incident.kind") == "webhook_failed_open" }))
}

func TestJaegerThroughCollector(t *testing.T) {
	j := startJaeger(t)
	collector := harness.StartCollector(t, harness.LoadConfig(t, "examples/jaeger.yaml"), harness.Env{
		"APISERVER_LOG": logtest.Path(t, "field/etcd-stalls.log"), "STATE_DIR": t.TempDir(), "CLOSE_AT_SHUTDOWN": "true", "OTLP_ENDPOINT": j.grpc,
	})
	j.requireFieldLog(t)
	collector.Stop()
	j.requireIncidents(t)
}

func TestJaegerThroughCommand(t *testing.T) {
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			j := startJaeger(t)
			address := j.http
			if protocol == "grpc" {
				address = j.grpc
			}
			stdout, stderr := harness.Cmd(harness.Program(t, "klogtrace"), "convert", "--endpoint", "http://"+address,
				"--protocol", protocol, logtest.Path(t, "field/etcd-stalls.log")).Run(t)
			assert.Empty(t, stdout)
			assert.Equal(t, 1, strings.Count(stderr, "takes no logs"), stderr)
			j.requireFieldLog(t)
			j.requireIncidents(t)
		})
	}
}

// Up to 1.25 a request's calls are blocks of their own, some of them in its trace.
func TestJaegerDrawsTheRightParents(t *testing.T) {
	log := logtest.Write(t, t.TempDir(), "apiserver.log", logtest.Read(t, "captured/v1.25/apiserver.log.gz"))
	j, want := startJaeger(t), convert(t, log)
	harness.Cmd(harness.Program(t, "klogtrace"), "convert", "--endpoint", "http://"+j.http, log).Run(t)
	byID := map[string]jaegerSpan{}
	harness.WaitFor(t, "all spans in Jaeger", func() bool {
		for _, span := range j.spans(t, everything) {
			byID[span.SpanID] = span
		}
		return len(byID) >= len(want.Spans)
	})

	requestsWithCalls, peers := 0, map[any]bool{}
	for _, sent := range want.Spans {
		span := byID[sent.ID]
		require.Equal(t, sent.Parent, span.drawnBelow(), "%s in the trace %s", sent.Name, sent.TraceID)
		switch {
		case sent.Kind == ptrace.SpanKindServer:
			require.Empty(t, span.drawnBelow(), "a request is at the top of its trace")
			if requireCallsInTrace(t, span, byID) {
				requestsWithCalls++
			}
		case sent.Kind == ptrace.SpanKindClient:
			require.NotEmpty(t, span.tag("peer.service"), sent.Name)
			peers[span.tag("peer.service")] = true
		case sent.Name == "storage stall":
			require.NotEmpty(t, span.References, "a stall keeps its links")
			for _, link := range span.References {
				require.Contains(t, byID, link.SpanID)
			}
		}
	}
	assert.Equal(t, 70, requestsWithCalls)
	assert.NotEmpty(t, want.Named("storage stall"))
	assert.Contains(t, peers, "etcd")
	assert.Contains(t, peers, "m-hang.lab.example.com")
}

// requireCallsInTrace checks the calls that a request names, and reports whether it names any.
func requireCallsInTrace(t *testing.T, request jaegerSpan, byID map[string]jaegerSpan) bool {
	t.Helper()
	// Jaeger gives a list as JSON text.
	text, ok := request.tag("apiserver.request.call_span_ids").(string)
	if !ok {
		return false
	}
	var ids []string
	require.NoError(t, json.Unmarshal([]byte(text), &ids))
	require.NotEmpty(t, ids)
	for _, id := range ids {
		require.Equal(t, request.TraceID, byID[id].TraceID)
		require.Equal(t, "client", byID[id].tag("span.kind"))
	}
	return true
}
