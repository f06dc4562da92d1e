package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/version"
)

// requireVersion checks what the two programs in a folder report.
func requireVersion(t *testing.T, dir, want string) {
	t.Helper()
	for _, program := range []string{"klogtrace", "otelcol-klogtrace"} {
		stdout, _ := harness.Cmd(filepath.Join(dir, program), "--version").Run(t)
		require.Equal(t, program+" version "+want+"\n", stdout)
	}
}

func TestVersionOfAPlainClone(t *testing.T) {
	requireVersion(t, filepath.Dir(harness.Program(t, "klogtrace")), version.String())
}

// TestReleaseArchives builds only for this machine, which finds nearly all in the build cache.
func TestReleaseArchives(t *testing.T) {
	const release = "9.8.7"
	goreleaser, root, out := harness.Tool(t, "goreleaser"), harness.Path(t, ""), t.TempDir()
	harness.Cmd(goreleaser, "check").In(root).Run(t)
	config := harness.LoadConfig(t, ".goreleaser.yaml")
	config["dist"] = out
	for _, build := range config["builds"].([]any) {
		build := build.(map[string]any)
		build["goos"], build["goarch"] = []string{runtime.GOOS}, []string{runtime.GOARCH}
	}
	harness.Cmd(goreleaser, "release", "--snapshot", "--config", config.Write(t)).In(root).With(harness.Env{"VERSION": release}).Run(t)

	checked, _ := harness.Cmd("sha256sum", "--check", "checksums.txt").In(out).Run(t)
	elsewhere := t.TempDir()
	for _, program := range []string{"klogtrace", "otelcol-klogtrace"} {
		archive := strings.Join([]string{program, release, runtime.GOOS, runtime.GOARCH}, "_") + ".tar.gz"
		assert.Contains(t, strings.Split(checked, "\n"), archive+": OK")
		harness.Cmd("tar", "-xzf", filepath.Join(out, archive)).In(elsewhere).Run(t)
	}
	requireVersion(t, elsewhere, release)
	assert.FileExists(t, filepath.Join(elsewhere, "LICENSE"))
	assert.FileExists(t, filepath.Join(elsewhere, "deploy/kubernetes/kustomization.yaml"))

	log := logtest.Write(t, elsewhere, "apiserver.log", logtest.Read(t, "field/etcd-stalls.log"))
	stdout, _ := harness.Cmd("./klogtrace", "convert", "apiserver.log").In(elsewhere).Run(t)
	assert.Len(t, withoutStalls(logtest.ParseJSONLines(t, []byte(stdout))).Spans, 172)
	scopeVersion := `"version":"` + release + `"`
	assert.Contains(t, stdout, scopeVersion)

	config = harness.LoadConfig(t, "examples/file.yaml")
	collector := harness.StartDistribution(t, filepath.Join(elsewhere, "otelcol-klogtrace"), config, harness.Env{"APISERVER_LOG": log, "OUTPUT_DIR": elsewhere})
	collector.WaitUntil("a scope with the release's version", func() bool {
		traces, _ := os.ReadFile(filepath.Join(elsewhere, "traces.jsonl"))
		return strings.Contains(string(traces), scopeVersion)
	})
	collector.Stop()
}
