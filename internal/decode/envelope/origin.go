package envelope

import (
	"cmp"
	"path"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Origin is what a path or a wrapper tells about the program that wrote a line.
type Origin struct {
	// Component is the name of the service, if there is one. Writer is the program, if that goes by another name. Use Program.
	Component, Writer string
	Cluster           string
	Namespace         string
	Pod               string
	PodUID            string
	Container         string
	Host              string
	// Folder is a host that only the layout of folders shows. It is no part of the instance.
	Folder string
	// HasUnknownTag is set if the journal or syslog names a program that is not known.
	HasUnknownTag bool
	// Stream is any other name that tells sources apart, such as a CloudWatch stream.
	Stream string
	// Path is a file named inside the input, as by grep, or else the input itself.
	Path  string
	Cloud model.Cloud
}

// Instance returns the name that tells this server from others.
func (o *Origin) Instance() string {
	base, _ := SplitRotation(o.Path)
	return cmp.Or(o.PodUID, o.Pod, o.Stream, o.Host, base)
}

// IsNamedByPath reports whether nothing but its path tells this server from others.
func (o *Origin) IsNamedByPath() bool { return cmp.Or(o.PodUID, o.Pod, o.Stream, o.Host) == "" }

// within completes an origin that was found inside another.
func (o Origin) within(outer *Origin) Origin {
	if o.Pod == "" && o.Path == "" {
		if o.Component == "" && o.Writer == "" {
			o.Component, o.Writer = outer.Component, outer.Program()
		}
		o.Folder = outer.Folder
	}
	o.Path = cmp.Or(o.Path, outer.Path)
	o.Cluster = cmp.Or(o.Cluster, outer.Cluster)
	o.Cloud = cmp.Or(o.Cloud, outer.Cloud)
	return o
}

// components maps the words by which files, units and streams name a component.
var components = []struct{ word, component string }{
	{"apiserver", "kube-apiserver"},
	{"cloud-controller-manager", "cloud-controller-manager"},
	{"controller-manager", "kube-controller-manager"},
	{"scheduler", "kube-scheduler"},
	{"kubelet", "kubelet"},
	{"kube-proxy", "kube-proxy"},
	{"daemon-proxy", "kube-proxy"},
}

// componentIn returns the Kubernetes component that a name mentions, or "".
func componentIn(name string) string {
	for _, known := range components {
		if strings.Contains(name, known.word) {
			return known.component
		}
	}
	return ""
}

// FromPath reads what the usual layouts of log folders say about a file.
func FromPath(name string) Origin {
	o := Origin{Path: name}
	base, _ := SplitRotation(strings.ReplaceAll(name, `\`, "/"))
	parts := strings.Split(base, "/")
	// up(0) is the file, up(1) its folder, and so on.
	up := func(n int) string {
		if n >= len(parts) {
			return ""
		}
		return parts[len(parts)-1-n]
	}
	stem := strings.TrimSuffix(up(0), path.Ext(up(0)))
	podFolder, link := strings.Split(up(2), "_"), strings.Split(stem, "_")
	const idLen = 64
	switch {
	case len(podFolder) == 3 && stem != "" && scan.Digits(stem) == len(stem):
		// The kubelet's pods/NAMESPACE_POD_UID/CONTAINER/RESTARTS.log
		o.Namespace, o.Pod, o.PodUID, o.Container = podFolder[0], podFolder[1], podFolder[2], up(1)
	case len(link) == 3 && len(link[2]) > idLen+1 && link[2][len(link[2])-idLen-1] == '-':
		// The kubelet's containers/POD_NAMESPACE_CONTAINER-ID.log
		o.Pod, o.Namespace, o.Container = link[0], link[1], link[2][:len(link[2])-idLen-1]
	case up(1) == "logs" && up(5) == "pods" && up(2) == up(3):
		// must-gather's NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/current.log
		o.Namespace, o.Pod, o.Container = up(6), up(4), up(2)
	case up(1) == "rotated" && up(2) == "logs" && up(6) == "pods":
		o.Namespace, o.Pod, o.Container = up(7), up(5), up(3)
	case up(0) == "logs.txt" && up(2) == "kube-system":
		// kubectl cluster-info dump's NAMESPACE/POD/logs.txt
		o.Namespace, o.Pod, o.Component = up(2), up(1), componentIn(up(1))
	default:
		o.Component = componentOfFile(stem)
	}
	o.Component = cmp.Or(o.Container, o.Component)
	o.readLayout(stem, up)
	return o
}

// componentOfFile is stricter than componentIn, because people name files after
// their problem: scheduler-lease-lost.log may well be the API server's.
func componentOfFile(stem string) string {
	for _, known := range components {
		if strings.HasPrefix(stem, known.component) || stem == known.word {
			return known.component
		}
	}
	return ""
}
