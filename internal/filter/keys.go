package filter

import (
	"maps"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
)

// commonKeys holds the keys that are worth filtering by, with their values where those are a fixed set.
var commonKeys = map[string][]string{
	attr.Cause:          texts(model.Causes[:]...),
	attr.Verb:           {"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"},
	attr.Source:         texts(model.SourceBlock, model.SourceAudit, model.SourceRequestLine),
	attr.LeaseKind:      texts(model.LeaseNode, model.LeaseLeaderElection, model.LeaseAPIServer, model.LeaseOther),
	attr.WebhookType:    texts(model.Mutating, model.Validating, model.Conversion),
	attr.WebhookOutcome: texts(model.FailedOpen, model.FailedClosed, model.Rejected, model.Canceled, model.ConversionFailed),
	attr.StallReason:    texts(model.ReasonDisk, model.ReasonDefragmentation, model.ReasonElection, model.ReasonLoad, model.ReasonUnknown),
	attr.Status:         {"429", "5*"},
	"service.name":      {model.APIServer, model.Etcd, model.Kine, "kube-controller-manager", "kube-scheduler"},
	eventName: texts(
		model.WebhookFailure, model.LeaseFailure, model.EtcdFailure, model.RequestTimeout, model.RequestFailure,
		model.AggregatedAPIFailure, model.AuthenticationFailure, model.EncryptionFailure, model.WatchCacheFailure,
		model.LeaderElectionLost, model.ProcessStart, model.ProcessServing, model.ProcessStop, model.EtcdMembership, model.Fragment),

	attr.ProblemKind: nil, attr.ProblemReason: nil, attr.Group: nil, attr.Resource: nil, attr.Subresource: nil, attr.Namespace: nil, attr.Name: nil, attr.Path: nil,
	attr.User: nil, attr.UserAgent: nil, attr.UserAgentName: nil, attr.ClientAddress: nil, attr.AuditID: nil,
	attr.PriorityLevel: nil, attr.FlowSchema: nil, attr.WebhookName: nil, attr.LeaseName: nil, attr.AggregatedAPI: nil,
	attr.ErrorType: nil, attr.ServiceInstance: nil, attr.Host: nil, "k8s.pod.name": nil, "k8s.cluster.name": nil,
}

func texts[T ~string](values ...T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// Complete returns the ways to go on with a --where that is typed so far: "KEY=", and after that "KEY=VALUE".
func Complete(typed string) (choices []string) {
	if key, _, hasKey := strings.Cut(typed, "="); hasKey {
		for _, value := range commonKeys[key] {
			choices = append(choices, key+"="+value)
		}
	} else {
		for _, key := range slices.Sorted(maps.Keys(commonKeys)) {
			choices = append(choices, key+"=")
		}
	}
	return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) })
}

// similarKeys returns a few common keys that hold the last word of a key, unless that is a common one itself.
func similarKeys(key string) (similar []string) {
	if _, isCommon := commonKeys[key]; isCommon {
		return nil
	}
	word := strings.ToLower(key[strings.LastIndexByte(key, '.')+1:])
	for _, common := range slices.Sorted(maps.Keys(commonKeys)) {
		if strings.Contains(common, word) && len(similar) < 3 {
			similar = append(similar, common)
		}
	}
	return similar
}
