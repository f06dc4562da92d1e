package main

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// backend takes traces and, like Jaeger, no logs.
type backend struct {
	ptraceotlp.UnimplementedGRPCServer

	mu     sync.Mutex
	traces []ptrace.Traces
	tokens []string
	// busy is how many requests over HTTP are still to be turned away.
	busy    int
	rejects int64
}

func (b *backend) take(request ptraceotlp.ExportRequest, token string) ptraceotlp.ExportResponse {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.traces, b.tokens = append(b.traces, request.Traces()), append(b.tokens, token)
	response := ptraceotlp.NewExportResponse()
	if b.rejects > 0 {
		response.PartialSuccess().SetRejectedSpans(b.rejects)
		response.PartialSuccess().SetErrorMessage("too old")
	}
	return response
}

func (b *backend) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	return b.take(request, strings.Join(metadata.ValueFromIncomingContext(ctx, "token"), ",")), nil
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	b.busy--
	busy := b.busy >= 0
	b.mu.Unlock()
	unpacked, err := gzip.NewReader(r.Body)
	switch {
	case busy:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path != "/v1/traces" || err != nil:
		http.NotFound(w, r)
	default:
		body, _ := io.ReadAll(unpacked)
		request := ptraceotlp.NewExportRequest()
		if request.UnmarshalProto(body) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		answer, _ := b.take(request, r.Header.Get("Token")).MarshalProto()
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write(answer)
	}
}

func (b *backend) spans() []logtest.Span {
	b.mu.Lock()
	defer b.mu.Unlock()
	return logtest.Flatten(b.traces, nil).Spans
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

func (b *backend) serve(t *testing.T, protocol string) (url string) {
	t.Helper()
	if protocol != "grpc" {
		server := httptest.NewServer(b)
		t.Cleanup(server.Close)
		return server.URL
	}
	listener, server := listen(t), grpc.NewServer()
	ptraceotlp.RegisterGRPCServer(server, b)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

var protocols = []string{"grpc", "http/protobuf"}

func TestSendToABackendWithoutLogs(t *testing.T) {
	for _, protocol := range protocols {
		b := &backend{busy: 1}
		r := runConvert(t, "--endpoint", b.serve(t, protocol), "--protocol", protocol, "--header", "Token=a=b", logtest.Path(t, "field"))
		require.Equal(t, exitOK, r.code, r.stderr)
		assert.Len(t, spanIDs(b.spans()), 172+48+77+11+85)
		assert.Equal(t, "a=b", b.tokens[0])
		assert.Equal(t, 1, strings.Count(r.stderr, "takes no logs"))
		assert.Empty(t, r.stdout)

		r = runConvert(t, "--endpoint", b.serve(t, protocol), "--protocol", protocol, "--signal=logs", logtest.Path(t, "field"))
		assert.Equal(t, exitFailed, r.code, "logs were all that was asked for")
	}
}

func TestEnvironmentAndTLS(t *testing.T) {
	b := &backend{}
	server := httptest.NewTLSServer(b)
	defer server.Close()
	authority := logtest.Write(t, t.TempDir(), "ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	variables := map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": server.URL, "OTEL_EXPORTER_OTLP_CERTIFICATE": authority, "OTEL_EXPORTER_OTLP_HEADERS": "other=1, token=a%20b",
	}
	convert := func(args ...string) ran {
		return runWith(t, strings.NewReader(logtest.SlowGet(1, 0, 600)), variables, append([]string{"convert"}, args...)...)
	}
	require.Equal(t, exitOK, convert().code)
	require.Equal(t, exitOK, convert("--header=token=flag").code)
	assert.Equal(t, []string{"a b", "a b", "flag", "flag"}, b.tokens, "a request and its incident")
	assert.Len(t, convert("--output=-").result(t).Spans, 2, "the flag wins")

	variables["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = server.URL + "/elsewhere"
	assert.Contains(t, convert().stderr, "cannot send traces to "+server.URL+"/elsewhere:")
}

func TestADeadEndpointFails(t *testing.T) {
	// The port stays ours, and nothing behind it ever answers.
	listener := listen(t)
	defer listener.Close()
	for _, protocol := range protocols {
		r := runWith(t, strings.NewReader(logtest.SlowGet(1, 0, 600)), map[string]string{"OTEL_EXPORTER_OTLP_TIMEOUT": "100"},
			"convert", "--endpoint", "http://"+listener.Addr().String(), "--protocol", protocol, "--retry-for=300ms")
		assert.Equal(t, exitFailed, r.code)
		assert.Contains(t, r.stderr, "cannot send traces to http://"+listener.Addr().String())
		assert.Equal(t, 1, strings.Count(r.stderr, "\n"), r.stderr)
	}
}

func TestALoginPageIsNoSuccess(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	r := runConvert(t, "--endpoint", server.URL, logtest.Path(t, "shapes/stern.log"))
	assert.Equal(t, exitFailed, r.code)
	assert.Contains(t, r.stderr, "302 Found")
}

func TestRejectedSpansAreAFailure(t *testing.T) {
	for _, protocol := range protocols {
		r := runConvert(t, "--endpoint", (&backend{rejects: 2}).serve(t, protocol), "--protocol", protocol, logtest.Path(t, "shapes/stern.log"))
		assert.Equal(t, exitFailed, r.code)
		assert.Contains(t, r.stderr, "rejected 4 span(s) or record(s): too old", "2 of the requests, and 2 of the incidents")
	}
}

// A gRPC server with default settings refuses more than 4 MiB.
func TestLargeBlocksAreSentInParts(t *testing.T) {
	line := strings.Repeat("x", 900_000)
	fat := `---"a" k:` + line + " 1ms (11:00:00.001)"
	huge := `---"b" err:` + strings.Repeat(line+"\n", 6) + " 1ms (11:00:00.001)"
	log := logtest.Block(1, 0, 600, `"R"`, fat, fat, fat, fat, fat, fat) + logtest.Block(2, 0, 600, `"R"`, huge)
	b := &backend{}
	r := runWith(t, strings.NewReader(log), nil, "convert", "--endpoint", b.serve(t, "grpc"), "--protocol=grpc")
	require.Equal(t, exitOK, r.code, r.stderr)
	require.Len(t, b.spans(), 9)
	assert.Len(t, b.spans()[6].Attributes["klog.field.k"], len(line))
	assert.Contains(t, r.stderr, "texts were cut")
}

func TestAWebPageIsNoSuccess(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Jaeger UI</title>")
	}))
	defer server.Close()
	r := runConvert(t, "--endpoint", server.URL, logtest.Path(t, "shapes/stern.log"))
	assert.Equal(t, exitFailed, r.code)
	assert.Contains(t, r.stderr, "200 OK with a web page")
}

func TestOldDataIsNamedOnce(t *testing.T) {
	const warning = "Tempo stores it, but no search finds it"
	for _, protocol := range protocols {
		send := func(args ...string) string {
			r := runConvert(t, append(args, "--endpoint", (&backend{}).serve(t, protocol), "--protocol", protocol)...)
			require.Equal(t, exitOK, r.code, r.stderr)
			return r.stderr
		}
		said := send(logtest.Path(t, "field"))
		assert.Equal(t, 1, strings.Count(said, warning))
		assert.Contains(t, said, "--shift-to-now moves the log to the present")
		assert.NotContains(t, send("--shift-to-now", logtest.Path(t, "field/etcd-stalls.log")), warning)
		assert.Contains(t, send("--shift-to-now", logtest.Path(t, "field")), "send a shorter part")
	}
	assert.NotContains(t, runConvert(t, logtest.Path(t, "field")).stderr, warning, "nothing is sent")
}
