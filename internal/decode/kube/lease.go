package kube

import (
	"cmp"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// firstStartError is what a new cluster's first server meets when it asks for
// its lease before it has created the lease's namespace.
const firstStartError = `namespaces "kube-system" not found`

func lease(operation string) func(*klog.Entry, string, string) reading {
	return func(e *klog.Entry, _, rest string) reading {
		err := errorText(e, rest)
		return reading{Meaning: model.Meaning{
			Kind: model.LeaseFailure, LeaseOperation: operation, LeaseName: leaseName(e, rest, err), ErrorType: classifyError(err),
			// Without the webhook's name, its "connection refused" would be taken for etcd's.
			LeaseWebhook: readWebhookError(err).Webhook,
			IsFirstStart: operation == "ensure" && strings.Contains(err, firstStartError),
		}}
	}
}

func leaseName(e *klog.Entry, rest, err string) string {
	// Leader election prints NAMESPACE/NAME, as a pair or before its error.
	qualified := cmp.Or(e.Value("lock"), e.Value("lease"))
	if first, _, _ := strings.Cut(strings.TrimPrefix(rest, " "), ": "); qualified == "" && !strings.Contains(first, " ") {
		qualified = first
	}
	if _, name, ok := strings.Cut(qualified, "/"); ok {
		return name
	}
	if name := quotedAfter(err, "leases.coordination.k8s.io "); name != "" {
		return name
	}
	_, name, _ := strings.Cut(err, "/leases/")
	if end := strings.IndexAny(name, `?":/, `); end >= 0 {
		name = name[:end]
	}
	return name
}
