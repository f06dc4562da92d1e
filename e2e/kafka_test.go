package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const (
	topic          = "apiserver-logs"
	partitions     = 8
	fleetSize      = 50
	nodesInCluster = 2
	// keepOrder is the flag that kafka-agent.yaml asks for.
	keepOrder = "--feature-gates=stanza.synchronousLogEmitter"
)

// startKafka returns the address of a fake broker, which speaks the real protocol on loopback.
func startKafka(t *testing.T) string {
	t.Helper()
	port := harness.FreePort(t)
	broker, err := kfake.NewCluster(kfake.Ports(port), kfake.SeedTopics(partitions, topic))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	return harness.Loopback(port)
}

const converterConfig = "examples/kafka-converter.yaml"

func startConverter(t *testing.T, config harness.Config, broker string, sink *harness.Sink) *harness.Collector {
	t.Helper()
	env := sink.Env()
	env["KAFKA_BROKER"] = broker
	return harness.StartCollector(t, config, env)
}

// startAgents publishes one log for each node. To spare the machine, one
// process stands for all agents, with a copy of the example's receiver for each.
func startAgents(t *testing.T, broker string, logs [][]byte) *harness.Collector {
	t.Helper()
	config := harness.LoadConfig(t, "examples/kafka-agent.yaml")
	example, receivers, names := config.Section("receivers::file_log"), map[string]any{}, []string{}
	for i, log := range logs {
		pods, receiver, resource := t.TempDir(), maps.Clone(example), maps.Clone(config.Section("receivers::file_log::resource"))
		logtest.Write(t, pods, fmt.Sprintf("kube-system_kube-apiserver-node%d_uid%d/kube-apiserver/0.log", i, i), log)
		resource["k8s.cluster.name"], receiver["attributes"] = fmt.Sprint("cluster", i/nodesInCluster), map[string]any{"k8s.node.name": fmt.Sprint("node", i)}
		receiver["include"], receiver["resource"] = []string{podLogPattern(pods)}, resource
		names = append(names, fmt.Sprint("file_log/", i))
		receivers[names[i]] = receiver
	}
	config["receivers"] = receivers
	config.Section("service::pipelines::logs")["receivers"] = names
	env := harness.Env{"KAFKA_BROKER": broker, "CLUSTER_NAME": "test", "STATE_DIR": t.TempDir()}
	return harness.StartCollector(t, config, env, keepOrder)
}

func TestFleetOverKafka(t *testing.T) {
	broker, sinks := startKafka(t), []*harness.Sink{harness.NewSink(t), harness.NewSink(t)}
	config := harness.LoadConfig(t, converterConfig)
	converters := []*harness.Collector{startConverter(t, config, broker, sinks[0]), startConverter(t, config, broker, sinks[1])}
	// A rebalance may cut a block, as docs/clusters.md says, so let the group settle.
	harness.WaitFor(t, "both converters to have partitions", func() bool {
		owned := func(c *harness.Collector) int {
			metrics := harness.Scrape(c.TelemetryURL)
			return metrics.Sum("otelcol_kafka_receiver_partition_start") - metrics.Sum("otelcol_kafka_receiver_partition_close")
		}
		return owned(converters[0]) == partitions && owned(converters[1]) == partitions // Half of them, in each of two groups.
	})

	logs, want := make([][]byte, fleetSize), make([]logtest.Result, fleetSize)
	var everything logtest.Result
	for i := range logs {
		logs[i] = []byte(newSyntheticLog(1 + 1000*i).text(200))
		want[i] = logtest.Decode(t, logs[i])
		everything.Spans, everything.Records = append(everything.Spans, want[i].Spans...), append(everything.Records, want[i].Records...)
	}
	spans, records := len(everything.Spans), len(everything.Records)
	sinks[0].Down()
	agents := startAgents(t, broker, logs)
	converters[0].WaitUntil("a refusal", func() bool {
		return harness.Scrape(converters[0].TelemetryURL).Sum("otelcol_exporter_send_failed_spans") > 0
	})
	// The backend is still down, and the lines reach the connector all the same.
	agents.WaitUntil("every line in the group for incidents", func() bool {
		read := 0
		for _, converter := range converters {
			read += sumBy(harness.Scrape(converter.TelemetryURL)["otelcol_receiver_accepted_log_records"], "receiver")["kafka/incidents"]
		}
		return read >= bytes.Count(slices.Concat(logs...), []byte("\n"))
	})
	sinks[0].Up()
	all := func() logtest.Result {
		a, b := sinks[0].Result(), sinks[1].Result()
		return withoutStalls(logtest.Result{Spans: append(a.Spans, b.Spans...), Records: append(a.Records, b.Records...)})
	}
	agents.WaitUntil("all spans and records", func() bool {
		got := all()
		return len(got.Spans) >= spans && len(got.Records) >= records && len(compare(everything, got, nil).missing) == 0
	})
	agents.Stop()
	for i, converter := range converters {
		converter.Stop()
		assert.NotEmpty(t, sinks[i].Result().Spans, "converter %d had no work", i)
	}
	// Each cluster's incidents come from one converter, and rest on both its nodes.
	converterOf, serversOf := map[any]int{}, map[any]int{}
	for i, sink := range sinks {
		for _, record := range sink.Result().Events("apiserver.incident") {
			cluster := record.Resource["k8s.cluster.name"]
			require.Equal(t, cmp.Or(converterOf[cluster], i+1), i+1, cluster)
			converterOf[cluster], serversOf[cluster] = i+1, max(serversOf[cluster], len(record.Attributes["apiserver.incident.servers"].([]any)))
		}
	}
	assert.Equal(t, slices.Repeat([]int{nodesInCluster}, fleetSize/nodesInCluster), slices.Collect(maps.Values(serversOf)))
	got := all()
	for i := range logs {
		v := compare(want[i], got.From("k8s.node.name", fmt.Sprint("node", i)).From("k8s.pod.name", fmt.Sprint("kube-apiserver-node", i)), nil)
		require.Empty(t, v.missing, "node %d", i)
		require.Empty(t, v.invented, "node %d", i)
	}
	t.Logf("%d sources, %d spans, %d records; %d duplicates", fleetSize, spans, records, len(got.Spans)+len(got.Records)-spans-records)
}

// TestConverterRate measures one converter behind Kafka.
func TestConverterRate(t *testing.T) {
	if os.Getenv("KLOGTRACE_MEASURE") == "" {
		t.Skip("a measurement: set KLOGTRACE_MEASURE=1")
	}
	var plain, log bytes.Buffer
	for _, name := range logtest.Names(t, "field/*.log") {
		plain.Write(append(logtest.Read(t, name), '\n'))
	}
	const repeats, spansInFieldLogs = 8, 393
	for line := range bytes.Lines(bytes.Repeat(plain.Bytes(), repeats)) {
		log.WriteString("2026-07-21T05:30:00.000000000Z stderr F ")
		log.Write(line)
	}
	lines := fleetSize * bytes.Count(log.Bytes(), []byte{'\n'})
	broker, sink := startKafka(t), harness.NewSink(t)
	agents := startAgents(t, broker, slices.Repeat([][]byte{log.Bytes()}, fleetSize))
	agents.WaitUntil("all lines to be published", func() bool {
		return harness.Scrape(agents.TelemetryURL).Sum("otelcol_exporter_sent_log_records") >= lines
	})
	agents.Stop()

	converter, started := startConverter(t, harness.LoadConfig(t, converterConfig), broker, sink), time.Now()
	const spans = fleetSize * repeats * spansInFieldLogs
	converter.WaitUntil("all spans", func() bool {
		got := sink.Result()
		return len(got.Spans) >= spans && len(withoutStalls(got).Spans) >= spans
	})
	elapsed := time.Since(started)
	memory := harness.Scrape(converter.TelemetryURL).Sum("otelcol_process_memory_rss")
	converter.Stop()
	megabytes, cpu := float64(fleetSize*log.Len())/1e6, converter.CPUTime().Seconds()
	t.Logf("%.0f MB, %d lines, %d spans in %.1f s and %.1f CPU s: %.1f MB, %.0f lines, %.0f spans a CPU second; %d MiB resident",
		megabytes, lines, spans, elapsed.Seconds(), cpu, megabytes/cpu, float64(lines)/cpu, spans/cpu, memory>>20)
}

func TestTheKafkaAgentLosesNothingOnAFullDisk(t *testing.T) {
	pods, sink, port := t.TempDir(), harness.NewSink(t), harness.FreePort(t)
	log, source := newKubeletLog(t, pods), newSyntheticLog(1)
	env := harness.Env{"KAFKA_BROKER": harness.Loopback(port), "CLUSTER_NAME": "test", "NODE_NAME": "node", "STATE_DIR": t.TempDir(), "APISERVER_LOG": podLogPattern(pods)}
	for _, other := range []string{"ETCD_LOG", "CONTROLLER_MANAGER_LOG", "SCHEDULER_LOG"} {
		env[other] = filepath.Join(pods, "none")
	}
	agent := harness.StartCollector(t, harness.LoadConfig(t, "examples/kafka-agent.yaml"), env, keepOrder)
	// A hundred of its lines are more than a message may hold.
	text := source.text(300) + strings.Repeat("I0310 11:00:05.000000 1 a.go:1] "+strings.Repeat("x", 15_000)+"\n", 200) + source.text(300)
	log.write(text)
	agent.WaitForOutput("connection refused")
	defer agent.FillDisk()()

	broker, err := kfake.NewCluster(kfake.Ports(port), kfake.SeedTopics(partitions, topic))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	startConverter(t, harness.LoadConfig(t, converterConfig), harness.Loopback(port), sink)
	want := logtest.Decode(t, text)
	agent.WaitUntil("all spans and records", func() bool { return len(compare(want, sink.Result(), nil).missing) == 0 })
}
