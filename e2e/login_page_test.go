package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestALoginPageGetsNoTokenAndLosesNothing(t *testing.T) {
	var isLoggedIn, sawToken, gotSpans atomic.Bool
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sawToken.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		_, _ = io.WriteString(w, "<html>Log in</html>")
	}))
	defer login.Close()
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoggedIn.Load() {
			http.Redirect(w, r, login.URL, http.StatusFound)
		} else if r.URL.Path == "/v1/traces" {
			gotSpans.Store(true)
		}
	}))
	defer backend.Close()

	off := map[string]any{"enabled": false}
	collector := harness.StartCollector(t, harness.Config{
		"extensions": map[string]any{"no_redirects": nil},
		"receivers": map[string]any{"apiserver_log": map[string]any{
			"include": []string{logtest.Write(t, t.TempDir(), "a.log", []byte(logtest.SlowGet(1, 0, 600)))}, "start_at": "beginning",
		}},
		"exporters": map[string]any{"otlp_http": map[string]any{
			"endpoint": backend.URL, "headers": map[string]any{"Authorization": "Bearer expired"},
			"middlewares": []any{map[string]any{"id": "no_redirects"}}, "sending_queue": off, "retry_on_failure": off,
		}},
		"service": map[string]any{
			"extensions": []string{"no_redirects"},
			"pipelines":  map[string]any{"traces": map[string]any{"receivers": []string{"apiserver_log"}, "exporters": []string{"otlp_http"}}},
		},
	}, harness.Env{})
	collector.WaitForOutput("reading waits")
	isLoggedIn.Store(true)
	collector.WaitUntil("the spans", gotSpans.Load)
	collector.Stop()
	assert.False(t, sawToken.Load())
}

func TestHelmFollowsNoRedirect(t *testing.T) {
	config := render(t, leastValues, "--set=backend.endpoint=https://otlp.example.com").agentConfig(t, "agent.yaml")
	assert.Equal(t, []any{map[string]any{"id": "no_redirects"}}, config.Section("exporters::otlp_http")["middlewares"])
	config.Section("extensions::file_storage")["directory"] = t.TempDir()
	env := harness.Env{"POD_IP": "127.0.0.1", "CLUSTER_NAME": "test", "NODE_NAME": "node"}
	assert.Contains(t, config.Section("service")["extensions"], "no_redirects")
	harness.Cmd(harness.Program(t, "otelcol-klogtrace"), "validate", "--config", config.Write(t)).With(env).Run(t)
}
