package problem

// minikubeExits returns the signs of the line with which minikube ends a command that failed, with or without emoji.
func minikubeExits(texts ...string) []Sign {
	return []Sign{{Begins: "❌  Exiting due to ", Any: texts}, {Begins: "X Exiting due to ", Any: texts}}
}

// MinikubeWithoutAPI is the one row for which minikube's own log is evidence.
var MinikubeWithoutAPI = &Problem{
	Kind: StartFailure, Reason: "minikube_cluster", IsSeenFromNodes: true,
	Signs: minikubeExits("K8S_APISERVER_MISSING", "K8S_UNHEALTHY_CONTROL_PLANE", "K8S_KUBELET_NOT_RUNNING", "K8S_INSTALL_FAILED", "kubeadm init"),
	Calm:  retryCalm, Critical: always, Shows: API,
	Title:   "{program} gave up on starting the control plane: {error}",
	Meaning: "The last minikube start ended because kubeadm failed, or no API server came up.",
	Advice:  "Read the lines before that one, and the kubelet's log. minikube delete removes what an earlier cluster left.",
	Sample:  "problems/start_failure-minikube_cluster.log",
}

var ofMinikube = []*Problem{MinikubeWithoutAPI, {
	Kind: StartFailure, Reason: "minikube", Signs: minikubeExits(), Calm: retryCalm,
	Title:   "{program} failed: {error}",
	Meaning: "The last minikube start ended on an error of its driver, its runtime or its files. A control plane may run all the same.",
	Advice:  "Correct what the line names, and start it again.",
	Sample:  "problems/start_failure-minikube.log",
}}
