package e2e

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// readFileInstead replaces a cloud's receivers and encoding, which are not in the distribution, with
// two of file_log that add no attribute of their own. Like the cloud's, they send nothing again.
func readFileInstead(config harness.Config, path string) {
	receiver := map[string]any{"include": []string{path}, "start_at": "beginning", "include_file_name": false}
	config["receivers"] = map[string]any{"file_log": receiver, "file_log/incidents": receiver}
	// Any other extension is the cloud receiver's.
	config["extensions"] = map[string]any{"file_storage": config.Section("extensions::file_storage")}
	config.Section("service")["extensions"] = []string{"file_storage"}
	config.Section("service::pipelines::logs/lines")["receivers"] = []string{"file_log"}
	config.Section("service::pipelines::logs/lines-for-incidents")["receivers"] = []string{"file_log/incidents"}
}

// waitForBothReceivers returns when they have passed on all lines of a log.
func waitForBothReceivers(collector *harness.Collector, log []byte) {
	collector.WaitUntil("all lines from both receivers", func() bool {
		return harness.Scrape(collector.TelemetryURL).Sum("otelcol_receiver_accepted_log_records") >= 2*len(slices.Collect(bytes.Lines(log)))
	})
}

// renewToken ends a time in which the backend has refused the collector's token.
func renewToken(collector *harness.Collector, sink *harness.Sink) {
	collector.WaitForOutput("the token has expired")
	sink.TokenExpired.Store(false)
}

// startAKSExample runs the example with the fake broker in place of an event hub that holds one message.
func startAKSExample(t *testing.T, message []byte) (*harness.Collector, *harness.Sink) {
	t.Helper()
	broker, sink := startKafka(t), harness.NewSink(t)
	client, err := kgo.NewClient(kgo.SeedBrokers(broker))
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: message}).FirstErr())

	config, env := harness.LoadConfig(t, "examples/aks.yaml"), sink.Env()
	for name := range config.Section("receivers") {
		receiver := config.Section("receivers::" + name)
		receiver["brokers"], env["EVENTHUB_NAME"] = []string{broker}, topic
		delete(receiver, "tls")
		delete(receiver, "auth")
	}
	return harness.StartCollector(t, config, env), sink
}

func TestAKSExample(t *testing.T) {
	collector, sink := startAKSExample(t, logtest.Read(t, "shapes/aks-eventhub.json"))
	collector.WaitUntil("the span in both groups", func() bool {
		return len(sink.Result().Spans) > 0 && harness.Scrape(collector.TelemetryURL).Sum("otelcol_receiver_accepted_log_records") >= 2*linesInAKSSample(t)
	})
	collector.Stop()
	spans := sink.Result().From("cloud.platform", "azure.aks").Spans
	require.Len(t, spans, 1)
	assert.Equal(t, 59999479644*time.Nanosecond, spans[0].Duration())
	requireIncident(t, sink, "cloud.platform", "azure.aks")
}

func TestAKSExampleReadsTheAuditLog(t *testing.T) {
	var records []any
	for event := range strings.Lines(string(logtest.Read(t, auditEvents))) {
		records = append(records, map[string]any{
			"category": "kube-audit", "time": "2025-04-10T17:09:10.0000000Z", "operationName": "Microsoft.ContainerService/managedClusters/diagnosticLogs/Read",
			"resourceId": "/SUBSCRIPTIONS/00000000-0000-0000-0000-000000000000/RESOURCEGROUPS/RG/PROVIDERS/MICROSOFT.CONTAINERSERVICE/MANAGEDCLUSTERS/EXAMPLE",
			"properties": map[string]string{"log": event, "stream": "stdout", "pod": "kube-apiserver-aaaaaaaaa-bbbbb"},
		})
	}
	message, err := json.Marshal(map[string]any{"records": records})
	require.NoError(t, err)
	collector, sink := startAKSExample(t, message)
	requireAuditedRequests(t, collector, sink, "azure.aks")
}

const auditEvents = "cases/audit-events.log"

// requireAuditedRequests waits for the three requests of auditEvents.
func requireAuditedRequests(t *testing.T, collector *harness.Collector, sink *harness.Sink, platform string) {
	t.Helper()
	collector.WaitUntil("the requests", func() bool { return len(sink.Result().Where("apiserver.request.source", "audit")) >= 3 })
	collector.Stop()
	got := sink.Result().From("cloud.platform", platform).From("service.name", "kube-apiserver")
	require.Len(t, got.Where("apiserver.request.source", "audit"), 3)
	request := got.Named("Get configmaps")[0]
	assert.Equal(t, 6240500*time.Microsecond, request.Duration())
	assert.Equal(t, "system:serviceaccount:example:deployer", request.Attributes["user.name"])
	assert.Equal(t, "storage", request.Attributes["apiserver.latency.cause"])
}

// TestGKEExample runs the example with file_log in place of Pub/Sub. Both give
// an entry's JSON as a record's body.
func TestGKEExample(t *testing.T) {
	var message bytes.Buffer
	require.NoError(t, json.Compact(&message, logtest.Read(t, "shapes/gke-logging.json")))
	sink, config := harness.NewSink(t), harness.LoadConfig(t, "examples/gke.yaml")
	readFileInstead(config, logtest.Write(t, t.TempDir(), "message", message.Bytes()))
	sink.TokenExpired.Store(true)
	collector := harness.StartCollector(t, config, sink.Env(), keepOrder)
	renewToken(collector, sink)
	waitForBothReceivers(collector, message.Bytes())
	collector.WaitUntil("the spans", func() bool { return len(sink.Result().Spans) >= 3 })
	collector.Stop()
	got := sink.Result().From("cloud.platform", "gcp_kubernetes_engine")
	require.Len(t, got.Spans, 3)
	assert.Equal(t, 557959949*time.Nanosecond, got.Roots()[0].Duration())
	requireIncident(t, sink, "cloud.platform", "gcp_kubernetes_engine")
}

// startEKSExample runs the example with file_log in place of CloudWatch, under
// the resource attributes that the real receiver sets.
func startEKSExample(t *testing.T, sample, stream string, env harness.Env) *harness.Collector {
	t.Helper()
	config := harness.LoadConfig(t, "examples/eks.yaml")
	readFileInstead(config, logtest.Path(t, sample))
	config.Section("receivers::file_log")["preserve_leading_whitespaces"] = true
	config.Section("receivers::file_log")["resource"] = map[string]string{
		"aws.region": "eu-west-1", "cloudwatch.log.group.name": "/aws/eks/prod/cluster", "cloudwatch.log.stream": stream,
	}
	return harness.StartCollector(t, config, env, keepOrder)
}

func TestEKSExample(t *testing.T) {
	sink := harness.NewSink(t)
	sink.TokenExpired.Store(true)
	collector := startEKSExample(t, "field/brief-stall.log", "kube-apiserver-0123abcd", sink.Env())
	renewToken(collector, sink)
	waitForBothReceivers(collector, logtest.Read(t, "field/brief-stall.log"))
	collector.WaitUntil("the spans", func() bool { return len(withoutStalls(sink.Result()).Spans) >= 11 })
	collector.Stop()
	assert.Len(t, withoutStalls(sink.Result()).From("k8s.cluster.name", "prod").From("cloud.platform", "aws_eks").Spans, 11)
	requireIncident(t, sink, "k8s.cluster.name", "prod")
}

func TestEKSExampleReadsTheSchedulerAndTheControllerManager(t *testing.T) {
	prefixes := harness.LoadConfig(t, "examples/eks.yaml").Section("receivers::aws_cloudwatch::logs::groups::named::/aws/eks/my-cluster/cluster")["prefixes"].([]any)
	require.Len(t, prefixes, 1)
	for _, program := range []string{"kube-scheduler", "kube-controller-manager"} {
		require.True(t, strings.HasPrefix(program, prefixes[0].(string)))
		sink := harness.NewSink(t)
		collector := startEKSExample(t, "cases/leader-election-lost.log", program+"-0123abcd", sink.Env())
		waitForBothReceivers(collector, logtest.Read(t, "cases/leader-election-lost.log"))
		collector.WaitUntil("the lost election", func() bool {
			return len(sink.Result().From("service.name", program).Events("apiserver.leader_election.lost")) > 0
		})
		collector.Stop()
		assert.NotEmpty(t, sink.Result().Named("incident leader_election_lost"))
	}
}

func linesInAKSSample(t *testing.T) int {
	t.Helper()
	var message struct{ Records []any }
	require.NoError(t, json.Unmarshal(logtest.Read(t, "shapes/aks-eventhub.json"), &message))
	return len(message.Records)
}

// requireIncident checks that the shutdown gave the trace of an incident with that resource attribute.
func requireIncident(t *testing.T, sink *harness.Sink, key, value string) {
	t.Helper()
	spans := sink.Result().Found.Spans
	require.NotEmpty(t, spans)
	assert.Subset(t, spans[0].Resource, map[string]any{"service.name": "control-plane", key: value})
}

func TestEKSExampleReadsTheAuditLogOnlyIfAsked(t *testing.T) {
	const stream = "kube-apiserver-audit-0123abcd"
	sink := harness.NewSink(t)
	collector := startEKSExample(t, auditEvents, stream, sink.Env())
	collector.WaitUntil("the events to be dropped", func() bool {
		return harness.Scrape(collector.TelemetryURL).Sum("otelcol_processor_filter_logs_filtered") == 2*3
	})
	collector.Stop()
	require.Empty(t, sink.Result().Spans)

	env := sink.Env()
	env["READ_AUDIT_LOG"] = "true"
	requireAuditedRequests(t, startEKSExample(t, auditEvents, stream, env), sink, "aws_eks")
}
