package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
)

// At default verbosity 1.33 prints no block. The other tests run 1.34.3, whose
// audit events have no latency annotations.
func TestSlowRequestFromTheAuditLogInJaeger(t *testing.T) {
	auditLog := filepath.Join(t.TempDir(), "audit.log")
	c := startClusterOf(t, harness.Tool(t, "kube-apiserver-1.33"),
		"--audit-policy-file="+harness.Path(t, "deploy/audit/policy.yaml"), "--audit-log-path="+auditLog)
	j := startJaeger(t)
	collector := harness.StartCollector(t, harness.LoadConfig(t, "examples/jaeger.yaml"), harness.Env{
		"APISERVER_LOG": auditLog, "STATE_DIR": t.TempDir(), "OTLP_ENDPOINT": j.grpc,
	})

	const pause = 3 * time.Second
	c.etcd.Pause()
	answered := make(chan answer)
	go func() { answered <- c.call("GET", "/api/v1/namespaces/default", "") }()
	time.Sleep(pause)
	c.etcd.Signal(syscall.SIGCONT)
	a := <-answered
	require.Equal(t, http.StatusOK, a.status, a.body)

	var spans []jaegerSpan
	harness.WaitFor(t, "the trace of "+a.auditID, func() bool {
		spans = j.spans(t, "/api/traces/"+a.traceID())
		return len(spans) >= 2
	})
	named := func(name string) jaegerSpan {
		i := slices.IndexFunc(spans, func(s jaegerSpan) bool { return s.OperationName == name })
		require.GreaterOrEqual(t, i, 0, "no span %q in %v", name, spans)
		return spans[i]
	}
	request, read := named("Get namespaces"), named("Read from etcd")
	for key, want := range map[string]any{
		"span.kind": "server", "user.name": "admin", "apiserver.request.source": "audit", "apiserver.latency.cause": "storage",
	} {
		assert.Equal(t, want, request.tag(key), key)
	}
	require.Len(t, read.References, 1)
	assert.Equal(t, request.SpanID, read.References[0].SpanID)
	assert.Greater(t, read.Duration, request.Duration/2)

	log, err := os.ReadFile(c.apiserver.LogPath)
	require.NoError(t, err)
	assert.NotContains(t, string(log), "Trace[", "the server printed a block")
	collector.Stop()
}
