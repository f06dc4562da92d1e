package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

var now = time.Date(2026, time.December, 26, 0, 0, 0, 0, time.UTC)

func oneSpan(end time.Time) ptrace.Traces {
	traces := ptrace.NewTraces()
	traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetEndTimestamp(pcommon.NewTimestampFromTime(end))
	return traces
}

func oneRecord(at time.Time) plog.Logs {
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().SetTimestamp(pcommon.NewTimestampFromTime(at))
	return logs
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// assertSays takes an empty want to mean that nothing is said.
func assertSays(t *testing.T, want, got string) {
	t.Helper()
	if want == "" {
		assert.Empty(t, got)
	}
	assert.Contains(t, got, want)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// open takes the variables without their prefix.
func open(t *testing.T, endpoint string, variables map[string]string) (sink Sink, warnings *[]string) {
	t.Helper()
	warnings = &[]string{}
	getenv := func(name string) string { return variables[strings.TrimPrefix(name, "OTEL_EXPORTER_OTLP_")] }
	traces, err := NewTarget("traces", &Flags{Endpoint: endpoint}, getenv)
	require.NoError(t, err)
	logs, err := NewTarget("logs", &Flags{Endpoint: endpoint}, getenv)
	require.NoError(t, err)
	sink, err = NewOTLP(t.Context(), OTLPOptions{
		TracesTo: traces, LogsTo: logs, Version: "v1", Now: func() time.Time { return now },
		Warn: func(text string) { *warnings = append(*warnings, text) },
	})
	require.NoError(t, err)
	return sink, warnings
}

func TestAnswersOverHTTP(t *testing.T) {
	refusal, err := proto.Marshal(status.New(codes.InvalidArgument, "no tenant").Proto())
	require.NoError(t, err)
	for name, c := range map[string]struct {
		code                            int
		contentType, body, fails, warns string
	}{
		"empty":                  {200, typeProtobuf, "", "", ""},
		"no content":             {204, "", "", "", ""},
		"empty JSON":             {200, typeJSON, `{"partialSuccess":{}}`, "", ""},
		"a page":                 {200, "Text/HTML; charset=utf-8", "Jaeger", "web page", ""},
		"a page by another type": {200, "text/plain", "\n<html>", "web page", ""},
		"plain text":             {200, "text/plain", "OK", "", "check that the data arrived: OK"},
		"broken":                 {200, typeProtobuf, "welcome", "not in OTLP: welcome", ""},
		"rejected": {
			200, typeJSON + "; charset=utf-8", `{"partialSuccess":{"rejectedSpans":"1","rejectedLogRecords":2,"errorMessage":"too old"}}`,
			"rejected 3 span(s) or record(s): too old", "",
		},
		"a warning":         {200, typeJSON, `{"partialSuccess":{"errorMessage":"near the quota"}}`, "", "the endpoint warns: near the quota"},
		"400 in protobuf":   {400, typeProtobuf, string(refusal), "400 Bad Request: no tenant", ""},
		"400 in JSON":       {400, typeJSON, `{"code":3,"message":"no tenant"}`, "400 Bad Request: no tenant", ""},
		"400 in other JSON": {400, typeJSON, `{"error":"no tenant"}`, `400 Bad Request: {"error":"no tenant"}`, ""},
		"400 in text":       {400, "text/plain", "no\x1b tenant\n", "400 Bad Request: no\uFFFD tenant", ""},
		"a long 401":        {401, "text/plain", strings.Repeat("x", 1e5), ": " + strings.Repeat("x", maxEndpointText) + "…", ""},
	} {
		t.Run(name, func(t *testing.T) {
			sink, warnings := open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				w.WriteHeader(c.code)
				_, _ = io.WriteString(w, c.body)
			}), nil)
			err := cmp.Or(sink.Traces(t.Context(), oneSpan(now)), sink.Logs(t.Context(), oneRecord(now)), sink.Close(t.Context()))
			assertSays(t, c.fails, textOf(err))
			assertSays(t, c.warns, strings.Join(*warnings, "\n"))
			assert.LessOrEqual(t, len(*warnings), 1)
		})
	}
}

// warningServer words each warning differently.
type warningServer struct {
	plogotlp.UnimplementedGRPCServer
	requests atomic.Int64
}

func (s *warningServer) Export(context.Context, plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	response := plogotlp.NewExportResponse()
	response.PartialSuccess().SetErrorMessage(fmt.Sprint("request ", s.requests.Add(1)))
	return response, nil
}

func TestWarningsOverGRPCAreShownUpToALimit(t *testing.T) {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	plogotlp.RegisterGRPCServer(server, &warningServer{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	for _, compression := range []string{"GZIP", "None", "zstd", "snappy"} {
		sink, warnings := open(t, listener.Addr().String(), map[string]string{"PROTOCOL": "GRPC", "COMPRESSION": compression, "TIMEOUT": "0"})
		for range 2 * maxEndpointWarnings {
			require.NoError(t, sink.Logs(t.Context(), oneRecord(now)))
		}
		require.NoError(t, sink.Close(t.Context()))
		require.Len(t, *warnings, maxEndpointWarnings+1)
		assert.Contains(t, (*warnings)[0], "the endpoint warns: request")
		assert.Contains(t, (*warnings)[maxEndpointWarnings], "more warnings")
	}
}

func TestRequestsFollowTheVariables(t *testing.T) {
	type received struct {
		*http.Request
		body []byte
	}
	requests := make(chan received, 1)
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
			return
		}
		body, _ := io.ReadAll(r.Body)
		requests <- received{r, body}
	})
	send := func(variables map[string]string) received {
		sink, _ := open(t, endpoint, variables)
		require.NoError(t, cmp.Or(sink.Traces(t.Context(), oneSpan(now)), sink.Close(t.Context())))
		return <-requests
	}
	got := send(map[string]string{"PROTOCOL": "HTTP/JSON", "COMPRESSION": "NONE", "TIMEOUT": "0", "HEADERS": "Host=tenant.test"})
	request := ptraceotlp.NewExportRequest()
	require.NoError(t, request.UnmarshalJSON(got.body))
	assert.Equal(t, 1, request.Traces().SpanCount())
	assert.Equal(t, "application/json", got.Header.Get("Content-Type"))
	assert.Equal(t, "tenant.test", got.Host)
	assert.Contains(t, got.UserAgent(), "klogtrace/v1 (")
	for value, want := range map[string]string{"": "gzip", "GZIP": "gzip", "zstd": "zstd"} {
		assert.Equal(t, want, send(map[string]string{"TRACES_COMPRESSION": value}).Header.Get("Content-Encoding"))
	}
}

func TestOldDataStartsAtAnHour(t *testing.T) {
	endpoint := serve(t, func(http.ResponseWriter, *http.Request) {})
	for _, send := range []func(Sink, time.Time) error{
		func(sink Sink, at time.Time) error { return sink.Traces(t.Context(), oneSpan(at)) },
		func(sink Sink, at time.Time) error { return sink.Logs(t.Context(), oneRecord(at)) },
	} {
		sink, warnings := open(t, endpoint, nil)
		require.NoError(t, sink.Logs(t.Context(), oneRecord(time.Unix(0, 0))), "a record without a time")
		require.NoError(t, send(sink, now.Add(-59*time.Minute)))
		assert.Empty(t, *warnings)
		require.NoError(t, cmp.Or(send(sink, now.Add(-61*time.Minute)), send(sink, now.Add(-7*time.Hour)), sink.Close(t.Context())))
		assert.Len(t, *warnings, 1)
	}
}
