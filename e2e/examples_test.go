package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestExamplesValidate(t *testing.T) {
	// These receivers are not in the distribution. All else in their examples is checked.
	foreign := map[string]string{"eks.yaml": "aws_cloudwatch", "gke.yaml": "googlecloudpubsub"}
	env := harness.Env{
		"STATE_DIR": t.TempDir(), "OTLP_ENDPOINT": "127.0.0.1:4317", "CLUSTER_NAME": "test", "NODE_NAME": "node",
		"KAFKA_BROKER": "127.0.0.1:9092", "EVENTHUB_NAMESPACE": "example", "EVENTHUB_NAME": "hub", "EVENTHUB_CONNECTION_STRING": "none",
	}
	paths, err := filepath.Glob(harness.Path(t, "examples/*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			if receiver, ok := foreign[name]; ok {
				config := harness.LoadConfig(t, "examples/"+name)
				require.Contains(t, config.Section("receivers"), receiver)
				readFileInstead(config, "none.log")
				path = config.Write(t)
			}
			harness.Cmd(harness.Program(t, "otelcol-klogtrace"), "validate", "--config", path).With(env).Run(t)
		})
	}
}

// The log ends in a stall, which comes out only at shutdown.
func TestFileExample(t *testing.T) {
	log, dir := logtest.Path(t, "field/crd-install.log"), t.TempDir()
	output := func() []byte {
		traces, _ := os.ReadFile(filepath.Join(dir, "traces.jsonl"))
		logs, _ := os.ReadFile(filepath.Join(dir, "logs.jsonl"))
		return append(traces, logs...)
	}
	collector := harness.StartCollector(t, harness.LoadConfig(t, "examples/file.yaml"), harness.Env{"APISERVER_LOG": log, "OUTPUT_DIR": dir})
	collector.WaitUntil("all spans and records", func() bool {
		text := string(output())
		return strings.Count(text, `"klog.trace.part"`) >= 48 && strings.Count(text, `"log.record.uid"`) >= 2
	})
	collector.Stop()
	logtest.RequireSameContent(t, convert(t, log), logtest.ParseJSONLines(t, output()))
}

func TestGatewayExample(t *testing.T) {
	sink, log := harness.NewSink(t), logtest.Path(t, "field/slow-lists.log")
	env, want := sink.Env(), convert(t, log)
	env["APISERVER_LOG"] = log
	collector := harness.StartCollector(t, harness.LoadConfig(t, "examples/gateway.yaml"), env)
	waitForAsMuchAs(t, sink, want)
	collector.Stop()
	logtest.RequireSameContent(t, withoutStalls(want), withoutStalls(sink.Result().From("k8s.cluster.name", "test")))
}

func TestRedactExample(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{
		"field/etcd-stalls.log", "captured/v1.17/apiserver.log.gz", "captured/v1.25/apiserver.log.gz",
		"captured/v1.34-v4/apiserver.log.gz", "shapes/v1.13-no-end.log", "shapes/lease-errors.log", "shapes/quoted-fragment.log",
		"cases/audit-events.log", "cases/httplog-lines.log", "cases/etcd-own-log.log", "cases/kine-slow-sql.log",
	} {
		logtest.Write(t, dir, fmt.Sprintf("server%d.log", i), logtest.Read(t, name))
	}
	plain := convert(t, dir)
	sink := harness.NewSink(t)
	env := sink.Env()
	env["APISERVER_LOG"] = filepath.Join(dir, "*.log")
	collector := harness.StartCollector(t, harness.LoadConfig(t, "examples/redact.yaml"), env)
	waitForAsMuchAs(t, sink, plain)
	collector.WaitUntil("a stall", func() bool { return len(sink.Result().Named("storage stall")) > 0 })
	collector.Stop()
	redacted := sink.Result()

	// Each must be in the plain output, or its absence would prove nothing.
	before, after := fmt.Sprint(plain), fmt.Sprint(redacted)
	for _, secret := range []string{
		"openstack", "08db1feb.percona.com", "kube-node-lease", "203.0.113.61", "10.0.0.158", "percona-xtradb-cluster-operator",
		"/namespaces", "/leases/", "example-lock", "https://", "continue=", "eyJ2Ijoi", "apiserver-wlv32", "127.0.0.1",
		"system:serviceaccount:example:deployer", "inventory-sync", "/registry/",
	} {
		assert.Positive(t, strings.Count(before, secret), "the input lacks %q", secret)
		assert.Zero(t, strings.Count(after, secret), "%q came through", secret)
	}
	failed := 0
	for _, span := range redacted.Spans {
		if span.Error != "" {
			failed++
			require.Equal(t, span.Attributes["error.type"], span.Error)
		}
	}
	assert.Positive(t, failed)
	for _, record := range redacted.Records {
		if record.Event != "apiserver.etcd.membership" {
			require.Equal(t, "redacted", record.Body)
		}
	}
	assert.Equal(t, len(plain.Where("apiserver.lease.kind", "leader_election")), len(redacted.Where("apiserver.lease.kind", "leader_election")))
	// Only blocks can be compared: a collector judges a request line before it has seen a later block.
	heldByWebhook := func(r logtest.Result) int {
		return len(logtest.Result{Spans: r.Where("apiserver.request.source", "block")}.Where("apiserver.latency.cause", "webhook"))
	}
	assert.Positive(t, heldByWebhook(plain))
	assert.Equal(t, heldByWebhook(plain), heldByWebhook(redacted))
}
