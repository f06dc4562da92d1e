package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// runCollect gives the run a machine of its own, so that it never sees the real one.
func runCollect(t *testing.T, root string, args ...string) ran {
	t.Helper()
	return runWith(t, strings.NewReader(""), nil, append([]string{"collect", "--root", root}, args...)...)
}

// kubeconfigFor starts a server that gives the same answer to every request.
func kubeconfigFor(t *testing.T, code int, body string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return logtest.Write(t, t.TempDir(), "kubeconfig", fmt.Appendf(nil,
		`{"current-context": "c", "clusters": [{"name": "c", "cluster": {"server": %q}}], "contexts": [{"name": "c", "context": {"cluster": "c"}}]}`, server.URL))
}

func controlPlaneNode(t *testing.T) (root string) {
	t.Helper()
	root = t.TempDir()
	logtest.Write(t, root, "etc/hostname", []byte("cp1\n"))
	logtest.Write(t, root, "var/log/pods/kube-system_kube-apiserver-cp1_1/kube-apiserver/0.log", logtest.Read(t, "field/etcd-stalls.log"))
	return root
}

func TestCollectOffersTheLocalFiles(t *testing.T) {
	node, output := controlPlaneNode(t), filepath.Join(t.TempDir(), "my logs.tgz")
	for kubeconfig, want := range map[string]string{
		kubeconfigFor(t, http.StatusUnauthorized, `{"message": "Unauthorized\u001b[2J"}`): "the server answered 401: Unauthorized\uFFFD[2J",
		logtest.Write(t, t.TempDir(), "empty", nil):                                       "found no cluster in a kubeconfig",
		logtest.Write(t, t.TempDir(), "damaged", []byte("{")):                             "cannot use the kubeconfig",
	} {
		r := runCollect(t, node, "--kubeconfig", kubeconfig, "-o", output, "--since", "2h")
		assert.Equal(t, exitFailed, r.code)
		assert.Contains(t, r.stderr, want)
		assert.Contains(t, r.stderr, "run: klogtrace collect --local -o '"+output+"' --since 2h --root ")
		assert.NotContains(t, runCollect(t, t.TempDir(), "--kubeconfig", kubeconfig, "-o", output).stderr, "--local")
		assert.NoFileExists(t, output)
	}

	r := runCollect(t, node, "--local", "-o", output)
	require.Equal(t, exitOK, r.code, r.stderr)
	assert.Regexp(t, `^Got:\n  cp1: kube-apiserver, \d+ kB \(current\)\nLacking:\n(  .*\n){4}Next: klogtrace report '.*my logs.tgz'\n$`, r.stdout)
	assert.Equal(t, spanIDs(runConvert(t, node).result(t).Spans), spanIDs(runConvert(t, output).result(t).Spans))
}

func TestCollectSaysWhereAProviderKeepsTheLogs(t *testing.T) {
	kubeconfig := kubeconfigFor(t, http.StatusOK, `{"gitVersion": "v1.33.5-eks-3025e55"}`)
	r := runCollect(t, t.TempDir(), "--kubeconfig", kubeconfig, "-o", t.TempDir())
	assert.Equal(t, exitFailed, r.code)
	assert.Contains(t, r.stderr, "this is Amazon EKS")
	assert.Contains(t, r.stdout, "aws logs filter-log-events")
}

func TestCollectRefusesWrongUse(t *testing.T) {
	node, output := controlPlaneNode(t), filepath.Join(t.TempDir(), "logs")
	for want, args := range map[string][]string{
		"name the output":   {},
		"exists":            {"-o", node},
		"--since yesterday": {"-o", output, "--since", "yesterday"},
		"--since -2h":       {"-o", output, "--since", "-2h"},
		"--timeout":         {"-o", output, "--timeout", "0"},
		"context":           {"-o", output, "--context", "c"},
		"unknown command":   {"-o", output, "file"},
	} {
		r := runCollect(t, node, append(args, "--local")...)
		assert.Equal(t, exitUsage, r.code, want)
		assert.Contains(t, r.stderr, want)
	}
	assert.NoDirExists(t, output)
}
