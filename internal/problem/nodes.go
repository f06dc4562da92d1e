package problem

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file has what the programs that run a control plane say of it: the kubelet, k3s and RKE2.

func probeOfControlPlane(types ...string) []Sign {
	isOurs := func(e *model.Event) bool {
		return slices.Contains([]string{model.APIServer, model.Etcd, model.ControllerManager, model.Scheduler}, e.Fields.Text("containerName")) &&
			slices.Contains(types, e.Fields.Text("probeType")) && isOfSystemPod(e)
	}
	return []Sign{{Begins: "Probe failed", When: isOurs, Subject: []Capture{{Field: "containerName"}}}}
}

// isOfSystemPod leaves out a user's own etcd, or the API server of a cluster inside the cluster.
func isOfSystemPod(e *model.Event) bool {
	if pod := e.Fields.Text("pod"); pod != "" {
		return strings.Contains(pod, "kube-system") || strings.Contains(pod, "openshift-")
	}
	// Older releases print NAME_NAMESPACE(UID) in the message.
	return !strings.Contains(e.Summary, "pod=") || strings.Contains(e.Summary, "_kube-system(") || strings.Contains(e.Summary, "_openshift-")
}

var ofControlPlane = []string{`for "kube-apiserver" with`, `for "etcd" with`, `for "kube-controller-manager" with`, `for "kube-scheduler" with`}

const crashLoopAdvice = "Read the log of its last run: crictl ps -a, then crictl logs."

// backOff returns the sign of a container of the control plane that the kubelet waits to start again.
func backOff(texts ...string) Sign {
	return Sign{
		Has: append(texts, "with CrashLoopBackOff"), Any: ofControlPlane, When: isOfSystemPod,
		Subject: []Capture{{After: `"StartContainer" for "`, Until: `"`}},
	}
}

var ofKubelet = []*Problem{
	{
		Kind: OtherTrouble, Reason: "long_crash_loop", IsSeenFromNodes: true,
		// The wait doubles from 10 s with each end, so one line shows a long history.
		Signs: []Sign{backOff("ack-off 2m40s"), backOff("ack-off 5m0s")},
		Calm:  backOffCalm, Apart: BySubject, Warning: always, Critical: []Bar{{IsOngoing: true}, {Lasting: 3 * time.Minute}},
		Title:   "the kubelet found {subject} in a crash loop, and waits minutes before each restart",
		Meaning: "A container of the control plane has ended at least five times in a row.",
		Advice:  crashLoopAdvice,
		Sample:  "problems/other_trouble-long_crash_loop.log",
	},
	{
		Kind: OtherTrouble, Reason: "crash_loop", IsSeenFromNodes: true, Signs: []Sign{backOff()},
		Calm: backOffCalm, Apart: BySubject, UsualAt: atBoot, WarmUp: bootTime,
		Warning: []Bar{{Count: runOfFailures, Lasting: 25 * time.Second}, {Count: 2, IsOngoing: true}}, Critical: []Bar{{Lasting: 3 * time.Minute}},
		Title:   "the kubelet found {subject} in a crash loop",
		Meaning: "A container of the control plane keeps ending, and the kubelet waits longer before each start.",
		Advice:  crashLoopAdvice,
		Sample:  "problems/other_trouble-crash_loop.log",
	},
	{
		Kind: StartFailure, Reason: "no_container", IsSeenFromNodes: true,
		Signs: []Sign{
			{Has: []string{`failed to "StartContainer" `}, Any: ofControlPlane, When: isOfSystemPod},
			{Has: []string{`failed to "CreatePodSandbox" for "kube-apiserver-`, "_kube-system("}},
			{Has: []string{`failed to "CreatePodSandbox" for "etcd-`, "_kube-system("}},
		},
		// The runtime fails for a moment when it restarts itself.
		Calm: backOffCalm, Warning: persisting, Critical: []Bar{{Lasting: 3 * time.Minute, IsOngoing: true}}, Breaks: API, UsualAt: atBoot | anyOccasion,
		Title:   "the kubelet could not start a pod of the control plane {times}: {error}",
		Meaning: "The container runtime could not pull an image, or could not make the pod or its container. The program never ran, so it has no log.",
		Advice:  "Correct what the error names. Try the image with crictl pull, and read the runtime's log.",
		Sample:  "problems/start_failure-no_container.log",
	},
	{
		Kind: OtherTrouble, Reason: "probe_failed", IsSeenFromNodes: true,
		Signs: probeOfControlPlane("Liveness"),
		Calm:  30 * time.Second, Apart: BySubject, Warning: aRun, Shows: Calls | API, UsualAt: atBoot | anyOccasion, WarmUp: bootTime,
		Title:   "{subject} failed the kubelet's liveness probe {times}",
		Meaning: "A container of the control plane did not answer, or said that it is not healthy. If that goes on, the kubelet restarts it.",
		Advice:  "Read that container's log, and that of storage, for that time.",
		Sample:  "problems/other_trouble-probe_failed.log",
	},
	{
		Kind: OtherTrouble, Reason: "pod_not_ready", IsSeenFromNodes: true, Signs: probeOfControlPlane("Readiness", "Startup"),
		// An API server that drains its connections is not ready for a minute or two, on purpose.
		Calm: 30 * time.Second, Apart: BySubject, Warning: []Bar{{Count: 10, Lasting: 5 * time.Minute}, unending[0]},
		Shows: Calls | API, UsualAt: atBoot | anyOccasion, WarmUp: bootTime,
		Title:   "{subject} was not ready, and failed the kubelet's probe {times}",
		Meaning: "A container of the control plane runs, but does not answer its probe of readiness, or says that it is not ready.",
		Advice:  "Ask it why with kubectl get --raw '/readyz?verbose', and read its log and that of storage.",
		Sample:  "problems/other_trouble-pod_not_ready.log",
	},
	{
		Kind: AuthenticationFailure, Reason: "node_certificate_expired", IsSeenFromNodes: true,
		Signs: []Sign{{Has: []string{"existing bootstrap client certificate", " is expired"}}},
		// A kubelet that has a bootstrap token gets a new one, and says this once.
		Calm: retryCalm, Apart: ByServer, Warning: []Bar{{Count: 2}, {IsOngoing: true}}, Breaks: OwnProcess,
		Title:   "the kubelet cannot start: its client certificate has expired",
		Meaning: "The certificate in the kubelet's kubeconfig ran out before it was renewed. No pod runs on that node, and neither a static one.",
		Advice:  "Make a new kubeconfig for it (kubeadm kubeconfig user), or join the node again. Check the other certificates with kubeadm certs check-expiration.",
		Sample:  "problems/authentication_failure-node_certificate_expired.log",
	},
	{
		Kind: StartFailure, Reason: "bad_manifest", IsSeenFromNodes: true,
		Signs: []Sign{{
			Has: []string{" process manifest file"}, Subject: []Capture{{After: "/manifests/", Until: ".yaml"}},
			Any: []string{"/kube-apiserver.yaml: ", "/etcd.yaml: ", "/kube-controller-manager.yaml: ", "/kube-scheduler.yaml: "},
		}},
		// The kubelet reads the folder every 20 s, and may meet a file that is half written.
		Calm: retryCalm, Apart: BySubject, Warning: []Bar{{Count: 2}}, Critical: persisting, Breaks: API,
		Title:   "the kubelet cannot read the manifest[ of {subject}], so that pod does not run",
		Meaning: "The file of a static pod is not a valid pod, most often after an edit.",
		Advice:  "Correct the line that the error names. Keep copies of manifests outside that folder.",
		Sample:  "problems/start_failure-bad_manifest.log",
	},
}

// k3s and RKE2 log these at the level info, every few seconds, for as long as they wait.
const (
	waitsForDatastore = "Failed to test data store connection: "
	waitsForEtcd      = "Failed to test etcd connection: "
	waitsForServer    = "Waiting to retrieve agent configuration; "
)

var ofSupervisor = []*Problem{
	{
		Kind: EtcdFailure, Reason: "not_a_member",
		Signs: []Sign{{Begins: waitsForDatastore, Has: []string{"not a member of the etcd cluster"}}, {Begins: waitsForEtcd, Has: []string{"not a member of the etcd cluster"}}},
		Calm:  retryCalm, Apart: ByServer, Warning: always, Critical: aRun, Breaks: storage,
		Title:   "{program} cannot start: etcd has no member with this host's name and address",
		Meaning: "The host's address or name has changed since it joined etcd. The line shows the old one and the new one.",
		Advice:  "Give the host its old address back. Else delete the node and join it again or, if it is the only server, start it once with --cluster-reset.",
		Sample:  "problems/etcd_failure-not_a_member.log",
	},
	{
		Kind: AuthenticationFailure, Reason: "node_password", IsSeenFromNodes: true,
		Signs: []Sign{{Begins: waitsForServer, Has: []string{"Node password rejected"}}},
		Calm:  retryCalm, Apart: ByServer, Warning: always,
		Title:   "the node of {program} cannot join: the server refuses its node password",
		Meaning: "The cluster knows a node of that name with another password, as after a new installation of the host.",
		Advice:  "Give each host its own name. If the old node is gone, delete it and the Secret NODE.node-password.k3s (or .rke2) in kube-system.",
		Sample:  "problems/authentication_failure-node_password.log",
	},
	{
		Kind: AuthenticationFailure, Reason: "join_token", IsSeenFromNodes: true,
		Signs: []Sign{{Begins: waitsForServer, Any: []string{"not authorized", "401 Unauthorized"}}},
		Calm:  retryCalm, Apart: ByServer, Warning: aRun, UsualAt: atBoot,
		Title:   "the node of {program} cannot join: the server refuses its token",
		Meaning: "An agent of k3s or RKE2 has another token than its server.",
		Advice:  "Give it the token in server/token of the server's data directory, and check that it is pointed at the right cluster.",
		Sample:  "problems/authentication_failure-join_token.log",
	},
	{
		Kind: StartFailure, Reason: "never_ready", IsSeenFromNodes: true,
		Signs: []Sign{
			{Begins: waitsForDatastore},
			{Begins: waitsForEtcd},
			{Begins: waitsForServer},
			{Begins: "Waiting to retrieve kube-proxy configuration; "},
			{Begins: "Waiting to retrieve etcd cluster member list: "},
			{Begins: "Waiting for other members to finish joining etcd cluster: "},
			{Begins: "Waiting for etcd server to become available"},
			{Begins: "Waiting for API server to become available"},
			{Begins: "Waiting for control-plane node ", Has: []string{" startup: "}},
			{Begins: "Waiting for master node ", Has: []string{" startup: "}},
			{Begins: "runtime core not ready"},
			{Begins: "Sending HTTP", Any: []string{": runtime core not ready", ": apiserver not ready", ": starting"}},
			{Begins: "Waiting for cri connection: "},
			{Begins: "Pod for etcd not synced "},
			{Begins: "Pod for kube-apiserver not synced "},
		},
		Calm: retryCalm, Apart: ByServer, Shows: Datastore | Calls | API, UsualAt: atBoot,
		Warning:  []Bar{{Count: runOfFailures, Lasting: 25 * time.Second, IsOngoing: true}, {Lasting: 10 * time.Minute}},
		Critical: []Bar{{Lasting: 5 * time.Minute, IsOngoing: true, IsVital: true}},
		Title:    "{program} was waiting to finish its start: {error}",
		Meaning:  "k3s or RKE2 waits for etcd, for the API server or for another server. A first start, which pulls images, does so for minutes.",
		Advice:   "Read the log of what it waits for. RKE2 has those in /var/log/pods, and the kubelet's in agent/logs of its data directory.",
		Sample:   "problems/start_failure-never_ready.log",
	},
	{
		Kind: APIServerUnreachable, Reason: "from_agent", IsSeenFromNodes: true,
		Signs: []Sign{
			{Begins: "failed to get CA certs: ", Subject: dialedAddress},
			{Begins: "Failed to validate connection to cluster at ", Subject: []Capture{{After: "://", Until: ": "}}},
			{Begins: "Failed to connect to proxy", Subject: dialedAddress},
		},
		Calm: retryCalm, Apart: ByServer, Shows: API, UsualAt: atBoot | anyOccasion, WarmUp: bootTime,
		// An agent that boots together with its server waits for it, and its own log does not show that start.
		Warning: []Bar{unending[0], {Count: runOfFailures, Lasting: bootTime}},
		Title:   "{program} could not reach a server of its cluster[ at {subject}] {times}",
		Meaning: "A node of k3s or RKE2 connects to every server, and got no answer from one. 127.0.0.1:6444 is its own balancer for them.",
		Advice:  "Check that the server runs, and the firewall on port 6443, and for RKE2 on 9345. Delete the node of a server that is gone.",
		Sample:  "problems/apiserver_unreachable-from_agent.log",
	},
	{
		Kind: OtherTrouble, Reason: "snapshot_failed", Signs: []Sign{{Begins: "Failed to take scheduled snapshot"}},
		Calm: retryCalm, Warning: always, Shows: Datastore, UsualAt: startOrStop,
		Title:   "{program} could not back up etcd[ {repeats}]: {error}",
		Meaning: "A scheduled snapshot failed. The cluster works, but its latest backup gets older.",
		Advice:  "Check the room in the folder for snapshots, and the settings for S3.",
		Sample:  "problems/other_trouble-snapshot_failed.log",
	},
}
