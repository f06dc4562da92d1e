package envelope

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// readTitle reads a line that says whose log follows:
//
//	==> kube-apiserver [0b0b0b0b0b0b] <==                     minikube logs
//	==> path/to/file <==                                      tail and head
//	==== START logs for container C of pod NAMESPACE/POD ==== kubectl cluster-info dump
func (r *Reader) readTitle(raw []byte, h Handler) bool {
	const (
		dumpStart = "==== START logs for container "
		dumpEnd   = "==== END logs for container "
	)
	line := bytes.TrimLeft(scan.TrimRight(raw), "*> \t")
	var origin Origin
	switch {
	case scan.HasPrefix(line, "==> ") && scan.HasSuffix(line, " <==") && len(line) > len("==>  <=="):
		origin = originOfTitle(string(line[len("==> ") : len(line)-len(" <==")]))
	case scan.HasPrefix(line, dumpStart):
		container, pod, _ := strings.Cut(strings.TrimSuffix(string(line[len(dumpStart):]), " ===="), " of pod ")
		origin.Namespace, origin.Pod, _ = strings.Cut(pod, "/")
		origin.Container, origin.Component = container, container
	case !scan.HasPrefix(line, dumpEnd):
		return false
	}
	r.Flush(h)
	h.Section()
	r.section = r.input
	if origin != (Origin{}) {
		r.section = new(origin.within(r.input))
	}
	r.latest, r.origins = Source{Origin: r.section}, map[string]*Origin{}
	return true
}

func originOfTitle(title string) Origin {
	if strings.ContainsAny(title, `/\.`) {
		return FromPath(title)
	}
	name, _, isContainer := strings.Cut(title, " [")
	if isContainer {
		return Origin{Component: name, Container: name}
	}
	if name == "Last Start" {
		return Origin{Component: model.Minikube, Writer: model.Minikube} // Its own log, which klog writes too.
	}
	if name == "describe nodes" {
		return Origin{Component: model.Kubectl, Writer: model.Kubectl}
	}
	name = cmp.Or(componentIn(name), strings.ToLower(name))
	return Origin{Component: name, Writer: cmp.Or(programOfName(name), name)}
}

// isErrorOfKubectl reports whether a line is the one with which kubectl ends if the API server has failed it.
func isErrorOfKubectl(line []byte) bool {
	for _, beginning := range [...]string{"The connection to the server ", "Unable to connect to the server: ", "Error from server", "error: You must be logged in"} {
		if scan.HasPrefix(line, beginning) {
			return true
		}
	}
	return false
}
