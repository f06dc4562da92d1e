package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// standInKubelets serve the two log endpoints of a kubelet, for each folder in
// root. A real kubelet needs a container runtime, and changes the settings of
// the kernel that it runs on.
type standInKubelets struct {
	t    *testing.T
	root string
	pods []staticPod
}

type staticPod struct {
	host, component string
	restarts        int
}

func (p staticPod) name() string { return p.component + "-" + p.host }

// staticPodUID is the hash by which a kubelet knows a pod. The API's copy gets another UID.
const staticPodUID = "0123456789abcdef0123456789abcdef"

func (p staticPod) dir() string {
	return filepath.Join(p.host, "var/log/pods", "kube-system_"+p.name()+"_"+staticPodUID, p.component)
}

// nodeAddresses only tell the nodes apart: nothing connects to them. The API
// server reaches its nodes through a tunnel, as with Konnectivity, and the tunnel
// ends on loopback. A node's own address may not be one of loopback.
var nodeAddresses = map[string]string{"cp1": "192.0.2.1", "cp2": "192.0.2.2", "cp3": "192.0.2.3"}

const egressConfiguration = `
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

// start returns the flag that sends an API server's calls of nodes here.
func (k *standInKubelets) start() string {
	kubelets := map[string]string{}
	for host, address := range nodeAddresses {
		routes := http.NewServeMux()
		routes.Handle("GET /logs/", http.StripPrefix("/logs/", http.FileServer(http.Dir(filepath.Join(k.root, host, "var/log")))))
		routes.HandleFunc("GET /containerLogs/kube-system/{pod}/{container}", k.serveContainerLog)
		kubelet := httptest.NewTLSServer(routes)
		k.t.Cleanup(kubelet.Close)
		kubelets[address+":10250"] = kubelet.Listener.Addr().String()
	}

	dir := k.t.TempDir()
	socket, err := net.Listen("unix", filepath.Join(dir, "tunnel"))
	require.NoError(k.t, err)
	tunnel := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		node, err := net.Dial("tcp", kubelets[r.RequestURI])
		if !assert.NoError(k.t, err) {
			return
		}
		defer node.Close()
		server, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(k.t, err) {
			return
		}
		defer server.Close()
		fmt.Fprint(server, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, node) }()
		_, _ = io.Copy(node, server)
	})}
	go func() { _ = tunnel.Serve(socket) }()
	k.t.Cleanup(func() { tunnel.Close() })
	return "--egress-selector-config-file=" + logtest.Write(k.t, dir, "egress.yaml", fmt.Appendf(nil, egressConfiguration, socket.Addr()))
}

func (k *standInKubelets) serveContainerLog(w http.ResponseWriter, r *http.Request) {
	pod := k.pods[slices.IndexFunc(k.pods, func(p staticPod) bool { return p.name() == r.PathValue("pod") })]
	query := r.URL.Query()
	if query.Get("previous") == "true" {
		if pod.restarts--; pod.restarts < 0 {
			http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", pod.component, pod.name()), http.StatusBadRequest)
			return
		}
	}
	log, err := os.ReadFile(filepath.Join(k.root, pod.dir(), fmt.Sprint(pod.restarts, ".log")))
	assert.NoError(k.t, err)
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime"))
	for line := range strings.Lines(string(log)) {
		stamp, text, _ := strings.Cut(line, " stderr F ")
		if at, _ := time.Parse(time.RFC3339, stamp); at.Before(since) {
			continue
		}
		if query.Get("timestamps") == "true" {
			text = stamp + " " + text
		}
		fmt.Fprint(w, text)
	}
}

// lineTime finds the time in a klog header, and in a line of etcd.
var lineTime = regexp.MustCompile(`^(?:[IWEF](\d\d)(\d\d) |\{"level":"\w+","ts":"\d{4}-(\d\d)-(\d\d)T)(\d\d:\d\d:\d\d\.\d{6})`)

// asCRI returns the lines of a log of the year 2026 as a container runtime stores them.
func asCRI(log []byte) (lines []string) {
	stamp := ""
	for line := range strings.Lines(string(log)) {
		if m := lineTime.FindStringSubmatch(line); m != nil {
			stamp = fmt.Sprintf("2026-%s-%sT%s000Z", m[1]+m[3], m[2]+m[4], m[5])
		}
		if stamp != "" {
			lines = append(lines, stamp+" stderr F "+line)
		}
	}
	return lines
}

const nodeManifest = `
---
apiVersion: v1
kind: Node
metadata: {name: %s, labels: {node-role.kubernetes.io/control-plane: ""}}
status: {addresses: [{type: InternalIP, address: %s}], daemonEndpoints: {kubeletEndpoint: {Port: 10250}}}
`

// podPassword stands in each pod's environment. No bundle may hold it.
const podPassword = "PASSWORD-OF-A-POD"

const mirrorPodManifest = `
---
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, namespace: kube-system, annotations: {kubernetes.io/config.mirror: %[2]q}}
spec:
  nodeName: %[3]s
  containers:
    - name: %[4]s
      image: none
      command: [%[4]s, --audit-log-path=/audit/audit.log]
      env: [{name: DATABASE, value: ` + podPassword + `}]
      volumeMounts: [{name: audit, mountPath: /audit}]
  volumes: [{name: audit, hostPath: {path: /var/log/kubernetes/audit}}]
`

// register does what the kubelets would: it makes their nodes, and the API's copies of their pods.
func (k *standInKubelets) register(c *cluster) {
	var objects []byte
	for host, address := range nodeAddresses {
		objects = fmt.Appendf(objects, nodeManifest, host, address)
	}
	for _, p := range k.pods {
		objects = fmt.Appendf(objects, mirrorPodManifest, p.name(), staticPodUID, p.host, p.component)
	}
	c.kubectl(k.t, "create", "-f", logtest.Write(k.t, k.t.TempDir(), "objects.yaml", objects))
	for _, p := range k.pods {
		if p.restarts > 0 {
			c.kubectl(k.t, "-n", "kube-system", "patch", "pod", p.name(), "--subresource=status", "-p",
				fmt.Sprintf(`{"status": {"containerStatuses": [{"name": %q, "restartCount": %d}]}}`, p.component, p.restarts))
		}
	}
}
