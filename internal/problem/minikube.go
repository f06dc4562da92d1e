package problem

import "github.com/klogtrace/klogtrace/internal/model"

// minikubeExits returns the signs of the line with which minikube ends a command that failed, with or without emoji.
func minikubeExits(texts ...string) []Sign {
	return []Sign{{Begins: "❌  Exiting due to ", Any: texts}, {Begins: "X Exiting due to ", Any: texts}}
}

func isOfMinikube(e *model.Event) bool { return e.Server.Program() == model.Minikube }

func isOfKubectl(e *model.Event) bool { return e.Server.Program() == model.Kubectl }

// MinikubeWaits begins the line of a minikube start that has waited for the API server, and still gets no answer.
const MinikubeWaits = "failed describe nodes: "

var ofMinikube = []*Problem{
	{
		Kind: StartFailure, Reason: "minikube_cluster", IsFromTool: true,
		Signs: minikubeExits(
			"K8S_APISERVER_MISSING", "K8S_UNHEALTHY_CONTROL_PLANE", "K8S_KUBELET_NOT_RUNNING", "K8S_INSTALL_FAILED", "kubeadm init",
			"apiserver healthz never reported healthy", "apiserver process never appeared"),
		Calm: retryCalm, Warning: always, Critical: []Bar{{IsDown: true}},
		Title:   "{program} gave up on starting the control plane: {error}",
		Meaning: "The last minikube start ended because kubeadm failed, or no API server came up.",
		Advice:  "Read the lines before that one, and the kubelet's log. minikube delete removes what an earlier cluster left.",
		Sample:  "problems/start_failure-minikube_cluster.log",
	},
	{
		Kind: StartFailure, Reason: "minikube", Signs: minikubeExits(), Calm: retryCalm,
		Title:   "{program} failed: {error}",
		Meaning: "The last minikube start ended on an error of its driver, its runtime or its files. A control plane may run all the same.",
		Advice:  "Correct what the line names, and start it again.",
		Sample:  "problems/start_failure-minikube.log",
	},
	{
		Kind: APIServerUnreachable, Reason: "minikube_waits", IsFromTool: true,
		Signs: []Sign{{Begins: MinikubeWaits, When: isOfMinikube}},
		Calm:  retryCalm, Critical: []Bar{{Count: runOfFailures, IsDown: true}}, Shows: API,
		Title:   "{program} could not reach the API server[ {repeats}]: it had not come up after a minute",
		Meaning: "minikube start looks for problems once it has waited a minute for the API server. Its kubectl failed then.",
		Advice:  "Save the logs again while the node runs, so that they hold those of the API server and the kubelet.",
		Sample:  "problems/apiserver_unreachable-minikube_waits.log",
	},
	{
		Kind: APIServerUnreachable, Reason: "down_at_end", IsFromTool: true, IsAtEnd: true,
		Signs: []Sign{{When: isOfKubectl, Has: []string{"The connection to the server ", " was refused"}}},
		Calm:  retryCalm, Warning: always, Critical: []Bar{{IsUnplanned: true}}, Shows: API,
		Title:   "the API server was down, and refused the connection of the kubectl that minikube logs runs",
		Meaning: "minikube logs asks the API server for the nodes, from inside the node. Nothing listened on its port.",
		Advice:  "Read the end of the API server's log. If it has none, read the kubelet's, and the table under container status.",
		Sample:  "problems/apiserver_unreachable-down_at_end.log",
	},
	{
		Kind: APIServerUnreachable, Reason: "failing_at_end", IsFromTool: true, IsAtEnd: true,
		Signs: []Sign{{When: isOfKubectl, Any: []string{"Unable to connect to the server", "Error from server", "You must be logged in"}}},
		Calm:  retryCalm, Warning: always, Shows: API,
		Title:   "the API server failed the request of the kubectl that minikube logs runs: {error}",
		Meaning: "minikube logs asks the API server for the nodes, from inside the node, and got a timeout or an error.",
		Advice:  "Read the ends of the logs of the API server and etcd, and check the load and the memory of the host.",
		Sample:  "problems/apiserver_unreachable-failing_at_end.log",
	},
}
