package kube

import (
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/model"
)

// SenderOf returns what tells the sender of a request that has no user: the node that it asks about, or else its address.
func SenderOf(e *audit.Event) string {
	r := requestOfURI(e.Verb, e.URI, e.UserAgent, e.Status.Code)
	if r.Name != "" && r.Program == model.Kubelet && (r.Resource == "nodes" || r.Resource == "csinodes" || r.Resource == "leases") {
		return r.Name
	}
	if len(e.SourceIPs) > 0 {
		return e.SourceIPs[0]
	}
	return ""
}
