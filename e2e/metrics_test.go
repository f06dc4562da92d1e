package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const alertRules = "examples/prometheus/alerts.yaml"

func TestAlertRules(t *testing.T) {
	promtool := harness.Tool(t, "promtool")
	harness.Cmd(promtool, "check", "rules", harness.Path(t, alertRules)).Run(t)
	harness.Cmd(promtool, "test", "rules", harness.Path(t, "examples/prometheus/alerts_test.yaml")).Run(t)
}

const (
	metricsExample  = "examples/span-metrics.yaml"
	slowRequests    = "klogtrace_slow_request_calls_total"
	lastSeen        = "klogtrace_incident_last_seen_timestamp_seconds"
	latencyCauses   = "klogtrace_latency_cause_calls_total"
	webhookFailures = "klogtrace_webhook_failures_total"
)

// counterOfEvent lists the counters of log records.
var counterOfEvent = map[string]string{
	"apiserver.webhook.failure":        webhookFailures,
	"apiserver.lease.failure":          "klogtrace_lease_failures_total",
	"apiserver.etcd.failure":           "klogtrace_etcd_failures_total",
	"apiserver.request.failure":        "klogtrace_request_failures_total",
	"apiserver.request.timeout":        "klogtrace_request_timeouts_total",
	"apiserver.aggregated_api.failure": "klogtrace_aggregated_api_failures_total",
	"apiserver.authentication.failure": "klogtrace_authentication_failures_total",
	"apiserver.encryption.failure":     "klogtrace_encryption_failures_total",
	"apiserver.watch_cache.failure":    "klogtrace_watch_cache_failures_total",
	"apiserver.leader_election.lost":   "klogtrace_leader_elections_lost_total",
	"apiserver.process.start":          "klogtrace_restarts_total",
}

func TestAlertsReadKnownMetrics(t *testing.T) {
	rules, err := os.ReadFile(harness.Path(t, alertRules))
	require.NoError(t, err)
	names := regexp.MustCompile(`klogtrace_\w+`).FindAllString(string(rules), -1)
	require.NotEmpty(t, names)
	assert.Subset(t, append(slices.Collect(maps.Values(counterOfEvent)), lastSeen, "klogtrace_clusters", "klogtrace_stalls_total"), names)
}

// metricsCollector runs the metrics example.
type metricsCollector struct {
	*harness.Collector
	url string
}

// startMetrics reads the logs that match a pattern from their beginning.
func startMetrics(t *testing.T, pattern string, flags ...string) metricsCollector {
	t.Helper()
	config, address := harness.LoadConfig(t, metricsExample), harness.FreeAddress(t)
	config.Section("receivers::apiserver_log")["start_at"] = "beginning"
	config.Section("connectors::span_metrics")["metrics_flush_interval"] = "200ms"
	config.Section("connectors::span_metrics/alerts")["metrics_flush_interval"] = "200ms"
	none := filepath.Join(t.TempDir(), "none.log")
	env := harness.Env{
		"APISERVER_LOG": pattern, "ETCD_LOG": none, "CONTROLLER_MANAGER_LOG": none, "SCHEDULER_LOG": none, "AUDIT_LOG": none,
		"STATE_DIR": t.TempDir(), "METRICS_ENDPOINT": address, "OTLP_ENDPOINT": harness.FreeAddress(t),
	}
	return metricsCollector{harness.StartCollector(t, config, env, flags...), "http://" + address + "/metrics"}
}

// waitFor returns the first page on which each counter has reached its sum.
func (c metricsCollector) waitFor(sums map[string]int) (page harness.Metrics) {
	c.WaitUntil(fmt.Sprint(sums), func() bool {
		page = harness.Scrape(c.url)
		for name, sum := range sums {
			if page.Sum(name) < sum {
				return false
			}
		}
		return true
	})
	return page
}

// sumBy adds up samples by the values of some labels, joined with spaces.
func sumBy(samples []harness.Sample, labels ...string) map[string]int {
	sums := map[string]int{}
	for _, sample := range samples {
		var values []string
		for _, label := range labels {
			values = append(values, sample.Labels[label])
		}
		sums[strings.Join(values, " ")] += int(sample.Value)
	}
	return sums
}

func TestSpanMetrics(t *testing.T) {
	type series struct{ cause, verb, resource, webhook, leaseKind string }
	// Up to 1.25 a request prints several blocks, and must still count once.
	for _, run := range []string{"v1.25", "v1.34-v2"} {
		t.Run(run, func(t *testing.T) {
			log := logtest.Write(t, t.TempDir(), "apiserver.log", logtest.Read(t, "captured/"+run+"/apiserver.log.gz"))
			want, requests := map[series]int{}, 0
			for _, span := range convert(t, log).Spans {
				if span.Kind != ptrace.SpanKindServer {
					continue
				}
				text := func(key string) string { value, _ := span.Attributes["apiserver."+key].(string); return value }
				s := series{text("latency.cause"), text("request.verb"), text("request.resource"), "", text("lease.kind")}
				if s.cause == "webhook" {
					s.webhook = text("latency.detail")
				}
				want[s]++
				requests++
			}

			metrics := startMetrics(t, log).waitFor(map[string]int{slowRequests: requests, latencyCauses: requests})

			got, labels := map[series]int{}, map[string]bool{}
			for _, sample := range metrics[slowRequests] {
				l := sample.Labels
				got[series{l["cause"], l["verb"], l["resource"], l["webhook"], l["lease_kind"]}] += int(sample.Value)
				for name := range l {
					labels[name] = true
				}
			}
			assert.Equal(t, want, got)
			assert.True(t, slices.ContainsFunc(metrics[slowRequests], func(s harness.Sample) bool { return s.Labels["webhook"] == "m-hang.lab.example.com" }))
			assert.Equal(t, []string{"cause", "instance", "job", "lease_kind", "resource", "service_name", "verb", "webhook"}, slices.Sorted(maps.Keys(labels)))
			assert.Equal(t, requests, metrics.Sum("klogtrace_slow_request_duration_seconds_count"))
			assert.Equal(t, sumBy(metrics[slowRequests], "cause", "webhook", "lease_kind"), sumBy(metrics[latencyCauses], "cause", "webhook", "lease_kind"))
		})
	}
}
