package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const deadWebhookConfiguration = `{
  "metadata": {"name": "dead"},
  "webhooks": [{
    "name": %q, "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": {"url": "https://%s/"},
    "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}],
    "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "default"}}
  }]
}`

// A dead webhook refuses at once, so its requests are never slow and print no block.
func TestDeadWebhookIsCounted(t *testing.T) {
	const webhook, creates = "dead.example.com", 200
	c := startCluster(t)
	collector := startMetrics(t, c.apiserver.LogPath)
	created := c.call("POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
		fmt.Sprintf(deadWebhookConfiguration, webhook, harness.FreeAddress(t)))
	require.Equal(t, http.StatusCreated, created.status, created.body)

	isRefused := func() bool {
		a := c.call("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", `{"metadata":{"name":"refused"}}`)
		return a.status == http.StatusInternalServerError && strings.Contains(a.body, webhook)
	}
	harness.WaitFor(t, "the first refusal", isRefused)
	// The counter must add up over several polls of the log.
	collector.waitFor(map[string]int{webhookFailures: 1})
	for range creates - 1 {
		require.True(t, isRefused())
	}

	collector.waitFor(map[string]int{webhookFailures: creates})
	// Longer than force_flush_period, so that a last line counted twice would show.
	time.Sleep(3 * time.Second)
	assert.Equal(t, map[string]int{"kube-apiserver dead.example.com failed_closed connection_refused": creates},
		sumBy(harness.Scrape(collector.url)[webhookFailures], "job", "webhook", "outcome", "error_type"))
}

const deadWebhookLine = `W0310 %s       1 dispatcher.go:217] Failed calling webhook, failing closed dead.example.com: ` +
	`failed calling webhook "dead.example.com": failed to call webhook: Post "https://dead.example.svc:443/?timeout=10s": ` +
	"dial tcp 192.0.2.7:443: connect: connection refused\n"

// slowCreateBlock is a request that a webhook held up. It takes a number, a time and an Accept header.
const slowCreateBlock = `I0310 %[2]s       1 trace.go:236] Trace[%[1]d]: "Create" accept:%[3]s,audit-id:00000000-0000-4000-8000-%012[1]d,` +
	`client:192.0.2.9,api-group:,api-version:v1,name:,subresource:,namespace:lab,protocol:HTTP/2.0,resource:configmaps,scope:resource,` +
	`url:/api/v1/namespaces/lab/configmaps,user-agent:lab,verb:POST (10-Mar-2025 %[4]s) (total time: 1000ms):
Trace[%[1]d]: ["Call mutating webhook" configuration:lab,webhook:%[5]s,resource:/v1, Resource=configmaps,subresource:,operation:CREATE,UID:1 999ms (%[4]s)]
Trace[%[1]d]: [1.000200000s] [1.000200000s] END
`

// numberedTime gives each numbered entry two seconds of its own.
func numberedTime(number int) time.Time {
	return time.Date(2025, time.March, 10, 12, 0, 2*number, 0, time.UTC)
}

func slowCreate(number int, accept, webhook string) string {
	start := numberedTime(number)
	return fmt.Sprintf(slowCreateBlock, number, start.Add(1001*time.Millisecond).Format("15:04:05.000000"), accept, start.Format("15:04:05.000"), webhook)
}

func deadWebhook(number int) string {
	return fmt.Sprintf(deadWebhookLine, numberedTime(number).Add(1500*time.Millisecond).Format("15:04:05.000000"))
}

func TestRefusalsDoNotInflateCounts(t *testing.T) {
	const requests = 200
	var text strings.Builder
	for i := range requests {
		text.WriteString(slowCreate(i, "*/*", "slow.example.com") + deadWebhook(i))
	}
	// Nothing listens at the endpoint, so the exporter refuses each batch, and the receiver sends it again.
	collector := startMetrics(t, logtest.Write(t, t.TempDir(), "apiserver.log", []byte(text.String())),
		"--config", harness.Path(t, "examples/overlays/export-beside-metrics.yaml"))
	collector.WaitUntil("many refusals", func() bool {
		refused := harness.Scrape(collector.TelemetryURL)["otelcol_receiver_refused_spans"]
		return sumBy(refused, "receiver")["apiserver_log/export"] >= 3*requests
	})

	want := map[string]int{slowRequests: requests, latencyCauses: requests, webhookFailures: requests}
	page := collector.waitFor(want)
	for name, sum := range want {
		assert.Equal(t, sum, page.Sum(name), name)
	}
}

func TestAlertSeriesSurviveMadeUpLabels(t *testing.T) {
	const forged, genuine = 1100, 10
	var text strings.Builder
	for i := range forged {
		accept := fmt.Sprintf("*/*,audit-id:x,client:192.0.2.1,protocol:HTTP/2.0,resource:made-up-%d,scope:resource,url:/x,user-agent:x", i)
		text.WriteString(slowCreate(i, accept, "other.example.com"))
	}
	for i := range genuine {
		text.WriteString(slowCreate(forged+i, "*/*", "slow.example.com"))
	}
	log := logtest.Write(t, t.TempDir(), "apiserver.log", []byte(text.String()))

	page := startMetrics(t, log).waitFor(map[string]int{slowRequests: forged + genuine, latencyCauses: forged + genuine})
	assert.LessOrEqual(t, len(page[slowRequests]), 1001)
	assert.Len(t, page[latencyCauses], 2)
	assert.Equal(t, map[string]int{"webhook other.example.com": forged, "webhook slow.example.com": genuine}, sumBy(page[latencyCauses], "cause", "webhook"))
}

// The files of one log are read side by side, so their deltas reach one series out of order.
func TestCountsOfRotatedFilesAddUp(t *testing.T) {
	const files, lines = 20, 500
	dir := t.TempDir()
	for file := range files {
		var text strings.Builder
		for line := range lines {
			text.WriteString(deadWebhook(file*lines + line))
		}
		logtest.Write(t, dir, fmt.Sprint("apiserver.log.", file+1), []byte(text.String()))
	}
	page := startMetrics(t, filepath.Join(dir, "*")).waitFor(map[string]int{webhookFailures: files * lines})
	require.Len(t, page[webhookFailures], 1)
	assert.Equal(t, files*lines, page.Sum(webhookFailures))
}

// Each counter must give as many as the command finds in the same logs.
func TestEveryCounterCounts(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{
		"field/etcd-stalls.log", "cases/aggregated-api-down.log", "cases/certificate-expired.log", "cases/kms-blamed-on-storage.log",
		"cases/leader-election-lost.log", "cases/httplog-lines.log", "cases/etcd-nospace.log", "cases/crash-loop.log", "captured/v1.34-v2/apiserver.log.gz",
	} {
		logtest.Write(t, dir, strings.NewReplacer("/", "-", ".gz", "").Replace(name), logtest.Read(t, name))
	}
	logtest.Write(t, dir, "watch-cache.log", []byte("W0310 12:00:00.000000       1 cacher.go:171] Terminating all watchers from cacher pods\n"+
		"E0310 12:00:00.100000       1 cacher.go:478] cacher (pods): unexpected ListAndWatch error: failed to list *core.Pod: unexpected EOF; reinitializing...\n"))
	logtest.Write(t, dir, "one-timeout.log", []byte(`E0310 12:00:00.000000 1 wrap.go:1] timeout or abort while handling: GET "/api"`+"\n"+
		`E0310 12:00:00.100000 1 timeout.go:1] post-timeout activity - time-elapsed: 1ms, GET "/api" result: <nil>`+"\n"))
	converted, want := convert(t, dir), map[string]int{}
	for event, counter := range counterOfEvent {
		for _, record := range converted.Events(event) {
			if record.Attributes["apiserver.request.timeout.repeat"] != true {
				want[counter]++
			}
		}
		require.Positive(t, want[counter], "the logs have no %s", event)
	}

	require.Less(t, want["klogtrace_request_timeouts_total"], len(converted.Events("apiserver.request.timeout")))

	page := startMetrics(t, filepath.Join(dir, "*")).waitFor(want)
	for counter, sum := range want {
		assert.Equal(t, sum, page.Sum(counter), counter)
	}
	assert.Equal(t, 3, sumBy(page["klogtrace_request_failures_total"], "code")["429"])
	assert.Equal(t, 4, sumBy(page["klogtrace_aggregated_api_failures_total"], "api", "error_type")["v1beta1.metrics.k8s.io timeout"])
	assert.Contains(t, sumBy(page["klogtrace_etcd_failures_total"], "error_type"), "no_space")
	assert.Contains(t, sumBy(page["klogtrace_lease_failures_total"], "operation"), "renew")
}

func TestStallsAreCountedByReason(t *testing.T) {
	const stalls = "klogtrace_stalls_total"
	page := startMetrics(t, logtest.Path(t, "cases/etcd-own-log.log")).waitFor(map[string]int{stalls: 1})
	assert.Equal(t, map[string]int{"disk": 1}, sumBy(page[stalls], "reason"))
}
