package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestGoInstall(t *testing.T) {
	bin, elsewhere := t.TempDir(), t.TempDir()
	harness.Cmd("go", "install", "./cmd/klogtrace").In(harness.Path(t, "")).With(harness.Env{"GOBIN": bin}).Run(t)
	logtest.Write(t, elsewhere, "apiserver.log", logtest.Read(t, "field/etcd-stalls.log"))

	stdout, _ := harness.Cmd(filepath.Join(bin, "klogtrace"), "convert", "--timezone", "Europe/Berlin", "apiserver.log").In(elsewhere).Run(t)
	assert.Len(t, withoutStalls(logtest.ParseJSONLines(t, []byte(stdout))).Spans, 172)
}

const ownManifest = `
dist: {name: own-collector, output_path: ./dist}
receivers:
  - gomod: github.com/klogtrace/klogtrace v0.0.0
    import: github.com/klogtrace/klogtrace/receiver/apiserverlogreceiver
exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
replaces:
  - github.com/klogtrace/klogtrace => %s
`

const ownConfig = `
receivers:
  apiserver_log: {include: [%q], start_at: beginning}
exporters:
  otlp_grpc: {endpoint: %q, tls: {insecure: true}}
service:
  pipelines:
    traces: {receivers: [apiserver_log], exporters: [otlp_grpc]}
    logs: {receivers: [apiserver_log], exporters: [otlp_grpc]}
`

func TestOwnManifest(t *testing.T) {
	dir, root := t.TempDir(), harness.Path(t, "")
	builder := harness.Path(t, "bin/tools/builder")
	harness.Cmd("make", builder).In(root).Run(t)
	logtest.Write(t, dir, "manifest.yaml", fmt.Appendf(nil, ownManifest, root))
	harness.Cmd(builder, "--config", "manifest.yaml").In(dir).Run(t)

	sink, log := harness.NewSink(t), logtest.Path(t, "field/etcd-stalls.log")
	config := harness.ParseConfig(t, fmt.Appendf(nil, ownConfig, log, sink.Address))
	collector := harness.StartDistribution(t, filepath.Join(dir, "dist", "own-collector"), config, nil)
	want := logtest.Decode(t, logtest.Read(t, "field/etcd-stalls.log"))
	waitForAsMuchAs(t, sink, want)
	collector.Stop()
	got := sink.Result()
	assert.ElementsMatch(t, spanIDs(want), spanIDs(got))
	assert.Len(t, got.Records, 19+2, "the failures, the start and its end")
	assert.Len(t, got.Events("apiserver.process.start"), 1)

	inherited, err := os.ReadFile(filepath.Join(dir, "dist", "go.mod"))
	require.NoError(t, err)
	for _, heavy := range []string{"chromedp", "jaegertracing", "franz-go"} {
		assert.NotContains(t, string(inherited), heavy)
	}
}

func spanIDs(result logtest.Result) (ids []string) {
	for _, span := range result.Spans {
		ids = append(ids, span.ID)
	}
	return ids
}
