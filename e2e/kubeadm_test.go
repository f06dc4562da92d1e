package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// joinedNode is what kubeadm finds in a cluster about a control-plane node. It takes the node's name.
const joinedNode = `
apiVersion: v1
kind: Node
metadata:
  name: %[1]q
  annotations: {kubeadm.alpha.kubernetes.io/cri-socket: "unix:///none.sock"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: kube-system}
---
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver-%[1]s
  namespace: kube-system
  labels: {component: kube-apiserver, tier: control-plane}
  annotations: {kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint: "192.0.2.2:6443"}
spec:
  nodeName: %[1]q
  containers: [{name: kube-apiserver, image: kube-apiserver}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: v1.34.3
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kubelet-config, namespace: kube-system}
data:
  kubelet: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    kind: KubeletConfiguration
`

// nodeKubeconfig holds the certificate itself, because kubeadm sees no file outside the node.
const nodeKubeconfig = `
apiVersion: v1
kind: Config
current-context: node
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: node, context: {cluster: test, user: test}}]
`

// The command is that of docs/start.md, as a dry run in a folder that stands for the node.
func TestPatchesApplyOnAJoinedNode(t *testing.T) {
	c, root := startCluster(t), t.TempDir()
	// Without a kubelet's certificate, kubeadm takes the host's name for the node's.
	host, err := os.Hostname()
	require.NoError(t, err)
	c.kubectl(t, "create", "-f", logtest.Write(t, t.TempDir(), "node.yaml", fmt.Appendf(nil, joinedNode, strings.ToLower(host))))
	for _, name := range []string{"admin.conf", "kubelet.conf"} {
		logtest.Write(t, root, "etc/kubernetes/"+name, fmt.Appendf(nil, nodeKubeconfig, c.url, base64.StdEncoding.EncodeToString(c.certificate), c.token))
	}
	logtest.Write(t, root, "etc/kubernetes/manifests/kube-apiserver.yaml", nil)
	logtest.Write(t, root, "var/lib/kubelet/instance-config.yaml", []byte("containerRuntimeEndpoint: unix:///none.sock\n"))
	for _, patch := range []string{"deploy/kubeadm/kube-apiserver+json.yaml", "deploy/audit/kube-apiserver-audit+json.yaml"} {
		text, err := os.ReadFile(harness.Path(t, patch))
		require.NoError(t, err)
		logtest.Write(t, root, "etc/kubernetes/patches/"+filepath.Base(patch), text)
	}

	manifests, _ := harness.Cmd(harness.Tool(t, "kubeadm"), "upgrade", "node", "phase", "control-plane", "--patches", "/etc/kubernetes/patches",
		"--certificate-renewal=false", "--etcd-upgrade=false", "--dry-run", "--rootfs", root, "--kubeconfig", "/etc/kubernetes/admin.conf").Run(t)
	for _, want := range []string{
		"--advertise-address=192.0.2.2", "--vmodule=trace=2", "--audit-log-path=/var/log/kubernetes/audit/audit.log",
		"mountPath: /var/log/kubernetes/audit", "mountPath: /etc/kubernetes/audit-policy.yaml",
	} {
		assert.Contains(t, manifests, want)
	}
}

// The server runs with the flags of the audit patch. Only the paths differ.
func TestAuditPolicy(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.log")
	paths := strings.NewReplacer("/etc/kubernetes/audit-policy.yaml", harness.Path(t, "deploy/audit/policy.yaml"), "/var/log/kubernetes/audit/audit.log", log)
	var flags []string
	for _, flag := range kubeadmCommand(t, harness.Path(t, "deploy/audit")) {
		if strings.HasPrefix(flag, "--audit-") {
			flags = append(flags, paths.Replace(flag))
		}
	}
	c := startCluster(t, flags...)

	watch := c.call("GET", "/api/v1/secrets?watch=true&timeoutSeconds=1", "")
	secret := c.call("POST", "/api/v1/namespaces/default/secrets", `{"metadata":{"name":"a"},"stringData":{"key-in-the-body":"x"}}`)
	lease := c.call("POST", "/apis/coordination.k8s.io/v1/namespaces/default/leases", `{"metadata":{"name":"a"}}`)
	var text string
	harness.WaitFor(t, "the audit events", func() bool {
		written, _ := os.ReadFile(log)
		text = string(written)
		return strings.Contains(text, watch.auditID) && strings.Contains(text, secret.auditID) && strings.Contains(text, lease.auditID)
	})
	for _, a := range []answer{secret, lease} {
		events := regexp.MustCompile(`"level":"(\w+)","auditID":"`+a.auditID+`","stage":"(\w+)"`).FindAllStringSubmatch(text, -1)
		require.Len(t, events, 1)
		assert.Equal(t, []string{"Metadata", "ResponseComplete"}, events[0][1:])
	}
	assert.NotRegexp(t, `"verb":"watch","user":\{"username":"system:apiserver"`, text, "the server's own watches were logged")
	assert.NotContains(t, text, "key-in-the-body", "a body was logged")
}
