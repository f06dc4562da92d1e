package collect

import (
	"errors"
	"slices"
	"strings"
)

var errNoControlPlane = errors.New("found no pod or node of the control plane. If a provider runs it, ask the provider for its logs. " +
	"If it runs as services, save their journals on its hosts. klogtrace report reads both")

// ManagedError says that a provider runs the control plane, and where it keeps the logs.
type ManagedError struct {
	Provider string
	// Steps are lines that tell how to get the logs.
	Steps []string
	// signs are found in the server's version or name, or in a label of a system pod.
	signs []string
}

func (e *ManagedError) Error() string {
	return "this is " + e.Provider + ", whose control plane has no pod or node to ask"
}

var providers = []*ManagedError{
	{Provider: "Amazon EKS", signs: []string{"-eks-", ".eks.amazonaws.com"}, Steps: []string{
		"The logs are in CloudWatch, if the control plane's log types api and audit are on:",
		`  aws logs filter-log-events --log-group-name /aws/eks/CLUSTER/cluster --log-stream-name-prefix kube- --start-time "$(( ($(date +%s) - 7200) * 1000 ))" > eks.json`,
		"  klogtrace report eks.json",
	}},
	{Provider: "Google GKE", signs: []string{"-gke.", ".gke.goog"}, Steps: []string{
		"The logs are in Cloud Logging, if the cluster's control plane logs are on:",
		`  gcloud logging read --format=json --freshness=2h 'resource.type="k8s_control_plane_component" resource.labels.cluster_name="CLUSTER"' > gke.json`,
		"  klogtrace report gke.json",
	}},
	{Provider: "Azure AKS", signs: []string{".azmk8s.io", "kubernetes.azure.com/managedby"}, Steps: []string{
		"The logs are in Azure Monitor, if a diagnostic setting has the categories kube-apiserver and kube-audit.",
		"Save its PT1H.json files from the storage account, or export the table AKSControlPlane from Log Analytics:",
		"  klogtrace report FILE...",
	}},
}

// managedBy returns the provider that one of the texts gives away, or nil.
func managedBy(texts []string) *ManagedError {
	all := strings.Join(texts, " ")
	for _, provider := range providers {
		if slices.ContainsFunc(provider.signs, func(sign string) bool { return strings.Contains(all, sign) }) {
			return provider
		}
	}
	return nil
}
