package e2e

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// gateway runs the shipped configuration of the gateway.
type gateway struct {
	*harness.Collector
	otlp, metrics string
	config        harness.Config
	env           harness.Env
}

func startGateway(t *testing.T, backend string, withoutPipelines ...string) gateway {
	t.Helper()
	g, config := gateway{otlp: harness.FreeAddress(t), metrics: harness.FreeAddress(t)}, harness.LoadConfig(t, "deploy/kubernetes/gateway.yaml")
	config.Section("extensions::file_storage")["directory"] = t.TempDir()
	config.Section("extensions::health_check")["endpoint"] = harness.FreeAddress(t)
	config.Section("receivers::otlp::protocols::grpc")["endpoint"] = g.otlp
	config.Section("exporters::prometheus")["endpoint"] = g.metrics
	for _, name := range withoutPipelines {
		delete(config.Section("service::pipelines"), name)
	}
	g.config, g.env = config, harness.Env{"OTLP_ENDPOINT": backend, "OTLP_INSECURE": "true"}
	g.Collector = harness.StartCollector(t, g.config, g.env)
	return g
}

// agentConfig returns the DaemonSet's configuration for a node with those logs.
func (g gateway) agentConfig(t *testing.T, node, backend string, include ...string) (harness.Config, harness.Env) {
	t.Helper()
	config, env := nodeConfig(t, harness.LoadConfig(t, daemonSetConfig), "", harness.NewSink(t))
	for name := range config.Section("receivers") {
		config.Section("receivers::" + name)["include"] = include
	}
	env["NODE_NAME"], env["GATEWAY_ENDPOINT"], env["OTLP_ENDPOINT"] = node, g.otlp, backend
	return config, env
}

// harmIn counts the incidents that follow from no other and are more than a note.
func harmIn(result logtest.Result) map[string]int {
	counts := map[string]int{}
	for _, record := range result.Events("apiserver.incident") {
		of := func(key string) any { return record.Attributes["apiserver.incident."+key] }
		if of("state") == "closed" && of("merged_into") == nil && of("caused_by") == nil && of("severity") != "note" {
			counts[fmt.Sprint(of("kind"), "/", of("reason"), " ", of("severity"))]++
		}
	}
	return counts
}

var hostOfLog = regexp.MustCompile(`-(\d)\.log$`)

// onHosts unpacks the logs of a run into a folder for each host, and returns those with the size of their logs.
func onHosts(t *testing.T, run string) (root string, sizes map[string]int) {
	t.Helper()
	root, sizes = t.TempDir(), map[string]int{}
	for _, name := range logtest.Names(t, run+"/logs/*") {
		file, host, text := strings.TrimSuffix(path.Base(name), ".gz"), "cp1", logtest.Read(t, name)
		if number := hostOfLog.FindStringSubmatch(file); number != nil {
			host = "cp" + number[1]
		}
		logtest.Write(t, root, host+"/"+file, text)
		sizes[host] += len(text)
	}
	return root, sizes
}

// waitUntilRead returns when a collector has read so many bytes, and stops it once it has sent them.
func waitUntilRead(c *harness.Collector, size int) {
	previous := -1
	c.WaitUntil("all logs to be read", func() bool {
		time.Sleep(time.Second)
		metrics := harness.Scrape(c.TelemetryURL)
		sent := metrics.Sum("otelcol_receiver_accepted_spans") + metrics.Sum("otelcol_receiver_accepted_log_records")
		isDone := metrics.Sum("otelcol_apiserver_log_read_bytes") >= size && sent == previous
		previous = sent
		return isDone
	})
	c.Stop()
}

func TestAgentsAndAGatewayFindWhatTheCommandFinds(t *testing.T) {
	for _, run := range []string{"incidents/v1.33-default", "incidents/v1.29-default", "clusters/ha-faults"} {
		t.Run(run, func(t *testing.T) {
			root, sizes := onHosts(t, run)
			sink, agents := harness.NewSink(t), map[string]*harness.Collector{}
			g := startGateway(t, sink.Address)
			for host := range sizes {
				config, env := g.agentConfig(t, host, sink.Address, filepath.Join(root, host, "*.log"))
				// So it sends its stalls when it stops.
				delete(config.Section("processors::apiserver_diagnosis"), "storage")
				agents[host] = harness.StartCollector(t, config, env)
			}
			for host, agent := range agents {
				waitUntilRead(agent, 2*sizes[host])
			}
			g.Stop()
			want := convert(t, root)
			require.NotEmpty(t, harmIn(want))
			assert.Equal(t, harmIn(want), harmIn(sink.Result()))

			if len(agents) == 1 {
				assert.Len(t, sink.Result().Named("storage stall"), len(want.Named("storage stall")))
			}
			pauses := sink.Result().Named("server paused")
			require.NotEmpty(t, pauses)
			for _, stall := range sink.Result().Named("storage stall") {
				middle := stall.Start.Add(stall.Duration() / 2)
				assert.False(t, slices.ContainsFunc(pauses, func(p logtest.Span) bool {
					return p.Resource["host.name"] == stall.Resource["host.name"] && p.Start.Before(middle) && p.End.After(middle)
				}), "the stall at %s was a pause", stall.Start)
			}
		})
	}
}

func TestAGatewayFindsTheIncidentsInWhatWasRedacted(t *testing.T) {
	for _, run := range []string{"incidents/v1.33-default", "clusters/ha-faults", "clusters/ha-healthy"} {
		root, sizes := onHosts(t, run)
		sink := harness.NewSink(t)
		g, env := startGateway(t, sink.Address), sink.Env()
		env["APISERVER_LOG"], env["OTLP_ENDPOINT"] = filepath.Join(root, "*", "*.log"), g.otlp
		waitUntilRead(harness.StartCollector(t, harness.LoadConfig(t, "examples/redact.yaml"), env), sizes["cp1"]+sizes["cp2"]+sizes["cp3"])
		g.Stop()
		assert.Equal(t, harmIn(convert(t, root)), harmIn(sink.Result()), run)
	}
}

func TestAStallOutlastsARestartOfTheAgent(t *testing.T) {
	pods, sink := t.TempDir(), harness.NewSink(t)
	log := logtest.Write(t, pods, "apiserver.log", []byte(logtest.SlowGet(1, 0, 1000)+logtest.SlowGet(2, 0, 1001)))
	config, env := nodeConfig(t, harness.LoadConfig(t, daemonSetConfig), log, sink)
	agent := harness.StartCollector(t, config, env)
	agent.WaitUntil("two requests", func() bool { return len(sink.Result().Roots()) == 2 })
	agent.Stop()

	logtest.Write(t, pods, "apiserver.log", []byte(logtest.SlowGet(1, 0, 1000)+logtest.SlowGet(2, 0, 1001)+logtest.SlowGet(3, 0, 1002)))
	harness.StartCollector(t, config, env).WaitUntil("the stall", func() bool { return len(sink.Result().Named("storage stall")) > 0 })
	assert.Len(t, sink.Result().Named("storage stall")[0].Links, 3)
}
