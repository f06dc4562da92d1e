package envelope

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Program returns the program that the origin names, or "" if only the lines can tell.
func (o *Origin) Program() string {
	switch {
	case o.Writer != "":
		return o.Writer
	case o.Container != "":
		return programOfContainer(o.Container, o.Pod, o.Namespace)
	case model.RoleOf(o.Component) != model.RoleOther:
		return o.Component
	}
	return programOfPod(o.Pod)
}

// Node returns the host, also where only the layout or a static pod's name shows it.
func (o *Origin) Node() string { return cmp.Or(o.Host, hostOfPod(o.Pod), o.Folder) }

// programs maps the whole names of containers, units, files and syslog tags to programs.
var programs = func() map[string]string {
	byName := map[string]string{}
	for program, names := range map[string]string{
		model.APIServer:              "kube_apiserver k8s.kube-apiserver microk8s.daemon-apiserver",
		model.ControllerManager:      "kube-controller k8s.kube-controller-manager microk8s.daemon-controller-manager", // Some syslogs cut a tag to 15 bytes.
		model.CloudControllerManager: "",
		model.Scheduler:              "k8s.kube-scheduler microk8s.daemon-scheduler",
		model.Kubelet:                "k8s.kubelet microk8s.daemon-kubelet",
		model.Proxy:                  "k8s.kube-proxy microk8s.daemon-proxy",
		model.Etcd:                   "etcd-manager etcd-member etcd-container etcd-server microk8s.daemon-etcd k8s.etcd",
		model.Kine:                   "k8s-dqlite microk8s.daemon-k8s-dqlite k8s.k8s-dqlite",
		model.K3s:                    "k3s-server",
		model.RKE2:                   "rke2-server",
		model.K0s:                    "k0scontroller k0s-controller",
		model.K3sAgent:               "k3s-node",
		model.RKE2Agent:              "",
		model.K0sWorker:              "k0sworker",
		model.Kubelite:               "microk8s.daemon-kubelite microshift",
		"containerd":                 "microk8s.daemon-containerd",
		"dockerd":                    "docker-daemon",
	} {
		for _, name := range append(strings.Fields(names), program) {
			byName[name] = program
		}
	}
	for name := range strings.FieldsSeq(neighbours) {
		byName[name] = name
	}
	return byName
}()

// neighbours are the other programs that are often saved with a control plane's logs, under these names.
const neighbours = `crio cri-dockerd kernel dmesg systemd metrics-server coredns kube-dns kindnet flanneld kube-flannel
	calico-node calico-apiserver calico-kube-controllers cilium-agent cilium-operator storage-provisioner cluster-autoscaler
	node-problem-detector konnectivity-server konnectivity-agent kube-vip kube-router openshift-apiserver oauth-apiserver
	microk8s.daemon-apiserver-kicker microk8s.daemon-apiserver-proxy microk8s.daemon-cluster-agent`

// shortNames are what some distributions call their containers. So do other projects.
var shortNames = map[string]string{
	"apiserver": model.APIServer, "scheduler": model.Scheduler, "controller-manager": model.ControllerManager,
}

// programOfName knows a name also as systemd, snap or Docker Compose spell it. It returns "" for any other.
func programOfName(name string) string {
	name = strings.TrimPrefix(strings.TrimSuffix(name, ".service"), "snap.")
	if bare := strings.TrimRight(name, "0123456789"); programs[name] == "" && bare != name {
		name = strings.TrimRight(bare, "-_")
	}
	if strings.HasSuffix(name, "-"+model.CloudControllerManager) {
		return model.CloudControllerManager
	}
	return programs[name]
}

// programOfContainer goes by the whole name, since sidecars are named after their pod: kube-apiserver-cert-syncer.
func programOfContainer(container, pod, namespace string) string {
	if container == "hyperkube" {
		return programOfPod(pod)
	}
	program := shortNames[container]
	isOthers := strings.HasPrefix(namespace, "openshift-") || strings.Contains(pod, "-"+container)
	if program != "" && (strings.Contains(pod, program) || !isOthers) {
		return program
	}
	return cmp.Or(programOfName(container), container)
}

// staticPods lists how the pods of a control plane are named. The node's name follows.
var staticPods = []struct{ prefix, program string }{
	{"kube-apiserver-", model.APIServer},
	{"kube-controller-manager-", model.ControllerManager},
	{"cloud-controller-manager-", model.CloudControllerManager},
	{"kube-scheduler-", model.Scheduler},
	{"openshift-kube-scheduler-", model.Scheduler},
	{"etcd-manager-main-", model.Etcd},
	{"etcd-manager-events-", model.Etcd},
	{"etcd-server-events-", model.Etcd},
	{"etcd-server-", model.Etcd},
	{"etcd-", model.Etcd},
	{"kube-proxy-", model.Proxy},
}

func cutStaticPod(pod string) (program, rest string) {
	for _, known := range staticPods {
		rest, ok := strings.CutPrefix(pod, known.prefix)
		if ok && !strings.HasPrefix(rest, "guard-") && !strings.HasPrefix(rest, "operator-") && !strings.HasPrefix(rest, "proxy-") {
			return known.program, rest
		}
	}
	return "", ""
}

// programOfPod returns the program of a pod of the control plane, or of one that is named after a known program.
func programOfPod(pod string) string {
	program, _ := cutStaticPod(pod)
	return cmp.Or(program, programs[workloadOf(pod)])
}

func hostOfPod(pod string) string {
	_, rest := cutStaticPod(pod)
	if workloadOf(pod) != pod || scan.Digits(rest) == len(rest) {
		return "" // A Deployment or StatefulSet made it.
	}
	return rest
}

// workloadOf returns a pod's name without the random parts that a Deployment or DaemonSet adds.
func workloadOf(pod string) string {
	name, isMade := cutRandom(pod, 5, 5)
	if isMade {
		name, _ = cutRandom(name, 6, 10)
	}
	return name
}

func cutRandom(name string, shortest, longest int) (string, bool) {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789" // That of k8s.io/apimachinery/pkg/util/rand.
	dash := strings.LastIndexByte(name, '-')
	if part := name[dash+1:]; dash > 0 && len(part) >= shortest && len(part) <= longest && strings.Trim(part, alphabet) == "" {
		return name[:dash], true
	}
	return name, false
}

// readLayout adds what the folders of a support bundle say. up(0) is the file, up(1) its folder, and so on.
func (o *Origin) readLayout(stem string, up func(int) string) {
	for _, earlier := range [...]string{"-exited", "-previous", ".previous"} {
		stem = strings.TrimSuffix(stem, earlier)
	}
	switch {
	case o.Container != "":
	case o.Pod != "":
		o.Writer = cmp.Or(programOfPod(o.Pod), workloadOf(o.Pod))
	case up(2) == "kubernetes-logs":
		// Talos: HOST/kubernetes-logs/NAMESPACE/CONTAINER.log
		o.Writer, o.Folder = cmp.Or(programOfPod(stem), programOfContainer(stem, "", "")), up(3)
	case up(1) == "service-logs":
		o.Writer, o.Folder = cmp.Or(programOfName(stem), stem), up(2)
	case up(1) == "podlogs":
		// Rancher: podlogs/NAMESPACE-POD, where a dot is part of a node's name.
		pod := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(up(0), ".log"), "-previous"), "kube-system-")
		o.Writer, o.Folder = cmp.Or(programOfPod(pod), workloadOf(pod)), hostOfPod(pod)
	case up(0) == "logs.txt" && workloadOf(up(1)) != up(1):
		o.Writer = cmp.Or(programOfPod(up(1)), workloadOf(up(1)))
	case o.Component == "":
		o.Writer = cmp.Or(programs[strings.TrimSuffix(stem, ".service")], programs[workloadOf(stem)])
		if isPlainName := stem == "journal" || stem == "systemctl" || scan.Digits(stem) == len(stem); isPlainName {
			o.Writer = programOfName(up(1))
		}
	}
	if o.Writer != "" && o.Writer != o.Component {
		o.Component = ""
	}
	o.Folder = cmp.Or(o.Folder, hostOfFolders(up))
}

// mountPoints are where a root is often found. They name no host.
var mountPoints = strings.Fields(". .. host hostfs rootfs root mnt tmp private")

// hostOfFolders reads HOST/var/log/..., and the folders that kind names after its nodes.
func hostOfFolders(up func(int) string) string {
	for n := 1; up(n) != ""; n++ {
		name := up(n)
		switch bare := strings.TrimRight(name, "0123456789"); {
		case name == "var" && up(n-1) == "log":
			if host := up(n + 1); !slices.Contains(mountPoints, host) {
				return host
			}
			return ""
		case strings.HasSuffix(bare, "-control-plane"), strings.HasSuffix(bare, "-worker"):
			if up(n-1) == "pods" || up(n-1) == "containers" || (n == 1 && (up(0) == "kubelet.log" || up(0) == "journal.log")) {
				return name
			}
		}
	}
	return ""
}
