package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// writeNodes lays the logs of a real run with faults out as on three nodes. The
// API server's is in four files: one of the container before, and three by rotation.
func writeNodes(t *testing.T) *standInKubelets {
	t.Helper()
	const logs = "incidents/v1.33-default/logs/"
	k := &standInKubelets{t: t, root: t.TempDir()}
	for name, pod := range map[string]staticPod{
		"etcd-1": {"cp1", "etcd", 0}, "etcd-2": {"cp2", "etcd", 0}, "etcd-3": {"cp3", "etcd", 0},
		"kube-scheduler": {"cp2", "kube-scheduler", 0}, "kube-controller-manager": {"cp3", "kube-controller-manager", 0},
		"apiserver": {"cp1", "kube-apiserver", 1},
	} {
		k.pods = append(k.pods, pod)
		lines, files := asCRI(logtest.Read(t, logs+name+".log.gz")), []string{"0.log"}
		if pod.restarts > 0 {
			files = []string{"0.log", "1.log.20261225-145200.gz", "1.log.20261225-145400", "1.log"}
		}
		for i, file := range files {
			text := []byte(strings.Join(lines[i*len(lines)/len(files):(i+1)*len(lines)/len(files)], ""))
			if strings.HasSuffix(file, ".gz") {
				text = logtest.Gzip(t, text)
			}
			logtest.Write(t, k.root, filepath.Join(pod.dir(), file), text)
		}
	}
	events := slices.Collect(strings.Lines(string(logtest.Read(t, logs+"audit.log.gz"))))
	events[0] = strings.Replace(events[0], `"requestReceivedTimestamp"`, `"requestObject":{"a":"`+logtest.BodyMark+`"},"requestReceivedTimestamp"`, 1)
	half := len(events) / 2
	logtest.Write(t, k.root, "cp1/var/log/kubernetes/audit/audit-2026-12-25T14-53-00.000.log", []byte(strings.Join(events[:half], "")))
	logtest.Write(t, k.root, "cp1/var/log/kubernetes/audit/audit.log", []byte(strings.Join(events[half:], "")))
	return k
}

const viewerContext = `
apiVersion: v1
kind: Config
users:
  - name: viewer
    user:
      exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: cat, args: [%q]}
contexts: [{name: viewer, context: {cluster: test, user: viewer}}]
`

// addViewer returns the token of a user who may only view, and a KUBECONFIG that
// has the context "viewer", whose credential comes from a plug-in.
func addViewer(t *testing.T, c *cluster) (token string, env harness.Env) {
	t.Helper()
	c.kubectl(t, "create", "serviceaccount", "viewer")
	// No controller runs that would copy these rules into the role "view".
	c.kubectl(t, "create", "clusterrolebinding", "viewer", "--clusterrole=system:aggregate-to-view", "--serviceaccount=default:viewer")
	token, _ = c.kubectl(t, "create", "token", "viewer")
	token, dir := strings.TrimSpace(token), t.TempDir()
	viewer := *c
	viewer.token = token
	harness.WaitFor(t, "the viewer's rights", func() bool { return viewer.call("GET", "/api/v1/pods", "").status == http.StatusOK })
	credential := logtest.Write(t, dir, "credential.json",
		fmt.Appendf(nil, `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token))
	return token, harness.Env{"KUBECONFIG": c.kubeconfig + ":" + logtest.Write(t, dir, "viewer.yaml", fmt.Appendf(nil, viewerContext, credential))}
}

// reportOf runs in dir. Inputs that are compared need the same path, since some names and IDs follow from it.
func reportOf(t *testing.T, dir, input string) map[string]any {
	t.Helper()
	stdout, _ := harness.Cmd(harness.Program(t, "klogtrace"), "report", "--json", input).In(dir).Run(t)
	var report map[string]any
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	require.NotEmpty(t, report["incidents"])
	return report
}

// takeManifest checks that a folder is private and has none of the secrets. It takes the manifest out.
func takeManifest(t *testing.T, dir string, secrets ...string) *manifest.Manifest {
	t.Helper()
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		text, _ := os.ReadFile(path)
		for _, secret := range append(secrets, podPassword, logtest.BodyMark) {
			assert.NotContains(t, string(text), secret, path)
		}
		return nil
	}))
	file, err := os.Open(filepath.Join(dir, manifest.FileName))
	require.NoError(t, err)
	defer file.Close()
	m, err := manifest.Read(file)
	require.NoError(t, err)
	require.NoError(t, os.Remove(file.Name()))
	return m
}

func TestCollect(t *testing.T) {
	nodes, auditLog := writeNodes(t), filepath.Join(t.TempDir(), "audit.log")
	c := startCluster(t, nodes.start(), "--audit-policy-file="+harness.Path(t, "deploy/audit/policy.yaml"), "--audit-log-path="+auditLog)
	nodes.register(c)
	viewerToken, env := addViewer(t, c)
	klogtrace := harness.Program(t, "klogtrace")
	collect := func(t *testing.T, args ...string) (dir, stdout string) {
		t.Helper()
		dir = t.TempDir()
		stdout, _ = harness.Cmd(klogtrace, append([]string{"collect"}, args...)...).In(dir).With(env).Run(t)
		t.Log(stdout)
		return dir, stdout
	}
	// fail returns all that a run prints which must end with the code 1.
	fail := func(t *testing.T, args ...string) string {
		t.Helper()
		command := exec.Command(klogtrace, append([]string{"collect", "--kubeconfig", c.kubeconfig, "-o", "logs"}, args...)...)
		command.Dir = t.TempDir()
		output, _ := command.CombinedOutput()
		t.Logf("%s", output)
		assert.Equal(t, 1, command.ProcessState.ExitCode())
		assert.NoDirExists(t, filepath.Join(command.Dir, "logs"))
		return string(output)
	}

	t.Run("admin", func(t *testing.T) {
		dir, stdout := collect(t, "-o", "logs.tar.gz")
		assert.Contains(t, stdout, "(audit, current, previous, rotated)")
		assert.NotContains(t, stdout, "Lacking")
		files := t.TempDir()
		require.NoError(t, os.CopyFS(filepath.Join(files, "logs.tar.gz", "logs"), os.DirFS(nodes.root)))
		got := reportOf(t, dir, "logs.tar.gz")
		for part, want := range reportOf(t, files, "logs.tar.gz") {
			assert.Equal(t, want, got[part], part)
		}

		dir, _ = collect(t, "-o", "logs")
		m := takeManifest(t, filepath.Join(dir, "logs"), c.token)
		assert.Len(t, m.Got, 5+4+2)
		assert.Equal(t, reportOf(t, nodes.root, "."), reportOf(t, filepath.Join(dir, "logs"), "."))
	})

	t.Run("viewer", func(t *testing.T) {
		dir, stdout := collect(t, "-o", "logs", "--context", "viewer")
		assert.Contains(t, stdout, "Lacking:\n  the audit log on cp1: not allowed. You need the right get on nodes/proxy.\n"+
			"  any rotated logs on cp1, cp2, cp3: not allowed. You need the right get on nodes/proxy.\nNext:")
		m := takeManifest(t, filepath.Join(dir, "logs"), viewerToken, c.token)
		require.Len(t, m.Got, 5+2)
		visible := t.TempDir()
		for _, file := range m.Got {
			text, err := os.ReadFile(filepath.Join(nodes.root, file.Path))
			require.NoError(t, err)
			logtest.Write(t, visible, file.Path, text)
		}
		assert.Equal(t, reportOf(t, visible, "."), reportOf(t, filepath.Join(dir, "logs"), "."))
	})

	t.Run("the right that it names is enough", func(t *testing.T) {
		c.kubectl(t, "create", "clusterrole", "node-logs", "--verb=get", "--resource=nodes/proxy")
		c.kubectl(t, "create", "clusterrolebinding", "node-logs", "--clusterrole=node-logs", "--serviceaccount=default:viewer")
		harness.WaitFor(t, "a bundle that lacks nothing", func() bool {
			_, stdout := collect(t, "-o", "logs", "--context", "viewer")
			return !strings.Contains(stdout, "Lacking")
		})
	})

	t.Run("it only reads", func(t *testing.T) {
		log, err := os.ReadFile(auditLog)
		require.NoError(t, err)
		verbs := map[string]bool{}
		for line := range strings.Lines(string(log)) {
			var event struct{ Verb, UserAgent string }
			if json.Unmarshal([]byte(line), &event) == nil && strings.HasPrefix(event.UserAgent, "klogtrace/") {
				verbs[event.Verb] = true
			}
		}
		assert.Equal(t, map[string]bool{"get": true, "list": true}, verbs)
	})

	t.Run("frozen etcd", func(t *testing.T) {
		c.etcd.Pause()
		defer c.etcd.Signal(syscall.SIGCONT)
		output := fail(t, "--timeout", "3s", "--root", t.TempDir())
		assert.Contains(t, output, "the current log of etcd on cp1, cp2, cp3: no answer for 3s.", "the pods are listed from the server's cache")
	})

	t.Run("dead server", func(t *testing.T) {
		c.apiserver.Kill()
		node := filepath.Join(nodes.root, "cp1")
		assert.Contains(t, fail(t, "--root", node), "run: klogtrace collect --local -o logs --root "+node)
		want := reportOf(t, nodes.root, "cp1")
		logtest.Write(t, node, "etc/hostname", []byte("cp1\n"))
		logtest.Write(t, node, "etc/kubernetes/manifests/kube-apiserver.yaml", fmt.Appendf(nil, mirrorPodManifest, "kube-apiserver", "", "cp1", "kube-apiserver"))
		dir, _ := collect(t, "--local", "-o", "logs", "--root", node)
		takeManifest(t, filepath.Join(dir, "logs"))
		assert.Equal(t, want, reportOf(t, filepath.Join(dir, "logs"), "."))
	})
}
