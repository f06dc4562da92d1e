package problem

import (
	"net/http"
	"slices"
	"strings"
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

// callsTheAPI reports whether an error of Go's HTTP client is about a request to the API.
// What the kubelet quotes from its runtime is about a registry, or the pods' own network.
func callsTheAPI(e *model.Event) bool {
	_, url, _ := strings.Cut(e.Summary, "://")
	_, path, _ := strings.Cut(url, "/")
	return (strings.HasPrefix(path, "api/v1/") || strings.HasPrefix(path, "apis/") || strings.HasPrefix(path, "api?")) &&
		!strings.Contains(e.Summary, "rpc error: ")
}

// isOfAClient leaves out the API server, whose own calls of that form go to webhooks and aggregated APIs.
func isOfAClient(e *model.Event) bool {
	return (e.Kind == model.LeaseFailure && e.LeaseWebhook == "" || e.Kind == "" && ProvidedBy(e.Server) == 0) && callsTheAPI(e)
}

// isOfAnInformer holds in any log, since an informer lists from the API and from nothing else.
func isOfAnInformer(e *model.Event) bool {
	return e.Kind == "" && strings.Contains(e.Summary, "ailed to list *") && callsTheAPI(e)
}

func callOf(isOfCaller func(*model.Event) bool, failures ...string) Sign {
	return Sign{From: Kubernetes, Has: []string{"://", "/api"}, Any: failures, When: isOfCaller, Subject: calledHost}
}

// unreachableAPI makes the row of a caller that gets no connection to the API server, or loses it at once.
func unreachableAPI(isOfCaller func(*model.Event) bool, p Problem) *Problem {
	p.Kind, p.IsSeenFromNodes, p.Calm = APIServerUnreachable, true, retryCalm
	p.Signs = []Sign{callOf(isOfCaller, "dial tcp", "TLS handshake timeout", "while waiting for connection", ": EOF", "connection reset by peer")}
	p.Shows, p.Breaks, p.UsualAt, p.WarmUp = API, OwnLease, anyOccasion|model.EtcdStarts, bootTime
	// A tail of a kubelet's log holds only the last seconds of an outage.
	p.Warning, p.Critical = append([]Bar{{Count: runOfFailures, IsOngoing: true}}, unending...), []Bar{{Count: 10, Lasting: 2 * time.Minute}}
	p.Advice = "Check that kube-apiserver runs on that host, and read its log. If it does, check the load balancer and the network."
	return &p
}

func wasNotCanceled(e *model.Event) bool {
	return !strings.Contains(e.Summary, "context canceled") && !strings.Contains(e.Summary, "operation was canceled")
}

// listsBuiltIn leaves out the informers for any resource, which also meet each aggregated API that is down.
func listsBuiltIn(e *model.Event) bool {
	return e.Kind == "" && !strings.Contains(e.Summary, "PartialObjectMetadata")
}

const konnectivityAdvice = "Check that the konnectivity-agent pods run, and that they reach the konnectivity server on every control-plane host."

var reach = slices.Concat(
	[]*Problem{
		{
			Kind: NodeUnreachable, Reason: "konnectivity", IsSeenFromNodes: true,
			Signs: []Sign{{Any: []string{"No agent available", "No backend available"}, When: func(e *model.Event) bool { return e.Kind != model.WebhookFailure }}},
			Calm:  retryCalm, Warning: aRun, Breaks: Tunnel, UsualAt: startOrStop, WarmUp: podStart,
			Title:   "the konnectivity server has no agent, so the API server reaches no node and no pod",
			Meaning: "The API server's calls to kubelets, webhooks and aggregated APIs go through a tunnel, which an agent in the cluster must open.",
			Advice:  konnectivityAdvice,
			Sample:  "problems/node_unreachable-konnectivity.log",
		},
		{
			Kind: NodeUnreachable, Reason: "konnectivity_down",
			Signs: []Sign{{Begins: "failed to create connection to uds name "}, {Has: []string{"dial unix ", "konnectivity"}}},
			Calm:  retryCalm, Warning: aRun, Breaks: Tunnel, UsualAt: startOrStop, WarmUp: podStart,
			Title:   "the konnectivity server does not answer, so the API server reaches no node and no pod",
			Meaning: "The API server could not connect to the socket of its tunnel into the cluster.",
			Advice:  "Check that the konnectivity server runs on that host, with the socket in --egress-selector-config-file.",
			Sample:  "problems/node_unreachable-konnectivity_down.log",
		},
		{
			Kind: NodeUnreachable, Reason: "konnectivity_agent", IsSeenFromNodes: true,
			Signs: []Sign{{Begins: "cannot connect once", Has: []string{"rpc error: "}}, {Begins: "cannot sync once", Has: []string{"rpc error: "}}},
			Calm:  retryCalm, Warning: persisting, Breaks: Tunnel, UsualAt: startOrStop, WarmUp: podStart,
			Title:   "a konnectivity agent could not connect to its server {times}[: {error type}]",
			Meaning: "The agent opens the tunnel through which the API server calls kubelets, webhooks and aggregated APIs.",
			Advice:  "Check the agent's --proxy-server-host, its token, and the firewall on that port, usually 8132.",
			Sample:  "problems/node_unreachable-konnectivity_agent.log",
		},
		{
			Kind: NodeUnreachable, Reason: "no_tunnel",
			Signs: []Sign{{Has: []string{"failed to find Session for client "}, Subject: []Capture{{After: "Session for client ", Until: `"`}}}},
			Calm:  retryCalm, Warning: aRun, Breaks: Tunnel, UsualAt: startOrStop, WarmUp: podStart,
			Title:   "the agent[ of {subject}] has no tunnel to this server, so logs and exec fail for that node",
			Meaning: "A server of k3s or RKE2 reaches a node through a tunnel, which the node's agent must open.",
			Advice:  "Check that the agent runs, and that it can reach the address that each server advertises.",
			Sample:  "problems/node_unreachable-no_tunnel.log",
		},
		{
			Kind: NodeUnreachable, Reason: "kubelet",
			Signs: []Sign{
				{Has: []string{"error dialing backend"}, When: wasNotCanceled, Subject: append([]Capture{{After: "while dialing ", Until: ","}}, dialedAddress...)},
				{Has: []string{"not an metav1.Status", "/containerLogs/"}, Any: []string{"dial tcp", "tls: ", "x509: ", "proxy error", "TLS handshake timeout", ": EOF"}, Subject: calledHost},
			},
			Calm: backOffCalm, Warning: []Bar{{Count: runOfFailures}, {Count: 2, IsOngoing: true}}, Shows: Tunnel, UsualAt: startOrStop,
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
		{
			Kind: AggregatedAPIFailure, Reason: "discovery",
			Signs: []Sign{{
				Has: []string{"unable to retrieve the complete list of server APIs: "}, Subject: []Capture{{After: "server APIs: ", Until: ": "}},
				Any: []string{"stale GroupVersion discovery", "the server is currently unable to handle the request"},
			}, {
				Has: []string{"could not get list of group versions for APIService"}, Subject: []Capture{{After: `spec for "`, Until: `"`}},
			}},
			Calm: retryCalm, Apart: BySubject, Warning: []Bar{{Count: runOfFailures, Lasting: podStart / 2}}, Shows: Tunnel | API, UsualAt: anyOccasion, WarmUp: podStart,
			Title:   "{program} found the aggregated API[ {subject}] unavailable {times}",
			Meaning: "A component could not learn the resources of an APIService. Namespaces cannot be deleted meanwhile.",
			Advice:  "Find it with kubectl get apiservices. Bring its pods back, or delete it if its add-on was removed.",
			Sample:  "problems/aggregated_api_failure-discovery.log",
		},
		{
			Kind: APIServerUnreachable, Reason: "loopback_expired",
			Signs: []Sign{{Has: []string{"https://[::1]:", "certificate has expired", " is after "}, When: func(e *model.Event) bool { return e.Server.Program() == model.APIServer }}},
			Calm:  retryCalm, Warning: always, Critical: persisting, Breaks: API,
			Title:   "the API server cannot call itself: its loopback certificate has expired",
			Meaning: "The API server makes a certificate for its own calls when it starts, and never renews it. In most releases it lasts a year.",
			Advice:  "Restart kube-apiserver. No file needs to change.",
			Sample:  "problems/apiserver_unreachable-loopback_expired.log",
		},
	},
	forEachCertificateFault(faultsOfServer, Problem{
		Kind: APIServerUnreachable, IsSeenFromNodes: true,
		Signs: []Sign{callOf(isOfAClient), callOf(isOfAnInformer), {Has: []string{"/cacerts"}, Subject: calledHost}},
		Calm:  retryCalm, Warning: append([]Bar{{IsOngoing: true}}, aRun...), Critical: persisting, Breaks: API, UsualAt: model.APIServerStarts,
		Title:   "components cannot connect to the API server[ at {subject}]: its serving certificate {fault}",
		Meaning: "A component does not accept the API server, whose serving certificate {fault}.",
		Advice:  "Look at the certificate in the API server's --tls-cert-file.",
	}),
	[]*Problem{
		unreachableAPI(isOfAClient, Problem{
			Title:   "{program} could not reach the API server[ at {subject}] {times}[: {error type}]",
			Meaning: "A component got no connection to the API server. The server is down, or the way to it is.",
			Sample:  "problems/apiserver_unreachable.log",
		}),
		unreachableAPI(isOfAnInformer, Problem{
			Reason:  "informer",
			Title:   "a client could not reach the API server[ at {subject}] {times}[: {error type}]",
			Meaning: "Lists got no connection to the API server, and the log does not show which component made them.",
			Sample:  "problems/apiserver_unreachable-informer.log",
		}),
		{
			Kind: APIServerUnreachable, Reason: "no_answer", IsSeenFromNodes: true,
			Signs: []Sign{callOf(
				func(e *model.Event) bool { return isNoEvent(e) && isOfAClient(e) },
				"Client.Timeout exceeded", "context deadline exceeded", "use of closed network connection")},
			Calm: retryCalm, Warning: append([]Bar{{Count: runOfFailures, Lasting: 2 * halfADeadline, IsOngoing: true}}, persisting...),
			Shows: API, UsualAt: atBoot | anyOccasion, WarmUp: bootTime,
			Title:   "{program} got no answer from the API server[ at {subject}] {times}",
			Meaning: "A component had a connection, and its requests timed out. The server or its storage is stuck, or a balancer has kept a dead connection.",
			Advice:  "Read the logs of the API server and its storage for that time. If other clients are served, restart this one.",
			Sample:  "problems/apiserver_unreachable-no_answer.log",
		},
		{
			Kind: ServerErrors, Reason: "informer", IsSeenFromNodes: true,
			Signs: []Sign{{
				Has: []string{"ailed to list *v1."}, When: listsBuiltIn,
				Any: []string{"in the time allotted", "currently unable to handle the request", "an error on the server (", "apiserver not ready", "Internal error occurred"},
			}},
			Calm: retryCalm, Warning: unending, Shows: Objects | API, UsualAt: atBoot | anyOccasion, WarmUp: bootTime,
			Title:   "the API server, or a proxy before it, failed {count list} of a component",
			Meaning: "A component could not fill its caches: the answers were timeouts or errors of the server.",
			Advice:  "Read the logs of the API server and its storage for that time.",
			Sample:  "problems/server_errors-informer.log",
		},
		{
			Kind: OtherTrouble, Reason: "version_ahead", IsSeenFromNodes: true,
			Signs: []Sign{{Has: []string{"ailed to list *", "Too large resource version"}, When: isNoEvent}},
			// It is usual for a moment, when a client moves to a server whose cache is behind.
			Calm: retryCalm, Warning: []Bar{{Count: 10, Lasting: bootTime}}, Shows: Calls, UsualAt: anyOccasion,
			Title:   "a component asked {times} for a newer resource version than the API server has",
			Meaning: "The component has seen a later state than storage holds, as after a restore. Or the server's cache is stuck.",
			Advice:  "Restart the API servers, and then the components that log this.",
			Sample:  "problems/other_trouble-version_ahead.log",
		},
	},
)
