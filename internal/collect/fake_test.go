package collect

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

const (
	testToken = "the-users-token"
	proxyPath = "/api/v1/nodes/cp1/proxy/logs/"
	// apiserverDir is that of the pod that newKubeadm adds.
	apiserverDir = "/var/log/pods/kube-system_kube-apiserver-cp1_hash/kube-apiserver"
	apiserverLog = "/api/v1/namespaces/kube-system/pods/kube-apiserver-cp1/log"
)

// fakeCluster is an API server with one node, cp1, whose files are below root.
type fakeCluster struct {
	t       *testing.T
	server  *httptest.Server
	root    string
	version string
	pods    map[string][]string
	nodes   string
	since   time.Time
	timeout time.Duration
	// before may answer a request in the server's place. It runs for one request at a time.
	before func(http.ResponseWriter, *http.Request) (answered bool)
	mutex  sync.Mutex
	// hang has the paths, by their beginnings, that get no answer or no end of it.
	hang []string
}

func newFakeCluster(t *testing.T) *fakeCluster {
	t.Helper()
	f := &fakeCluster{t: t, root: t.TempDir(), version: "v1.34.3", pods: map[string][]string{}, timeout: time.Minute}
	f.server = httptest.NewTLSServer(f)
	t.Cleanup(f.server.Close)
	return f
}

// newKubeadm has one pod, whose container was restarted once and whose log was rotated twice.
func newKubeadm(t *testing.T) *fakeCluster {
	t.Helper()
	f := newFakeCluster(t)
	f.addPod("kube-system", "kube-apiserver-cp1", "kube-apiserver", "--audit-log-path=/logs/audit.log")
	f.write(apiserverDir+"/1.log", "current\n")
	f.write(apiserverDir+"/1.log.20250310-120000", "newer\n")
	f.write(apiserverDir+"/1.log.20250310-110000.gz", string(logtest.Gzip(t, []byte("older\n"))))
	f.write(apiserverDir+"/0.log", "previous\n")
	f.write("/var/log/audit/audit.log", "audit\n")
	return f
}

// addPod adds a static pod that has the host's /var/log/audit at /logs, and /var/lib and /var/log as they are.
func (f *fakeCluster) addPod(namespace, name, container, flag string) {
	f.pods[namespace] = append(f.pods[namespace], fmt.Sprintf(`{
		"metadata": {"namespace": %q, "name": %q, "uid": "mirror", "annotations": {"kubernetes.io/config.mirror": "hash"}},
		"spec": {"nodeName": "cp1", "containers": [{"name": "sidecar"}, {"name": %[3]q, "args": [%q], "volumeMounts": [
			{"name": "audit", "mountPath": "/logs"}, {"name": "var", "mountPath": "/var/lib", "subPath": "lib"}, {"name": "var", "mountPath": "/var/log", "subPath": "log"}]}],
			"volumes": [{"name": "audit", "hostPath": {"path": "/var/log/audit"}}, {"name": "var", "hostPath": {"path": "/var"}}]},
		"status": {"containerStatuses": [{"name": %[3]q, "restartCount": 1}]}}`, namespace, name, container, flag))
}

func (f *fakeCluster) write(name, text string) {
	logtest.Write(f.t, f.root, name, []byte(text))
}

// answer makes the server give that answer to the paths that begin so.
func (f *fakeCluster) answer(prefix string, code int, body string) {
	next := f.before
	f.before = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path+"?"+r.URL.RawQuery, prefix) {
			return next != nil && next(w, r)
		}
		w.WriteHeader(code)
		fmt.Fprint(w, body)
		return true
	}
}

func (f *fakeCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	assert.Equal(f.t, http.MethodGet, r.Method)
	assert.Equal(f.t, "Bearer "+testToken, r.Header.Get("Authorization"))
	f.mutex.Lock()
	answered := f.before != nil && f.before(w, r)
	f.mutex.Unlock()
	for _, prefix := range f.hang {
		if strings.HasPrefix(r.URL.Path, prefix) {
			if answered {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
			panic(http.ErrAbortHandler)
		}
	}
	switch parts := strings.Split(r.URL.Path, "/"); {
	case answered:
	case r.URL.Path == "/version":
		fmt.Fprintf(w, `{"gitVersion": %q}`, f.version)
	case r.URL.Path == "/api/v1/nodes":
		fmt.Fprintf(w, `{"items": [%s]}`, f.nodes)
	case strings.HasPrefix(r.URL.Path, proxyPath):
		http.StripPrefix(proxyPath, http.FileServer(http.Dir(filepath.Join(f.root, "var", "log")))).ServeHTTP(w, r)
	case strings.HasSuffix(r.URL.Path, "/pods"):
		assert.Equal(f.t, "0", r.URL.Query().Get("resourceVersion"), "a list must not need etcd")
		fmt.Fprintf(w, `{"items": [%s]}`, strings.Join(f.pods[parts[4]], ","))
	case strings.HasSuffix(r.URL.Path, "/log"):
		fmt.Fprintln(w, strings.TrimSpace("API previous="+cmp.Or(r.URL.Query().Get("previous"), "false")+" "+r.URL.Query().Get("sinceTime")))
	default:
		http.NotFound(w, r)
	}
}

func (f *fakeCluster) cluster() *Cluster {
	f.t.Helper()
	kubeconfig := logtest.Write(f.t, f.t.TempDir(), "kubeconfig", fmt.Appendf(nil, `{"current-context": "test",
		"clusters": [{"name": "c", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}],
		"users": [{"name": "u", "user": {"token": %q}}], "contexts": [{"name": "test", "context": {"cluster": "c", "user": "u"}}]}`,
		f.server.URL, testToken))
	c, err := NewCluster(kubeconfig, "", f.timeout)
	require.NoError(f.t, err)
	c.client.pause = 0
	return c
}

func (f *fakeCluster) collect() outcome {
	f.t.Helper()
	got := runInto(f.t.Context(), f.t, f.cluster(), filepath.Join(f.t.TempDir(), "out"), f.since)
	require.NoError(f.t, got.err)
	return got
}

// outcome is a bundle. Its files are named by their paths on cp1.
type outcome struct {
	*manifest.Manifest
	files map[string]string
	err   error
}

func runInto(ctx context.Context, t *testing.T, source Source, output string, since time.Time) outcome {
	t.Helper()
	got := outcome{files: map[string]string{}}
	got.Manifest, got.err = Run(ctx, source, Options{output, logtest.Now(), since, new(atomic.Int64), func(string) {}})
	_ = fs.WalkDir(os.DirFS(output), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != manifest.FileName {
			text, err := os.ReadFile(filepath.Join(output, name))
			require.NoError(t, err)
			got.files[strings.TrimPrefix(name, "cp1")] = string(text)
		}
		return nil
	})
	if len(got.files) > 0 {
		listed := map[string]int{}
		for _, file := range got.Got {
			listed[strings.TrimPrefix(file.Path, "cp1")] = int(file.Bytes)
		}
		for name, text := range got.files {
			assert.Equal(t, len(text), listed[name], name)
		}
		assert.Len(t, got.Got, len(got.files))
	}
	return got
}

// lacking leaves out the components that a test has no pod for.
func (o outcome) lacking() (texts []string) {
	for _, text := range o.LackingText() {
		if !strings.Contains(text, "found no pod that runs it") {
			texts = append(texts, text)
		}
	}
	return texts
}
