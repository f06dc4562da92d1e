package collect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The components, by the names of their containers.
const (
	apiserver         = "kube-apiserver"
	etcd              = "etcd"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	k3s               = "k3s"
)

const systemNamespace = "kube-system"

// namespaces are those of a control plane: the usual one, and OpenShift's.
var namespaces = []string{
	systemNamespace, "openshift-kube-apiserver", "openshift-etcd", "openshift-kube-controller-manager", "openshift-kube-scheduler",
}

// staticPods has the control plane's pods. The kubelet adds "-NODE" to each name.
var staticPods = []struct{ name, container, component string }{
	{apiserver, apiserver, apiserver},
	{etcd, etcd, etcd},
	{controllerManager, controllerManager, controllerManager},
	{scheduler, scheduler, scheduler},
	{"cloud-controller-manager", "cloud-controller-manager", "cloud-controller-manager"},
	{"openshift-kube-scheduler", scheduler, scheduler},
	// kOps, whose "etcd-manager-cilium" is no part of the control plane.
	{"etcd-manager-main", "etcd-manager", etcd},
	{"etcd-manager-events", "etcd-manager", etcd},
}

// container is a container of a control-plane pod.
type container struct {
	namespace, pod, uid, name, component string
	// inAPI is set if the API server knows the pod. Only then is restarts known.
	inAPI    bool
	restarts int
}

// controlPlaneContainer returns the container of a pod that matters, if it is of
// the control plane. The node's name may be unknown.
func controlPlaneContainer(namespace, pod, uid, node string) (container, bool) {
	for _, known := range staticPods {
		rest, ok := strings.CutPrefix(pod, known.name+"-")
		// Add-ons bring an etcd of their own, whose trouble must not be put down to the cluster's.
		if ok && slices.Contains(namespaces, namespace) && (known.component != etcd || node == "" || rest == node) {
			return container{namespace: namespace, pod: pod, uid: uid, name: known.container, component: known.component}, true
		}
	}
	return container{}, false
}

// dir is where the kubelet keeps the container's logs.
func (c container) dir() string {
	return path.Join(podsDir, c.namespace+"_"+c.pod+"_"+c.uid, c.name)
}

type metadata struct {
	Name, Namespace, UID string
	Labels, Annotations  map[string]string
}

// pod is what we read of a Pod. Its environment, which can hold credentials, is not among it.
type pod struct {
	Metadata metadata
	Spec     struct {
		NodeName   string
		Containers []containerSpec
		Volumes    []struct {
			Name     string
			HostPath struct{ Path string }
		}
	}
	Status struct {
		ContainerStatuses []struct {
			Name         string
			RestartCount int
		}
	}
}

type containerSpec struct {
	Name          string
	Command, Args []string
	VolumeMounts  []struct{ Name, MountPath, SubPath string }
}

func (p *pod) spec(name string) *containerSpec {
	if i := slices.IndexFunc(p.Spec.Containers, func(c containerSpec) bool { return c.Name == name }); i >= 0 {
		return &p.Spec.Containers[i]
	}
	return nil
}

func (p *pod) controlPlaneContainer() (container, bool) {
	// The API's copy of a static pod has a UID of its own. This one names the folder on the node.
	uid := cmp.Or(p.Metadata.Annotations["kubernetes.io/config.mirror"], p.Metadata.UID)
	c, ok := controlPlaneContainer(p.Metadata.Namespace, p.Metadata.Name, uid, p.Spec.NodeName)
	if !ok || p.Spec.NodeName == "" || p.spec(c.name) == nil {
		return container{}, false
	}
	c.inAPI = true
	for _, status := range p.Status.ContainerStatuses {
		if status.Name == c.name {
			c.restarts = status.RestartCount
		}
	}
	return c, true
}

// auditLog is where a server writes its audit log. The zero value means that this is not known.
type auditLog struct {
	state auditState
	// path is on the host, unless the state is auditInContainer.
	path string
}

type auditState int

const (
	auditUnknown auditState = iota
	auditOff
	auditInFile
	auditInContainer
	auditInOwnLog
)

// auditFlag matches in a command line, also inside a shell's script or k3s's --kube-apiserver-arg.
var auditFlag = regexp.MustCompile(`\baudit-log-path[= ]["']?([^\s"']+)`)

// auditLogOf reads a command line. If it names no path, a configuration file may.
func auditLogOf(args []string) auditLog {
	flags := auditFlag.FindAllStringSubmatch(strings.Join(args, " "), -1)
	if len(flags) == 0 {
		return auditLog{}
	}
	name := flags[len(flags)-1][1]
	if name == "-" || name == "/dev/stdout" || name == "/dev/stderr" {
		return auditLog{state: auditInOwnLog}
	}
	return auditLog{auditInFile, path.Clean(name)}
}

// auditLog follows the API server's flag through the pod's mounts.
func (p *pod) auditLog() auditLog {
	spec := p.spec(apiserver)
	if spec == nil {
		return auditLog{}
	}
	log := auditLogOf(slices.Concat(spec.Command, spec.Args))
	// OpenShift's server takes its flags from a file.
	if log.state == auditUnknown && p.Metadata.Namespace == systemNamespace {
		return auditLog{state: auditOff}
	}
	if log.state != auditInFile {
		return log
	}
	found, longest := auditLog{auditInContainer, log.path}, -1
	for _, mount := range spec.VolumeMounts {
		at := strings.TrimSuffix(path.Clean(mount.MountPath), "/")
		if !strings.HasPrefix(log.path+"/", at+"/") || len(at) <= longest {
			continue
		}
		found, longest = auditLog{auditInContainer, log.path}, len(at)
		for _, volume := range p.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath.Path != "" {
				found = auditLog{auditInFile, path.Join(volume.HostPath.Path, mount.SubPath, log.path[len(at):])}
			}
		}
	}
	return found
}
