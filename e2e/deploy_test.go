package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// The version spares kubeadm a look-up, and the socket a search for runtimes.
const kubeadmConfig = `
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
nodeRegistration: {name: cp1, criSocket: "unix://%[1]s/none.sock"}
patches: {directory: %[2]q}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
certificatesDir: %[1]q
`

// kubeadmCommand returns the API server's command line, as kubeadm would write it.
func kubeadmCommand(t *testing.T, patches string) []string {
	t.Helper()
	dir := t.TempDir()
	config := logtest.Write(t, dir, "kubeadm.yaml", fmt.Appendf(nil, kubeadmConfig, dir, patches))
	harness.Cmd(harness.Tool(t, "kubeadm"), "init", "phase", "control-plane", "apiserver", "--config", config, "--dry-run").
		With(harness.Env{"KUBEADM_INIT_DRYRUN_DIR": dir}).Run(t)
	paths, err := filepath.Glob(filepath.Join(dir, "*", "kube-apiserver.yaml"))
	require.NoError(t, err)
	text, err := os.ReadFile(append(paths, filepath.Join(dir, "kube-apiserver.yaml"))[0])
	require.NoError(t, err)
	var pod struct {
		Spec struct{ Containers []struct{ Command []string } }
	}
	require.NoError(t, yaml.Unmarshal(text, &pod))
	return pod.Spec.Containers[0].Command
}

// flagsFromKubeadmPatch returns what the shipped patch adds to the command line.
func flagsFromKubeadmPatch(t *testing.T) []string {
	t.Helper()
	plain, patched := kubeadmCommand(t, t.TempDir()), kubeadmCommand(t, harness.Path(t, "deploy/kubeadm"))
	require.Len(t, patched, len(plain)+1)
	require.Equal(t, "--vmodule=trace=2", patched[len(plain)])
	return patched[len(plain):]
}

// applyManifests applies the kustomization, and validates the collector's
// configuration as the pod would get it. It returns that configuration.
func applyManifests(t *testing.T, c *cluster) harness.Config {
	t.Helper()
	_, warnings := c.kubectl(t, "apply", "--validate=strict", "-k", harness.Path(t, "deploy/kubernetes"))
	assert.Empty(t, warnings)

	// No controller runs, so do what two of them would. Admission judges pods, not DaemonSets.
	spec, _ := c.kubectl(t, "-n", "klogtrace", "get", "daemonset", "klogtrace", "-o", "jsonpath={.spec.template.spec}")
	c.kubectl(t, "-n", "klogtrace", "create", "serviceaccount", "default")
	c.kubectl(t, "-n", "klogtrace", "create", "-f", logtest.Write(t, t.TempDir(), "pod.json",
		fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"klogtrace"},"spec":%s}`, spec)))

	built := buildManifests(t)
	env, text := built.env(built.pod.Containers[0], "127.0.0.1"), built.configMap(t, "klogtrace-config")["collector.yaml"]
	config := harness.ParseConfig(t, []byte(text))
	config.Section("extensions::file_storage")["directory"] = t.TempDir()
	_, warnings = harness.Cmd(harness.Program(t, "otelcol-klogtrace"), "validate", "--config", config.Write(t)).With(env).Run(t)
	assert.Empty(t, warnings)
	withoutDefault := regexp.MustCompile(`\$\{env:(\w+)}`)
	for _, name := range withoutDefault.FindAllStringSubmatch(text, -1) {
		assert.NotEmpty(t, env[name[1]], "the pod does not set %s", name[1])
	}
	return config
}
