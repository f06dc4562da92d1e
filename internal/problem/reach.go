package problem

import (
	"net/http"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file has the ways from the API server into the cluster, and from its clients to it.

func unansweredByAggregatedAPI(e *model.Event) bool {
	return e.Request != nil && e.Request.IsAggregated && e.Request.Status == http.StatusServiceUnavailable
}

// unavailableAPI makes the row of an aggregated API. One that was just installed fails its checks until its pods are ready.
func unavailableAPI(p Problem) *Problem {
	p.Kind, p.Calm, p.Apart, p.Shows = AggregatedAPIFailure, retryCalm, BySubject, Tunnel
	p.Warning = append(p.Warning, Bar{Failed: runOfFailures}, Bar{Count: runOfFailures, Lasting: podStart / 2}, Bar{Count: runOfFailures, IsOngoing: true})
	p.UsualAt, p.WarmUp = anyOccasion, podStart
	return &p
}

// callsToAPIServer are the signs of a request to the API, in an error of Go's HTTP client.
func callsToAPIServer(has ...string) (signs []Sign) {
	for _, path := range []string{"/api/v1/", "/apis/"} {
		signs = append(signs, Sign{From: Kubernetes, Has: append([]string{"https://", path}, has...), Subject: calledHost, When: isOfAClient})
	}
	return signs
}

// isOfAClient leaves out the API server, whose own calls of that form go to webhooks and aggregated APIs.
func isOfAClient(e *model.Event) bool {
	return e.Kind == model.LeaseFailure && e.LeaseWebhook == "" || e.Kind == "" && ProvidedBy(e.Server) == 0
}

var reach = slices.Concat(
	[]*Problem{
		{
			Kind: NodeUnreachable, Reason: "konnectivity",
			Signs: []Sign{{Has: []string{"No agent available"}, When: func(e *model.Event) bool { return e.Kind != model.WebhookFailure }}},
			Calm:  retryCalm, Warning: aRun, Breaks: Tunnel, UsualAt: startOrStop, WarmUp: podStart,
			Title:   "the konnectivity server has no agent, so the API server reaches no node and no pod",
			Meaning: "The API server's calls to kubelets, webhooks and aggregated APIs go through a tunnel, which an agent in the cluster must open.",
			Advice:  "Check that the konnectivity-agent pods run, and that they can reach the konnectivity server's port on every control-plane host.",
			Sample:  "problems/node_unreachable-konnectivity.log",
		},
		{
			Kind: NodeUnreachable, Reason: "kubelet",
			Signs: []Sign{
				{Has: []string{"error dialing backend"}, Subject: dialedAddress},
				{Has: []string{"not an metav1.Status", "/containerLogs/"}, Any: []string{"dial tcp ", "tls: ", "x509: ", "proxy error"}, Subject: calledHost},
			},
			Calm: backOffCalm, Warning: aRun, Shows: Tunnel, UsualAt: startOrStop,
			Title:   "the API server could not reach the kubelet[ at {subject}] {times}, so logs and exec fail for that node",
			Meaning: "kubectl logs, exec and port-forward go from the API server to the node's kubelet. The control plane itself works.",
			Advice:  "Check that the node and its kubelet run, the kubelet's serving certificate, and the firewall on port 10250.",
			Sample:  "problems/node_unreachable-kubelet.log",
		},
		unavailableAPI(Problem{
			Reason:  "no_endpoints",
			Signs:   []Sign{{Begins: "error resolving ", Subject: []Capture{{After: "error resolving ", Until: ": "}}}},
			Warning: []Bar{{Count: 2 * runOfFailures}},
			Title:   "the Service {subject} of an aggregated API has no endpoints, which failed {count request}",
			Meaning: "An APIService points at a Service that has no ready pod, or does not exist. Its requests get 503, and discovery is incomplete.",
			Advice:  "Bring the pods behind that Service back, or delete the APIService if its add-on was removed.",
			Sample:  "problems/aggregated_api_failure-no_endpoints.log",
		}),
		unavailableAPI(Problem{
			Signs:   []Sign{{Event: model.AggregatedAPIFailure}, {When: unansweredByAggregatedAPI}},
			Title:   "the aggregated API {subject} failed {times}",
			Meaning: "The server behind an APIService did not answer. Its requests get 503, and namespaces cannot be deleted meanwhile.",
			Advice:  "Check the pods behind that APIService, and the network path from the control plane to them.",
			Sample:  "cases/aggregated-api-down.log",
		}),
	},
	forEachCertificateFault(Problem{
		Kind: APIServerUnreachable, IsSeenFromNodes: true, Signs: callsToAPIServer(),
		Calm: retryCalm, Warning: aRun, Critical: persisting, Breaks: API, UsualAt: model.APIServerStarts,
		Title:   "{program} cannot connect to the API server[ at {subject}]: its serving certificate {fault}",
		Meaning: "A component does not accept the API server: its serving certificate {fault}.",
		Advice:  "It is the one in the API server's --tls-cert-file.",
	}),
	[]*Problem{{
		Kind: APIServerUnreachable, IsSeenFromNodes: true,
		Signs: slices.Concat(callsToAPIServer("dial tcp "), callsToAPIServer("TLS handshake timeout")),
		Calm:  retryCalm, Shows: API, Breaks: OwnLease, UsualAt: anyOccasion | model.EtcdStarts, WarmUp: bootTime,
		Warning: persisting, Critical: []Bar{{Count: 10, Lasting: 2 * time.Minute}},
		Title:   "{program} could not reach the API server[ at {subject}] {times}[: {error type}]",
		Meaning: "A component got no connection to the API server. The server is down, or the way to it is.",
		Advice:  "Check that kube-apiserver runs on that host, and read its log. If it does, check the load balancer and the network.",
		Sample:  "problems/apiserver_unreachable.log",
	}},
)
