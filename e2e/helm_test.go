package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// distribution is a control-plane node, as the distribution's source lays it out.
type distribution struct {
	// role is one of the node's role labels, and with taints what keeps other pods off it.
	role   string
	taints []string
	// logs has the component of each file that must be read, and "" for those that must not.
	logs map[string]string
}

func podFile(namespace, pod, container string) string {
	return fmt.Sprintf("/var/log/pods/%s_%s-cp1_%s-uid/%s/0.log", namespace, pod, pod, container)
}

// withStaticPods adds the three pods that most distributions have.
func withStaticPods(logs map[string]string) map[string]string {
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		logs[podFile("kube-system", name, name)] = name
	}
	logs[podFile("shop", "etcd", "etcd")] = ""
	return logs
}

var distributions = map[string]distribution{
	"kubeadm": {role: "control-plane", logs: withStaticPods(map[string]string{
		podFile("kube-system", "etcd", "etcd"): "etcd",
		"/var/log/kubernetes/audit/audit.log":  "audit",
	})},
	"openshift": {role: "master", logs: map[string]string{
		podFile("openshift-kube-apiserver", "kube-apiserver", "kube-apiserver"):                            "kube-apiserver",
		podFile("openshift-kube-apiserver", "kube-apiserver", "kube-apiserver-cert-syncer"):                "",
		podFile("openshift-etcd", "etcd", "etcd"):                                                          "etcd",
		podFile("openshift-etcd", "etcd", "etcd-metrics"):                                                  "",
		podFile("openshift-kube-controller-manager", "kube-controller-manager", "kube-controller-manager"): "kube-controller-manager",
		podFile("openshift-kube-scheduler", "openshift-kube-scheduler", "kube-scheduler"):                  "kube-scheduler",
		"/var/log/kube-apiserver/audit-2025-03-10T12-00-00.000.log":                                        "audit",
		"/var/log/kube-apiserver/termination.log":                                                          "",
	}},
	"kops": {role: "api-server", logs: withStaticPods(map[string]string{
		podFile("kube-system", "etcd-manager-main", "etcd-manager"):   "etcd",
		podFile("kube-system", "etcd-manager-events", "etcd-manager"): "etcd",
		podFile("kube-system", "etcd-manager-cilium", "etcd-manager"): "",
		"/var/log/kube-apiserver-audit.log":                           "audit",
		"/var/log/kube-apiserver.log":                                 "", // A copy of the pod's log.
	})},
	"rke2": {role: "etcd", taints: []string{"CriticalAddonsOnly"}, logs: withStaticPods(map[string]string{
		podFile("kube-system", "etcd", "etcd"):        "etcd",
		"/var/lib/rancher/rke2/server/logs/audit.log": "audit",
	})},
	"talos": {role: "control-plane", logs: withStaticPods(map[string]string{
		"/var/log/etcd.log":                      "etcd",
		"/var/log/audit/kube/kube-apiserver.log": "audit",
	})},
	"k3s": {role: "control-plane", taints: []string{"CriticalAddonsOnly"}, logs: map[string]string{
		"/var/log/kubernetes/k3s.log":         "kube-apiserver",
		"/var/log/kubernetes/audit/audit.log": "audit",
	}},
}

// writeLogs puts one entry into each log, and returns the service that each wanted entry must have, by its mark.
func (d distribution) writeLogs(t *testing.T, root string) map[string]string {
	t.Helper()
	want := map[string]string{}
	for i, name := range slices.Sorted(maps.Keys(d.logs)) {
		component, mark := d.logs[name], fmt.Sprintf("mark-%02d", i)
		line := "E0310 12:00:00.000000       1 run.go:72] " + mark
		switch component {
		case "etcd":
			line = `{"level":"error","ts":"2025-03-10T12:00:00.000000Z","caller":"etcdserver/server.go:1","msg":"` + mark + `"}`
		case "audit":
			event, _, _ := strings.Cut(string(logtest.Read(t, "cases/audit-events.log")), "\n")
			line, component = strings.ReplaceAll(event, "prices", mark), "kube-apiserver"
		}
		if strings.HasPrefix(name, "/var/log/pods/") {
			line = "2025-03-10T12:00:00.000000001Z stderr F " + line
		}
		logtest.Write(t, root, name, []byte(line+"\n"))
		if component != "" {
			want[mark] = component
		}
	}
	return want
}

func marksOf(result logtest.Result) map[string]string {
	got := map[string]string{}
	for _, record := range result.Records {
		if strings.HasPrefix(record.Body, "mark-") {
			got[record.Body] = fmt.Sprint(record.Resource["service.name"])
		}
	}
	for _, span := range result.Spans {
		if name, ok := span.Attributes["apiserver.request.name"].(string); ok {
			got[name] = fmt.Sprint(span.Resource["service.name"])
		}
	}
	return got
}

// standInCRD makes a kind known that another project defines. It checks none of its fields.
const standInCRD = `{"metadata": {"name": "%[2]s.%[1]s"}, "spec": {"group": %[1]q, "scope": %[4]q, "names": {"plural": %[2]q, "kind": %[3]q},
  "versions": [{"name": "v1", "served": true, "storage": true,
    "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func (c *cluster) defineKind(t *testing.T, group, plural, kind, scope string) {
	t.Helper()
	created := c.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(standInCRD, group, plural, kind, scope))
	require.Equal(t, http.StatusCreated, created.status, created.body)
	harness.WaitFor(t, kind, func() bool { return strings.Contains(c.call("GET", "/apis/"+group+"/v1", "").body, kind) })
}

const allParts = `
clusterName: prod
preset: %s
backend: {endpoint: "http://%s", protocol: grpc}
podMonitor: {enabled: true}
prometheusRule: {enabled: true}
dashboard: {enabled: true}
`

func TestHelmPresets(t *testing.T) {
	presets := harness.LoadConfig(t, path.Join(chart, "presets.yaml"))
	require.ElementsMatch(t, slices.Collect(maps.Keys(presets)), slices.Collect(maps.Keys(distributions)))
	c := startCluster(t, "--version=v1.34.3+rke2r1")
	c.kubectl(t, "apply", "-f", harness.Path(t, "deploy/kubernetes/namespace.yaml"))
	install := func(t *testing.T, flags ...string) (notes string) {
		t.Helper()
		notes, warnings := helm(t, c.kubeconfig, append([]string{"upgrade", "--install", "klogtrace", chart, "--namespace=klogtrace"}, flags...)...).Run(t)
		assertNoWarning(t, warnings)
		return notes
	}
	assert.Contains(t, install(t, leastValues), "the preset rke2")
	c.defineKind(t, "monitoring.coreos.com", "podmonitors", "PodMonitor", "Namespaced")
	c.defineKind(t, "monitoring.coreos.com", "prometheusrules", "PrometheusRule", "Namespaced")
	c.defineKind(t, "security.openshift.io", "securitycontextconstraints", "SecurityContextConstraints", "Cluster")
	assert.Contains(t, install(t, leastValues), "the preset openshift")

	for preset, d := range distributions {
		t.Run(preset, func(t *testing.T) {
			sink := harness.NewSink(t)
			values := valuesFlag(t, allParts, preset, sink.Address)
			helm(t, "", "lint", "--strict", chart, values).Run(t)
			install(t, values)
			text, _ := helm(t, c.kubeconfig, "get", "manifest", "klogtrace", "--namespace=klogtrace").Run(t)
			release := parseRelease(t, text)
			agent := release.object(t, "DaemonSet", "klogtrace-agent")
			c.admit(t, agent)
			c.admit(t, release.object(t, "Deployment", "klogtrace-gateway"))
			d.assertRunsOnItsNodes(t, agent)

			root := t.TempDir()
			want := d.writeLogs(t, root)
			pod, gateway := release.startAll(t, root)
			pod.containers["collector"].WaitUntil("every log", func() bool { return len(marksOf(sink.Result())) >= len(want) })
			pod.containers["metrics"].WaitForOutput("Started watching file")
			gateway.containers["gateway"].WaitUntil("the agent's spans", func() bool {
				return harness.Scrape("http://"+gateway.ip+":8888/metrics").Sum("otelcol_receiver_accepted_spans") > 0
			})
			pod.stop()
			gateway.stop()
			assert.Equal(t, want, marksOf(sink.Result().From("k8s.cluster.name", "prod").From("host.name", "cp1")))
		})
	}
}

// admit creates a workload's pod in a dry run. No controller runs, and admission judges only pods.
func (c *cluster) admit(t *testing.T, workload object) {
	t.Helper()
	pod := harness.Config{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "pod"}, "spec": podOf[map[string]any](t, workload)}
	_, warnings := c.kubectl(t, "create", "--namespace", workload.Metadata.Namespace, "--validate=strict", "--dry-run=server", "-f", pod.Write(t))
	assertNoWarning(t, warnings)
}

// assertNoWarning passes over Helm's remarks on links, and the warning about the label that OpenShift needs.
func assertNoWarning(t *testing.T, stderr string) {
	t.Helper()
	for line := range strings.Lines(stderr) {
		assert.Regexp(t, `found symbolic link|key: node-role.kubernetes.io/master is`, line)
	}
}

func (d distribution) assertRunsOnItsNodes(t *testing.T, agent object) {
	t.Helper()
	pod, role := harness.Config(podOf[map[string]any](t, agent)), "node-role.kubernetes.io/"+d.role
	exists := func(key string) any { return map[string]any{"key": key, "operator": "Exists"} }
	assert.Contains(t, pod.Section("affinity::nodeAffinity::requiredDuringSchedulingIgnoredDuringExecution")["nodeSelectorTerms"],
		map[string]any{"matchExpressions": []any{exists(role)}})
	for _, taint := range append(d.taints, role) {
		assert.Contains(t, pod["tolerations"], exists(taint))
	}
}
