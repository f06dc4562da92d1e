package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/version"
)

// imageNode runs the DaemonSet's containers from the built image, with buildah in the kubelet's place.
type imageNode struct {
	t *testing.T
	manifests
	// buildahEnv keeps images in a folder of the test, and needs no container runtime.
	buildahEnv harness.Env
	// root stands for the node's "/".
	root string
	// podIP is a loopback address of this test alone, because the pod's ports are fixed.
	podIP string
}

const imageName = "localhost/otelcol-klogtrace:test"

func newImageNode(t *testing.T) imageNode {
	t.Helper()
	store := t.TempDir()
	settings := fmt.Appendf(nil, "[storage]\ndriver = \"vfs\"\ngraphroot = \"%[1]s/graph\"\nrunroot = \"%[1]s/run\"\n", store)
	n := imageNode{
		t: t, manifests: buildManifests(t), root: t.TempDir(), podIP: fmt.Sprintf("127.1.%d.%d", rand.IntN(256), 1+rand.IntN(254)),
		buildahEnv: harness.Env{"CONTAINERS_STORAGE_CONF": logtest.Write(t, store, "storage.conf", settings), "BUILDAH_ISOLATION": "chroot"},
	}
	harness.Cmd("make", "image", "IMAGE="+imageName).In(harness.Path(t, "")).With(n.buildahEnv).Run(t)
	return n
}

func (n imageNode) buildah(args ...string) string {
	n.t.Helper()
	stdout, _ := harness.Cmd("buildah", args...).With(n.buildahEnv).Run(n.t)
	return strings.TrimSpace(stdout)
}

// volume returns the folder behind one of the pod's volumes.
func (n imageNode) volume(name string) string {
	dir := n.t.TempDir()
	for _, volume := range n.pod.Volumes {
		if volume.Name != name {
			continue
		}
		if volume.HostPath.Path != "" {
			dir = filepath.Join(n.root, volume.HostPath.Path)
		}
		for file, text := range n.configMaps[volume.ConfigMap.Name] {
			logtest.Write(n.t, dir, file, []byte(text))
		}
	}
	require.NoError(n.t, os.MkdirAll(dir, 0o755))
	return dir
}

// start runs a container with its user, variables, mounts and arguments, and no capability.
func (n imageNode) start(name string) *harness.Container {
	n.t.Helper()
	index := slices.IndexFunc(n.pod.Containers, func(c container) bool { return c.Name == name })
	require.NotEqual(n.t, -1, index, name)
	c, user := n.pod.Containers[index], n.pod.SecurityContext
	args := []string{"run", "--cap-drop=all", fmt.Sprintf("--user=%d:%d", user.RunAsUser, user.RunAsGroup)}
	for variable, value := range n.env(c, n.podIP) {
		args = append(args, "--env", variable+"="+value)
	}
	for _, mount := range c.VolumeMounts {
		mode := "rw"
		if mount.ReadOnly {
			mode = "ro"
		}
		args = append(args, "--volume", n.volume(mount.Name)+":"+mount.MountPath+":"+mode)
	}
	args = append(args, n.buildah("from", "--pull-never", imageName), "--")
	args = append(args, strings.Fields(n.buildah("inspect", "--type=image", "--format={{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}", imageName))...)
	return harness.Cmd("buildah", append(args, c.Args...)...).With(n.buildahEnv).StartContainer(n.t, "Everything is ready")
}

func TestImage(t *testing.T) {
	n := newImageNode(t)
	t.Run("programs", n.testPrograms)
	t.Run("DaemonSet", n.testDaemonSet)
}

// testPrograms runs as the image's own user, who is not root.
func (n imageNode) testPrograms(t *testing.T) {
	n.t = t
	name := n.buildah("from", "--pull-never", imageName)
	for _, program := range []string{"klogtrace", "otelcol-klogtrace"} {
		assert.Equal(t, program+" version "+version.String(), n.buildah("run", name, "--", "/"+program, "--version"))
	}
	log := logtest.Write(t, t.TempDir(), "apiserver.log", logtest.Read(t, "field/etcd-stalls.log"))
	require.NoError(t, os.Chmod(log, 0o644))
	n.buildah("run", "--volume", log+":/apiserver.log:ro", name, "--", "/klogtrace", "convert", "/apiserver.log", "--output", "/tmp/traces.jsonl")
	written, err := os.ReadFile(filepath.Join(n.buildah("mount", name), "tmp/traces.jsonl"))
	require.NoError(t, err)
	assert.Len(t, withoutStalls(logtest.ParseJSONLines(t, written)).Spans, 172)
}

// testDaemonSet begins with the configuration of release 0.1.0, and upgrades it.
func (n imageNode) testDaemonSet(t *testing.T) {
	n.t = t
	sink, settings, files := harness.NewSink(t), n.configMap(t, "klogtrace-settings"), n.configMap(t, "klogtrace-config")
	settings["OTLP_ENDPOINT"], settings["OTLP_INSECURE"] = sink.Address, "true"
	settings["GATEWAY_ENDPOINT"] = harness.NewSink(t).Address
	apiserver := newKubeletLog(t, filepath.Join(n.root, "var/log/pods"))
	apiserver.write(string(logtest.Read(t, "field/etcd-stalls.log")), "\n")
	fieldLog := convert(t, apiserver.path)

	current := files["collector.yaml"]
	released, err := os.ReadFile("testdata/daemonset-collector-0.1.0.yaml")
	require.NoError(t, err)
	files["collector.yaml"] = string(released)
	collector := n.start("collector")
	waitForAsMuchAs(t, sink, fieldLog)
	collector.Stop()

	files["collector.yaml"] = current
	apiserver.write(slowCreate(1, "*/*", "slow.example.com"))
	others := writeOtherLogs(t, n.root)
	collector, metrics := n.start("collector"), n.start("metrics")
	collector.WaitUntil("the request of the upgrade", func() bool { return len(sink.Result().Where("apiserver.latency.detail", "slow.example.com")) > 0 })
	for _, instance := range others {
		collector.WaitUntil("the log of "+instance, func() bool {
			from := sink.Result().From("service.instance.id", instance)
			return len(from.Spans)+len(from.Records) > 0
		})
	}
	_, healthy := harness.Get("http://" + n.podIP + ":13133")
	assert.True(t, healthy)

	// This container skips what is in a log when it first looks.
	metrics.WaitForOutput("Started watching file")
	number := 1
	metrics.WaitUntil("a counted failure", func() bool {
		number++
		apiserver.write(deadWebhook(number))
		return harness.Scrape("http://"+n.podIP+":8889/metrics").Sum(webhookFailures) > 0
	})
	metrics.Stop()
	collector.Stop()

	got := withoutStalls(sink.Result()).From("k8s.cluster.name", "my-cluster").From("host.name", "cp1").From("k8s.pod.name", "kube-apiserver-cp1")
	assert.Len(t, got.Spans, len(withoutStalls(fieldLog).Spans)+2, "the upgrade must neither lose nor repeat a span")
}

// writeOtherLogs gives a node the logs beside the API server's, and returns their instances.
func writeOtherLogs(t *testing.T, root string) (instances []string) {
	t.Helper()
	const line = "E0310 12:00:00.000000       1 run.go:72] an error of %s\n"
	logtest.Write(t, root, "var/log/pods/kube-system_kube-scheduler-cp1_scheduler-uid/kube-scheduler/0.log", fmt.Appendf(nil, line, "the scheduler"))

	logtest.Write(t, root, "var/log/pods/kube-system_etcd-cp1_etcd-uid/etcd/0.log",
		[]byte(`2025-03-10T12:00:00.000000001Z stderr F {"level":"warn","ts":"2025-03-10T12:00:00.000000Z","caller":"wal/wal.go:805",`+
			`"msg":"slow fdatasync","took":"1.5s","expected-duration":"1s"}`+"\n"))
	logtest.Write(t, root, "var/log/kubernetes/audit/audit.log", logtest.Read(t, "cases/audit-events.log"))

	// cri-dockerd links to Docker's own file.
	const dockerLog = "/var/lib/docker/containers/0123/0123-json.log"
	logtest.Write(t, root, dockerLog, fmt.Appendf(nil, `{"log":%q,"stream":"stderr","time":"2025-03-10T12:00:00.000000001Z"}`+"\n", fmt.Sprintf(line, "the controller manager")))
	link := filepath.Join(root, "var/log/pods/kube-system_kube-controller-manager-cp1_manager-uid/kube-controller-manager/0.log")
	require.NoError(t, os.MkdirAll(filepath.Dir(link), 0o755))
	require.NoError(t, os.Symlink(dockerLog, link))
	return []string{"scheduler-uid", "etcd-uid", "manager-uid", "cp1:/var/log/kubernetes/audit/audit.log"}
}
