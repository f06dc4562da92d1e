package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const dashboardFile = "deploy/grafana/klogtrace.json"

type dashboard struct {
	Templating struct {
		List []struct{ Type, Query string }
	}
	Panels []panel
}

type panel struct {
	Title   string
	Targets []struct{ Expr, LegendFormat string }
	// FieldConfig holds the links, at one of several depths.
	FieldConfig json.RawMessage
}

// Jaeger takes no logs, so the collectors also have something to drop.
const dashboardValues = `
clusterName: prod
backend: {endpoint: "http://%s", protocol: grpc}
podMonitor: {enabled: true}
agent:
  metrics:
    config:
      connectors:
        span_metrics: {metrics_flush_interval: 5s}
        span_metrics/alerts: {metrics_flush_interval: 5s}
`

// TestDashboard installs the chart on a node that has had a slow webhook, and has a dead one now.
func TestDashboard(t *testing.T) {
	text, err := os.ReadFile(harness.Path(t, dashboardFile))
	require.NoError(t, err)
	var board dashboard
	require.NoError(t, json.Unmarshal(text, &board))

	traces, root := startJaeger(t), t.TempDir()
	release := render(t, valuesFlag(t, dashboardValues, traces.grpc))
	log := newKubeletLog(t, root+"/var/log/pods")
	log.write("An empty file is not watched.\n")
	agent, gateway := release.startAll(t, root)
	agent.containers["metrics"].WaitForOutput("Started watching file")
	p := startPrometheus(t, release, map[string]runningPod{"DaemonSet klogtrace-agent": agent, "Deployment klogtrace-gateway": gateway})
	gateway.containers["gateway"].Pause()
	writeTrouble(t, log, root)
	harness.WaitFor(t, "spans that the gateway did not take", func() bool {
		return harness.Scrape("http://"+agent.ip+":8888/metrics").Sum("otelcol_receiver_refused_spans") > 0
	})
	gateway.containers["gateway"].Signal(syscall.SIGCONT)
	// A new counter of incidents shows 0 for a minute. The other tests run meanwhile.
	t.Parallel()

	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			var found []series
			p.WaitUntil("data in "+panel.Title, func() bool {
				found = slices.DeleteFunc(p.query(t, target.Expr, "prod"), func(s series) bool { return s.highest() <= 0 })
				return len(found) > 0
			})
			assert.NotEmpty(t, p.query(t, target.Expr, ".*"), panel.Title)
			assert.Empty(t, p.query(t, target.Expr, "other"), "%s: what is not scraped is not known", panel.Title)
			for _, label := range regexp.MustCompile(`\{\{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				assert.Contains(t, found[0].Metric, label[1], panel.Title)
			}
			if panel.Title == "Critical incidents" {
				assert.Equal(t, "0", found[0].Values[0][1], "before the incident was found")
			}
			followLinks(t, traces, panel, found)
		}
	}
	for _, variable := range board.Templating.List {
		if variable.Type == "query" {
			parts := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query)
			require.NotNil(t, parts, variable.Query)
			body, _ := harness.Get(p.url + "/api/v1/label/" + parts[2] + "/values?match[]=" + url.QueryEscape(parts[1]))
			assert.JSONEq(t, `{"status": "success", "data": ["prod"]}`, string(body))
		}
	}
}

// writeTrouble dates its lines by the wall clock, which the dashboard compares them with.
func writeTrouble(t *testing.T, log *kubeletLog, root string) {
	t.Helper()
	const klogTime = "0102 15:04:05.000000"
	now := time.Now().UTC()
	for i := range 20 {
		start := now.Add(-8*time.Minute + time.Duration(i)*2*time.Second)
		block := fmt.Sprintf(slowCreateBlock, i+1, start.Add(1001*time.Millisecond).Format(klogTime), "*/*", start.Format("15:04:05.000"), "slow.example.com")
		log.write(strings.NewReplacer("I0310 ", "I", "10-Mar-2025", start.Format("02-Jan-2006")).Replace(block))
	}
	for i := range 100 {
		log.write(strings.Replace(fmt.Sprintf(deadWebhookLine, now.Add(time.Duration(i-100)*time.Second).Format(klogTime)), "W0310 ", "W", 1))
	}
	const wrongClock = `{"level":"warn","ts":%q,"caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.5s","expected-duration":"1s"}` + "\n"
	logtest.Write(t, root, podFile("kube-system", "etcd", "etcd"), fmt.Appendf(nil, wrongClock, now.Add(time.Hour).Format(time.RFC3339Nano)))
}

// followLinks fills in each link of a panel as Grafana would, for one series after another, until Jaeger finds a trace.
// There is no Tempo here, so its search must ask for the same attributes as Jaeger's.
func followLinks(t *testing.T, traces jaeger, p panel, all []series) {
	t.Helper()
	links := regexp.MustCompile(`"url": "/explore\?([^"]+)"`).FindAllStringSubmatch(string(p.FieldConfig), -1)
	if len(links) == 0 {
		return
	}
	require.Len(t, links, 2, p.Title)
	harness.WaitFor(t, "a trace behind "+p.Title, func() bool {
		return slices.ContainsFunc(all, func(s series) bool {
			inTempo, inJaeger := exploreQueryOf(t, links[0][1], s), exploreQueryOf(t, links[1][1], s)
			tags := map[string]string{}
			for _, tag := range regexp.MustCompile(`(\S+)="([^"]*)"`).FindAllStringSubmatch(inJaeger.Tags, -1) {
				tags[tag[1]] = tag[2]
				require.Contains(t, inTempo.Query, fmt.Sprintf(".%s = %q", tag[1], tag[2]))
			}
			require.NotEmpty(t, tags, p.Title)
			asJSON, err := json.Marshal(tags)
			require.NoError(t, err)
			search := url.Values{"service": {inJaeger.Service}, "tags": {string(asJSON)}, "start": {"1"}, "end": {"4000000000000000"}}
			return len(traces.spans(t, "/api/traces?"+search.Encode())) > 0
		})
	})
}

type exploreQuery struct{ Query, Service, Tags string }

func exploreQueryOf(t *testing.T, link string, s series) exploreQuery {
	t.Helper()
	label := regexp.MustCompile(`\$\{__(?:field\.labels|data\.fields)\.(\w+):percentencode}`)
	parameters, err := url.ParseQuery(label.ReplaceAllStringFunc(link, func(variable string) string {
		name := label.FindStringSubmatch(variable)[1]
		require.Contains(t, s.Metric, name)
		return url.QueryEscape(s.Metric[name])
	}))
	require.NoError(t, err)
	var panes struct {
		A struct{ Queries []exploreQuery }
	}
	require.NoError(t, json.Unmarshal([]byte(parameters.Get("panes")), &panes))
	require.Len(t, panes.A.Queries, 1)
	return panes.A.Queries[0]
}

type prometheus struct {
	*harness.Process
	url     string
	started time.Time
}

// startPrometheus scrapes what the operator would make of the chart's PodMonitor, and one pod that is down.
// pods has each under its workload's kind and name.
func startPrometheus(t *testing.T, release helmRelease, pods map[string]runningPod) prometheus {
	t.Helper()
	monitor := specOf[struct {
		Selector struct {
			MatchLabels map[string]string `yaml:"matchLabels"`
		}
		Endpoints []struct {
			Port        string
			HonorLabels bool `yaml:"honorLabels"`
			Relabelings []map[string]string
		} `yaml:"podMetricsEndpoints"`
	}](t, release.object(t, "PodMonitor", "klogtrace"))
	var jobs []any
	for _, endpoint := range monitor.Endpoints {
		targets, labels := []string{harness.FreeAddress(t)}, map[string]string{"job": "klogtrace/klogtrace"}
		for _, relabeling := range endpoint.Relabelings {
			labels[relabeling["targetLabel"]] = relabeling["replacement"]
		}
		for kindAndName, pod := range pods {
			kind, name, _ := strings.Cut(kindAndName, " ")
			workload := release.object(t, kind, name)
			require.Subset(t, podLabels(t, workload), monitor.Selector.MatchLabels)
			for _, c := range podOf[struct {
				Containers []struct{ Ports []map[string]any }
			}](t, workload).Containers {
				for _, port := range c.Ports {
					if port["name"] == endpoint.Port {
						targets = append(targets, fmt.Sprint(pod.ip, ":", port["containerPort"]))
					}
				}
			}
		}
		jobs = append(jobs, map[string]any{
			"job_name": endpoint.Port, "honor_labels": endpoint.HonorLabels, "scrape_interval": "2s",
			"static_configs": []any{map[string]any{"targets": targets, "labels": labels}},
		})
	}
	address := harness.FreeAddress(t)
	p := prometheus{url: "http://" + address, started: time.Now()}
	p.Process = harness.Cmd(harness.Tool(t, "prometheus"), "--config.file="+harness.Config{"scrape_configs": jobs}.Write(t),
		"--web.listen-address="+address, "--storage.tsdb.path="+t.TempDir()).Start(t)
	p.WaitUntil("the first scrapes", func() bool {
		_, isReady := harness.Get(p.url + "/-/ready")
		return isReady && len(p.query(t, "klogtrace_clusters * on () group_left count(otelcol_fileconsumer_open_files)", "")) > 0
	})
	return p
}

type series struct {
	Metric map[string]string
	Values [][2]any
}

func (s series) highest() (highest float64) {
	for _, point := range s.Values {
		value, _ := strconv.ParseFloat(fmt.Sprint(point[1]), 64)
		highest = max(highest, value)
	}
	return highest
}

// query runs a panel's query over all the time that the server has run, since it may have waited long for its turn.
func (p prometheus) query(t *testing.T, expression, cluster string) []series {
	t.Helper()
	expression = strings.NewReplacer("$cluster", cluster, "$__rate_interval", "1m", "$__range", "6h").Replace(expression)
	body, ok := harness.Get(p.url + "/api/v1/query_range?" + url.Values{
		"query": {expression}, "step": {"1"}, "start": {fmt.Sprint(p.started.Unix())}, "end": {fmt.Sprint(time.Now().Unix())},
	}.Encode())
	require.True(t, ok, "%s\n%s", expression, body)
	var answer struct{ Data struct{ Result []series } }
	require.NoError(t, json.Unmarshal(body, &answer))
	return answer.Data.Result
}
