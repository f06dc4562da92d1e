package meaning

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

// IsStream reports whether the request lasts as long as its client likes.
func IsStream(r *model.Request, printedVerb string) bool {
	return IsStreamed(r.Subresource) || r.Verb == "watch" || printedVerb == "CONNECT"
}

// IsStreamed reports whether every request for a subresource is a stream.
func IsStreamed(subresource string) bool {
	switch subresource {
	case "log", "exec", "attach", "portforward", "proxy":
		return true
	}
	return false
}

// IsStored is false for the resources that are not kept in etcd, though their
// handlers print the same steps: reviews, which may wait on an authentication
// or authorization webhook, metrics, and probes.
func IsStored(r *model.Request) bool {
	return r.Group != "authentication.k8s.io" && r.Group != "authorization.k8s.io" &&
		!strings.HasSuffix(r.Group, "metrics.k8s.io") && r.Resource != "componentstatuses"
}

// aggregatedGroups holds the groups that well-known aggregated API servers
// serve, apart from those of metrics. No log says that a request was passed on.
var aggregatedGroups = map[string]bool{
	"packages.operators.coreos.com": true, "subresources.kubevirt.io": true, "upload.cdi.kubevirt.io": true,
	"projectcalico.org": true, "controlplane.antrea.io": true, "stats.antrea.io": true, "system.antrea.io": true,
	"tap.linkerd.io": true, "servicecatalog.k8s.io": true, "visibility.kueue.x-k8s.io": true,
	"data.packaging.carvel.dev": true, "spdx.softwarecomposition.kubescape.io": true, "ext.cattle.io": true,
	"login.concierge.pinniped.dev": true, "identity.concierge.pinniped.dev": true,
	"apps.openshift.io": true, "build.openshift.io": true, "image.openshift.io": true, "oauth.openshift.io": true,
	"project.openshift.io": true, "route.openshift.io": true, "template.openshift.io": true, "user.openshift.io": true,
}

func isAggregated(r *model.Request) bool {
	// The server answers for /apis/GROUP itself.
	return r.Version != "" && (aggregatedGroups[r.Group] || r.Group == "metrics.k8s.io" || strings.HasSuffix(r.Group, ".metrics.k8s.io"))
}

// isBuiltIn reports whether the resource is one that no conversion webhook serves.
func isBuiltIn(r *model.Request) bool {
	switch r.Group {
	case "gateway.networking.k8s.io", "snapshot.storage.k8s.io", "autoscaling.k8s.io":
		return false
	}
	return !strings.Contains(r.Group, ".") || strings.HasSuffix(r.Group, ".k8s.io")
}

// leaseKind says what a lease is for, or returns "" for any other request.
func leaseKind(r *model.Request) model.LeaseKind {
	switch {
	case r.Resource != "leases" || r.Group != "coordination.k8s.io":
		return ""
	case r.Namespace == "kube-node-lease":
		return model.LeaseNode
	case r.Namespace == "kube-system" && isAPIServerLease(r.Name, r.Program):
		return model.LeaseAPIServer
	case r.Program != "kubectl" && (r.Verb == "get" || r.Verb == "update" || r.Verb == "patch" || r.Verb == "create"):
		// Names and user agents do not tell: many electors mention it in neither.
		return model.LeaseLeaderElection
	}
	return model.LeaseOther
}

// isAPIServerLease recognises the lease by which a server announces itself:
// apiserver-HASH, or kube-apiserver-HASH in 1.26. A create has no name yet.
func isAPIServerLease(name, client string) bool {
	if name == "" {
		return client == "kube-apiserver"
	}
	return strings.HasPrefix(strings.TrimPrefix(name, "kube-"), "apiserver-")
}
