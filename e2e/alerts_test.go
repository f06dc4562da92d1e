package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const prometheusConfig = `
global: {scrape_interval: 2s, evaluation_interval: 2s}
rule_files: [%q]
scrape_configs:
  - {job_name: klogtrace, honor_labels: true, static_configs: [{targets: [%q, %q]}]}
`

// alerting is a Prometheus with the shipped rules.
type alerting struct{ address string }

func watchGateway(t *testing.T, g gateway) alerting {
	t.Helper()
	dir, p := t.TempDir(), alerting{harness.FreeAddress(t)}
	telemetry := strings.TrimSuffix(strings.TrimPrefix(g.TelemetryURL, "http://"), "/metrics")
	config := logtest.Write(t, dir, "prometheus.yaml", fmt.Appendf(nil, prometheusConfig, harness.Path(t, alertRules), g.metrics, telemetry))
	harness.Cmd(harness.Tool(t, "prometheus"), "--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+p.address).
		Start(t).WaitForOutput("Server is ready")
	return p
}

func (p alerting) ask(t *testing.T, path string, answer any) {
	t.Helper()
	body, ok := harness.Get("http://" + p.address + "/api/v1/" + path)
	require.True(t, ok)
	require.NoError(t, json.Unmarshal(body, answer))
}

type alert struct {
	Labels, Annotations map[string]string
	ActiveAt            time.Time
}

// firing returns the alerts for incidents, by their clusters.
func (p alerting) firing(t *testing.T) map[string]alert {
	t.Helper()
	var answer struct{ Data struct{ Alerts []alert } }
	p.ask(t, "alerts", &answer)
	byCluster := map[string]alert{}
	for _, a := range answer.Data.Alerts {
		if a.Labels["alertname"] == "ControlPlaneIncident" {
			byCluster[a.Labels["cluster"]] = a
		}
	}
	return byCluster
}

// everFired returns all alerts that have fired, also those that have ended.
func (p alerting) everFired(t *testing.T) (alerts []string) {
	t.Helper()
	var answer struct{ Data []map[string]string }
	p.ask(t, "series?match[]="+url.QueryEscape(`ALERTS{alertstate="firing"}`), &answer)
	for _, labels := range answer.Data {
		alerts = append(alerts, fmt.Sprint(labels["alertname"], " ", labels["cluster"], " ", labels["kind"], "/", labels["reason"]))
	}
	return alerts
}

// keepBusy runs clients like those of any control plane: two that hold a lease, and two that write without a timeout.
func (c *cluster) keepBusy(t *testing.T) {
	t.Helper()
	ctx := t.Context()
	repeat := func(call func(n int)) {
		for n := 0; ctx.Err() == nil; n++ {
			call(n)
			time.Sleep(time.Second)
		}
	}
	const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
	for _, name := range []string{"kube-scheduler", "kube-controller-manager"} {
		c.call("POST", leases, fmt.Sprintf(`{"metadata":{"name":%q}}`, name))
		go repeat(func(int) { c.call("GET", leases+"/"+name+"?timeout=5s", "") })
		go repeat(func(n int) {
			c.call("POST", "/api/v1/namespaces/default/configmaps", fmt.Sprintf(`{"metadata":{"name":"%s-%d"}}`, name, n))
		})
	}
}

func TestAFaultOfEtcdFiresOneAlertWithinTwoMinutes(t *testing.T) {
	j := startJaeger(t)
	g := startGateway(t, j.grpc, "logs/incidents")
	prometheus, clusters := watchGateway(t, g), map[string]*cluster{}
	for _, name := range []string{"brief", "frozen", "slow"} {
		clusters[name] = startCluster(t, flagsFromKubeadmPatch(t)...)
	}
	for name, c := range clusters {
		// A busy machine makes requests slow while the servers start, so that is not read.
		// The agents' own backend is down throughout.
		config, env := g.agentConfig(t, "cp1", harness.FreeAddress(t), c.apiserver.LogPath, c.etcd.LogPath)
		for receiver := range config.Section("receivers") {
			config.Section("receivers::" + receiver)["start_at"] = "end"
		}
		env["CLUSTER_NAME"] = name
		agent := harness.StartCollector(t, config, env)
		agent.WaitUntil("the logs to be open", func() bool { return harness.Scrape(agent.TelemetryURL).Sum("otelcol_fileconsumer_open_files") >= 2 })
	}

	began := map[string]time.Time{}
	clusters["frozen"].keepBusy(t)
	clusters["frozen"].etcd.Pause()
	began["frozen"] = time.Now()

	clusters["slow"].keepBusy(t)
	defer clusters["slow"].etcd.DelaySyncs(2 * time.Second)()
	began["slow"] = time.Now()

	brief := clusters["brief"]
	brief.etcd.Pause()
	began["brief"] = time.Now()
	var requests sync.WaitGroup
	for i := range 4 {
		requests.Go(func() {
			brief.call("POST", "/api/v1/namespaces/default/configmaps", fmt.Sprintf(`{"metadata":{"name":"held-%d"}}`, i))
		})
	}
	time.Sleep(4 * time.Second)
	brief.etcd.Signal(syscall.SIGCONT)
	requests.Wait()

	require.True(t, harness.Poll(2*harness.Patience, func() bool { return len(prometheus.firing(t)) == len(clusters) }), "an alert for each cluster")
	for name, a := range prometheus.firing(t) {
		t.Logf("%s: the alert fired after %.0f s", name, a.ActiveAt.Sub(began[name]).Seconds())
		assert.WithinRange(t, a.ActiveAt, began[name], began[name].Add(2*time.Minute), name)
		assert.Contains(t, a.Annotations["summary"], a.Labels["subject"])
		assert.Contains(t, a.Annotations["runbook_url"], "docs/runbook.md#storage_stall")
	}

	var found []jaegerSpan
	harness.WaitFor(t, "the incident that is over in Jaeger", func() bool {
		found = j.spans(t, allIncidents+"&operation=incident+storage_stall")
		return len(found) > 0
	})
	assert.NotEmpty(t, found[0].References, "it links to its requests")

	// By then the requests that wait for a whole minute have been judged too.
	time.Sleep(time.Until(began["frozen"].Add(150 * time.Second)))
	assert.ElementsMatch(t, []string{
		"ControlPlaneIncident brief storage_stall/unknown", "ControlPlaneIncident frozen storage_stall/unknown", "ControlPlaneIncident slow storage_stall/disk",
	}, prometheus.everFired(t))
}
