package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

func (g *gateway) killAndStart(t *testing.T) {
	t.Helper()
	g.Kill()
	g.Collector = harness.StartCollector(t, g.config, g.env)
}

// withoutRepeats keeps the last of the records that have one ID.
func withoutRepeats(result logtest.Result) logtest.Result {
	seen := map[string]bool{}
	slices.Reverse(result.Found.Records)
	result.Found.Records = slices.DeleteFunc(result.Found.Records, func(r logtest.Record) bool {
		defer func() { seen[r.UID()] = true }()
		return seen[r.UID()]
	})
	return result
}

func incidentsIn(result logtest.Result, state string) (ids []string) {
	for _, record := range result.Events("apiserver.incident") {
		if record.Attributes["apiserver.incident.state"] == state {
			ids = append(ids, record.TraceID)
		}
	}
	return ids
}

func TestAGatewayThatIsKilledFindsWhatTheCommandFinds(t *testing.T) {
	root, sizes := onHosts(t, "incidents/v1.29-default")
	sink := harness.NewSink(t)
	g := startGateway(t, sink.Address)
	config, env := g.agentConfig(t, "cp1", harness.NewSink(t).Address, filepath.Join(root, "cp1", "*.log"))
	waitUntilRead(harness.StartCollector(t, config, env), 2*sizes["cp1"])

	// All still waits in the gateway, and the agent will not send it again.
	g.killAndStart(t)
	g.WaitUntil("the first incidents", func() bool { return len(incidentsIn(sink.Result(), "open")) > 0 })
	g.killAndStart(t)
	g.WaitUntil("the series of the alerts", func() bool { return harness.Scrape("http://"+g.metrics+"/metrics").Sum(lastSeen) > 0 })
	g.Stop()

	got, want := withoutRepeats(sink.Result()), convert(t, root)
	require.NotEmpty(t, harmIn(want))
	assert.Equal(t, harmIn(want), harmIn(got))
	assert.ElementsMatch(t, incidentsIn(got, "open"), incidentsIn(got, "closed"))
}

func TestAGatewayWithADamagedStateAndAFullDiskFindsIncidents(t *testing.T) {
	sink := harness.NewSink(t)
	g := startGateway(t, sink.Address)
	g.Stop()
	path := filepath.Join(g.config.Section("extensions::file_storage")["directory"].(string), "connector_apiserver_incidents_")
	require.NoError(t, os.Truncate(path, 8192))
	g.Collector = harness.StartDistribution(t, onAFullDisk(t), g.config, g.env)
	g.WaitForOutput("Cannot store the state")
	log := logtest.Path(t, "field/etcd-stalls.log")
	harness.Cmd(harness.Program(t, "klogtrace"), "convert", log, "--protocol=grpc", "--endpoint=http://"+g.otlp).Run(t)
	g.Stop()
	assert.FileExists(t, path+".damaged")
	assert.Equal(t, harmIn(convert(t, log)), harmIn(sink.Result()))
}
