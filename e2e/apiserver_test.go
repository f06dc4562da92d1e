package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// liveServer is a cluster whose log the DaemonSet's collector is tailing.
type liveServer struct {
	*cluster
	collector *harness.Collector
	sink      *harness.Sink
}

func TestRealAPIServer(t *testing.T) {
	// The server prints no block unless the shipped patch does its job.
	c := startCluster(t, flagsFromKubeadmPatch(t)...)
	sink := harness.NewSink(t)
	config, env := nodeConfig(t, applyManifests(t, c), c.apiserver.LogPath, sink)
	s := liveServer{c, harness.StartCollector(t, config, env), sink}

	t.Run("paused etcd", s.testPausedEtcd)
	t.Run("failing webhook", s.testFailingWebhook)
	t.Run("health and telemetry", func(t *testing.T) {
		_, healthy := harness.Get(fmt.Sprint("http://", config.Section("extensions::health_check")["endpoint"]))
		assert.True(t, healthy)
		metrics := harness.Scrape(s.collector.TelemetryURL)
		for _, name := range []string{
			"otelcol_apiserver_log_blocks", "otelcol_apiserver_log_skipped_lines", "otelcol_receiver_accepted_spans",
			"otelcol_receiver_accepted_log_records", "otelcol_exporter_sent_spans",
		} {
			assert.Positive(t, metrics.Sum(name), name)
		}
	})
	s.collector.Stop()
}

func (s liveServer) createConfigMap(name, query string) answer {
	return s.call("POST", "/api/v1/namespaces/default/configmaps"+query, fmt.Sprintf(`{"metadata":{"name":%q}}`, name))
}

// request waits for the span of a request, found by the Audit-Id of its response.
func (s liveServer) request(t *testing.T, a answer) logtest.Span {
	t.Helper()
	// This tells a block that was never printed from one that was lost.
	harness.WaitFor(t, "the server to log "+a.auditID, func() bool {
		log, _ := os.ReadFile(s.apiserver.LogPath)
		return bytes.Contains(log, []byte("audit-id:"+a.auditID))
	})
	var found logtest.Span
	harness.WaitFor(t, "the trace of "+a.auditID, func() bool {
		for _, span := range s.sink.Result().Spans {
			if span.TraceID == a.traceID() && span.Kind == ptrace.SpanKindServer {
				found = span
			}
		}
		return found.ID != ""
	})
	return found
}

func (s liveServer) testPausedEtcd(t *testing.T) {
	const pause = 4 * time.Second
	answers := make([]answer, 4)
	var requests sync.WaitGroup
	s.etcd.Pause()
	for i := range answers {
		requests.Go(func() { answers[i] = s.createConfigMap(fmt.Sprint("held-", i), "") })
	}
	time.Sleep(pause)
	resumed := time.Now()
	s.etcd.Signal(syscall.SIGCONT)
	requests.Wait()

	var ids []string
	for i, a := range answers {
		require.Equal(t, http.StatusCreated, a.status, a.body)
		span := s.request(t, a)
		ids = append(ids, span.ID)
		assert.Equal(t, "Create configmaps", span.Name, "request %d", i)
		assert.Equal(t, a.auditID, span.Attributes["apiserver.audit_id"])
		assert.Equal(t, "storage", span.Attributes["apiserver.latency.cause"])
		assert.Equal(t, "cp1", span.Resource["host.name"])
		assert.WithinRange(t, resumed, span.Start, span.End.Add(10*time.Millisecond))
	}
	harness.WaitFor(t, "a stall that links to the requests", func() bool {
		return slices.ContainsFunc(s.sink.Result().Named("storage stall"), func(stall logtest.Span) bool {
			return !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(stall.Links, id) })
		})
	})
}

const webhookConfiguration = `{
  "metadata": {"name": "hang"},
  "webhooks": [{
    "name": "hang.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
    "failurePolicy": "Ignore", "timeoutSeconds": 2, "clientConfig": {"url": %q, "caBundle": %q},
    "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}]
  }]
}`

func (s liveServer) testFailingWebhook(t *testing.T) {
	var called atomic.Bool
	hook := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		called.Store(true)
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the caller has left.
		<-r.Context().Done()
	}))
	pair, err := tls.X509KeyPair(s.certificate, s.key)
	require.NoError(t, err)
	hook.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	hook.StartTLS()
	defer hook.Close()

	created := s.call("POST", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
		fmt.Sprintf(webhookConfiguration, hook.URL, base64.StdEncoding.EncodeToString(s.certificate)))
	require.Equal(t, http.StatusCreated, created.status, created.body)
	var a answer
	harness.WaitFor(t, "the server to call the webhook", func() bool {
		a = s.createConfigMap("hooked", "?dryRun=All")
		return called.Load()
	})
	require.Equal(t, http.StatusCreated, a.status, a.body)

	span := s.request(t, a)
	assert.Equal(t, "webhook", span.Attributes["apiserver.latency.cause"])
	assert.Equal(t, "hang.example.com", span.Attributes["apiserver.latency.detail"])
	assert.Empty(t, span.Error, "a webhook that fails open does not fail the request")
	calls := slices.DeleteFunc(s.sink.Result().Named("Call mutating webhook"), func(call logtest.Span) bool { return call.TraceID != span.TraceID })
	require.Len(t, calls, 1)
	assert.Equal(t, "failed_open", calls[0].Attributes["apiserver.webhook.outcome"])

	harness.WaitFor(t, "the failure's record", func() bool { return len(s.sink.Result().Events("apiserver.webhook.failure")) > 0 })
	assert.Subset(t, s.sink.Result().Events("apiserver.webhook.failure")[0].Attributes, map[string]any{
		"apiserver.webhook.name": "hang.example.com", "apiserver.webhook.outcome": "failed_open", "error.type": "timeout",
	})
}
