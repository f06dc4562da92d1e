package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

const (
	minute, hour = 60_000, 3_600_000
	lastStart    = "==> Last Start <==\n"
	ofAPIServer  = "==> kube-apiserver [0a0a0a0a0a0a] <==\n"
	ofEtcd       = "==> etcd [0b0b0b0b0b0b] <==\n"
	refusedNow   = "==> describe nodes <==\nstderr:\nThe connection to the server localhost:8443 was refused - did you specify the right host or port?\n"
	refusedList  = `failed to list *v1.Node: Get "https://192.0.2.1:8443/api/v1/nodes": dial tcp 192.0.2.1:8443: connect: connection refused`
)

// worstOf returns the severity of the gravest finding about the cluster, and the verdict.
func worstOf(t *testing.T, log string) string {
	t.Helper()
	r := reportOn(t, logtest.Write(t, t.TempDir(), "logs.txt", []byte(log)))
	for _, f := range r.grave() {
		if f.Kind != "partial_input" {
			return f.Severity + ": " + r.Verdict
		}
	}
	return "none: " + r.Verdict
}

func repeated(times, gapMS int, line func(atMS int) string) string {
	var log strings.Builder
	for n := range times {
		log.WriteString(line(n * gapMS))
	}
	return log.String()
}

func compactedAt(atMS, revision int) string {
	return etcdLine(atMS, "info", "mvcc/kvstore_compaction.go:69", fmt.Sprintf(`"msg":"finished scheduled compaction","compact-revision":%d,"took":"2ms"`, revision))
}

func TestMinikubeLogsShowThePresent(t *testing.T) {
	serves := ofAPIServer + klogLine("I", 0, "Version: v1.31.0") + klogLine("I", 2000, "Serving securely on [::]:8443")
	waits := lastStart + repeated(5, 3000, func(at int) string { return klogLine("W", at, "failed describe nodes: command: kubectl") })
	gaveUp := lastStart + klogLine("W", 0, "X Exiting due to K8S_APISERVER_MISSING: apiserver process never appeared")
	for _, c := range []struct{ name, log, want string }{
		{"a server that went without a word", refusedNow + serves, `^critical: The API server was down .* still going on`},
		{"one that was told to stop", refusedNow + serves + klogLine("I", hour, "Shutting down kubernetes service endpoint reconciler"), `^warning: .*stopped by a signal`},
		{
			"one that cannot start", refusedNow + ofAPIServer + klogLine("I", 0, "Version: v1.31.0") + klogLine("E", 10, `"command failed" err="unknown flag: --x"`),
			`^critical: kube-apiserver could not start`,
		},
		{"a start that failed before", refusedNow + lastStart + klogLine("W", 0, "X Exiting due to RUNTIME_ENABLE: no docker"), `^critical: .*RUNTIME_ENABLE`},
		{"the same words in another place", serves + "==> Docker <==\n" + strings.SplitN(refusedNow, "\n", 2)[1], `^none`},
		{"a wait that does not end", waits, `^critical: minikube could not reach the API server`},
		{"one that ends", waits + klogLine("I", 20_000, "control plane version: v1.31.0"), `^none`},
		{"one of which the server's log knows more", waits + serves, `^none`},
		{"minikube gave up", gaveUp, `^critical: minikube gave up`},
		{"and the server runs", gaveUp + serves, `^warning: minikube gave up`},
		{
			"a laptop that is hours ahead", lastStart + klogLine("I", 5*hour, "Done") + "==> kubelet <==\n" + repeated(6, 1000, func(at int) string { return klogLine("E", at, refusedList) }),
			`^warning: kubelet could not reach .* still going on`,
		},
	} {
		assert.Regexp(t, c.want, worstOf(t, c.log), c.name)
	}
}

func TestADumpWithoutAControlPlaneIsAnswered(t *testing.T) {
	dump := "==== START logs for container coredns of pod kube-system/coredns-1 ====\n[INFO] plugin/reload: Running configuration\n"
	assert.Regexp(t, `^none: Cannot tell whether the control plane was well`, worstOf(t, dump))
}

func TestAScriptMayPrintBeforeItsProgramDoes(t *testing.T) {
	title, script := "==== START logs for container etcd of pod openshift-etcd/etcd-cp-a ====\n", strings.Repeat("ETCD_NAME=cp-a\n", 20)
	assert.Regexp(t, `^none: Found nothing wrong`, worstOf(t, title+script+compactedAt(0, 1)))
	assert.Regexp(t, `^none: Cannot tell`, worstOf(t, title+compactedAt(0, 1)+script))
}

func TestAMemberIsAwayWhileItsPodIsReplaced(t *testing.T) {
	away := func(lengthMS int) string {
		const peer = `peer-id":"9689447ab57a6835","error":"dial tcp 192.0.2.3:2380: connect: connection refused"`
		return "==== START logs for container etcd of pod openshift-etcd/etcd-cp-a ====\n" +
			etcdLine(0, "warn", "rafthttp/peer_status.go:66", `"msg":"peer became inactive (message send to peer failed)","`+peer) +
			repeated(lengthMS/5000, 5000, func(at int) string {
				return etcdLine(at+1, "warn", "rafthttp/probing_status.go:68", `"msg":"prober detected unhealthy status","remote-`+peer)
			}) +
			etcdLine(lengthMS, "info", "rafthttp/peer_status.go:53", `"msg":"peer became active","peer-id":"9689447ab57a6835"`) + compactedAt(lengthMS+4*minute, 1)
	}
	rollout := "==== START logs for container installer of pod openshift-etcd/installer-4-cp-c ====\n" +
		klogLine("I", -300, `Writing static pod manifest "/etc/kubernetes/manifests/etcd-pod.yaml" ...`)
	assert.Regexp(t, `^warning: .* was down`, worstOf(t, away(minute)))
	assert.Regexp(t, `^none`, worstOf(t, rollout+away(minute)))
	assert.Regexp(t, `^warning: .* was down`, worstOf(t, rollout+away(10*minute)))
}

func TestAHostThatSleepsInARequest(t *testing.T) {
	began, ended := logtest.At(0).Format(time.RFC3339Nano), logtest.At(hour).Format(time.RFC3339Nano)
	r := reportOn(t, saved(t, etcdLine(hour, "warn", "v3rpc/interceptor.go:202", `"msg":"request stats","start time":"`+began+`","time spent":"3s"`)+
		etcdLine(hour, "info", "traceutil/trace.go:172", `"msg":"trace[7] range","duration":"3s","start":"`+began+`","end":"`+ended+`"`)))
	assert.Empty(t, r.grave())
	assert.Contains(t, r.Findings[0].Title, "The host was asleep")
}

func TestOldEtcdShowsASleepToo(t *testing.T) {
	compacted := func(atMS, revision int) string {
		return fmt.Sprintf("%s I | mvcc: finished scheduled compaction at %d (took 1ms)\n", logtest.At(atMS).Format("2006-01-02 15:04:05.000000"), revision)
	}
	r := reportOn(t, saved(t, compacted(0, 1000)+compacted(5*minute, 1400)+compacted(8*hour, 1800)))
	assert.Contains(t, r.Findings[0].Title, "The host was asleep")
}

func TestAStartAfterEtcdFellSilentIsABoot(t *testing.T) {
	twoLives := ofAPIServer + klogLine("I", 0, "Version: v1.31.0") + klogLine("I", 9*hour, "Version: v1.31.0")
	assert.Regexp(t, `^none`, worstOf(t, twoLives+ofEtcd+compactedAt(5*minute, 1000)))
	assert.Regexp(t, `^warning: kube-apiserver restarted`, worstOf(t, twoLives+ofEtcd+compactedAt(9*hour-minute, 1000)))
}

func TestAnAPIServerMayStartBeforeEtcd(t *testing.T) {
	refused := repeated(8, 2000, func(at int) string {
		return klogLine("W", 1000+at, `grpc: addrConn.createTransport failed to connect to {127.0.0.1:2379 <nil> 0 <nil>}. Err: dial tcp 127.0.0.1:2379: connect: connection refused`)
	})
	start := klogLine("I", 0, "Version: v1.23.3")
	running := klogLine("I", -35_000, "Version: v1.23.3") + klogLine("I", -34_000, "Serving securely on [::]:8443")
	again := klogLine("I", 38_000, "Version: v1.23.3") + klogLine("I", 40_000, "Serving securely on [::]:8443")
	etcd := ofEtcd + etcdLine(22_000, "info", "embed/etcd.go:311", `"msg":"starting an etcd server"`) + etcdLine(23_000, "info", "embed/serve.go:103", `"msg":"ready to serve client requests"`)
	assert.Regexp(t, `^none`, worstOf(t, ofAPIServer+start+refused+klogLine("E", 21_000, `"command failed" err="context deadline exceeded"`)+again+etcd))
	assert.Regexp(t, `^critical: etcd .* was down`, worstOf(t, ofAPIServer+running+refused+etcd), "it had served")
	assert.Regexp(t, `^critical: etcd .* was down`, worstOf(t, ofAPIServer+start+refused), "etcd never comes")
}

func TestHowMuchTroubleIsAWarning(t *testing.T) {
	every := func(times, gapMS int, severity, text string) string {
		return repeated(times, gapMS, func(at int) string { return klogLine(severity, at, text) })
	}
	const (
		timeout  = `"Timeout or abort while handling" method="GET" URI="/api/v1/pods"`
		expired  = `"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid: current time A is after B"`
		notReady = "poststarthook/rbac/bootstrap-roles check failed: readyz"
		gaveUp   = "error building controller context: failed to wait for apiserver being healthy: no"
	)
	later := klogLine("I", hour, "all is well")
	k3s := func(second int, level, text string) string {
		return fmt.Sprintf("time=%q level=%s msg=%q\n", logtest.At(1000*second).Format(time.RFC3339), level, text)
	}
	campaigns := func(seconds int) string {
		raft := func(at int, text string) string {
			return etcdLine(at, "info", "etcdserver/zap_raft.go:77", `"msg":"`+text+`"`)
		}
		return raft(0, "newRaft 3a57 [peers: [], term: 0, commit: 0]") + repeated(seconds, 1000, func(at int) string { return raft(at+1, "3a57 is starting a new election at term 1") })
	}
	kubeletStarts := func(at int) string {
		return klogLine("I", at, `"Kubelet version" kubeletVersion="v1.31.0"`) + klogLine("I", at+50, `"Started kubelet"`)
	}
	kubeletFails := func(at int) string {
		return kubeletStarts(at) + klogLine("E", at+100, `"Failed to start ContainerManager" err="no cgroup"`)
	}
	stalls := func(times, lengthMS int) string {
		return repeated(times, lengthMS+2000, func(at int) string {
			return repeated(3, 1, func(n int) string {
				return logtest.LeaseRead(at+n+1, time.Duration(at+n)*time.Millisecond, time.Duration(lengthMS)*time.Millisecond, "lease", "elector") + "\n"
			})
		})
	}
	const starting = "Starting k3s v1.31.9+k3s1 (5e0c77b1)"
	secondTry := k3s(0, "info", starting) + k3s(1, "fatal", "preparing server: no") + k3s(6, "info", starting)
	for _, c := range []struct{ name, log, want string }{
		{"stray timeouts", every(3, 25_000, "E", timeout), `^none`},
		{"a run of them", every(3, 2000, "E", timeout), `^warning`},
		{"handlers that hung", every(3, 1, "E", `"Post-timeout activity" timeElapsed="1m2s" method="GET" path="/api"`), `^warning: .* hung`},
		{"handlers whose client left", every(3, 1, "E", `"Post-timeout activity" timeElapsed="2ms" method="GET" path="/api"`), `^none`},
		{"a certificate does not get younger", every(3, 1000, "E", expired) + later, `^warning: .*has expired`},
		{"not ready for a while", every(20, 1000, "I", notReady) + later, `^none`},
		{"never ready", every(40, 10_000, "I", notReady), `^critical: The API server was not ready`},
		{"a race at a boot", "==> kube-controller-manager [0c] <==\n" + klogLine("F", 0, gaveUp) + later, `^none`},
		{"the logs end in the next try", secondTry, `^critical: k3s could not start.* still down`},
		{"which works", secondTry + k3s(9, "info", "k3s is up and running"), `^warning: .* It was over`},
		{"RKE2 waits for a pod", repeated(20, 20, func(at int) string {
			return k3s(at, "info", "Pod for etcd not synced (pod sandbox not found), retrying")
		}), `^critical: rke2 was waiting`},
		{"k3s has lost its lease", k3s(0, "fatal", "leaderelection lost for k3s"), `^critical: .*lost the leader election`},
		{"k3s never gets ready", repeated(20, 20, func(at int) string { return k3s(at, "error", "runtime core not ready") }), `^critical: k3s was waiting`},
		{"a new cluster's first member waits", campaigns(100), `^none`},
		{"and its peers never come", campaigns(300), `^critical: .*no leader`},
		{"old etcd applies slowly", "2017-03-10 10:00:03.000001 W | etcdserver: apply entries took too long [3.2s for 1 entries]\n", `^warning: .*3.2 s`},
		{"a kubelet that fails right after it has started", "==> kubelet <==\n" + repeated(5, 2000, kubeletFails) + kubeletStarts(10_000), `^warning: kubelet could not start`},
		{"one that waits for kubeadm", "==> kubelet <==\n" + every(5, 2000, "F", "failed to load kubelet config file: no such file or directory") + kubeletStarts(10_000), `^none`},
		{"many short stalls", stalls(4, 1400), `^warning: Storage stalled`},
		{"fewer that are long", stalls(2, 3000), `^critical: Storage stalled`},
		{"dqlite has no room", k3s(0, "error", "terminating due to failed available disk storage check"), `^critical: .*disk is full`},
		{
			"k0s stamps whole seconds",
			fmt.Sprintf("time=%[1]q level=info msg=%[2]q component=kube-scheduler stream=stderr\ntime=%[1]q level=info msg=%[3]q component=kube-scheduler stream=stderr\n",
				logtest.At(0).Format(time.DateTime), strings.TrimSpace(klogLine("I", 100, "Generated self-signed cert in-memory")), "failed to create listener: bind: address already in use"),
			`^critical: kube-scheduler could not start`,
		},
	} {
		assert.Regexp(t, c.want, worstOf(t, c.log), c.name)
	}
}

func TestATimeoutIsToldOnce(t *testing.T) {
	log := repeated(9, 2000, func(at int) string {
		return klogLine("E", at, `"Timeout or abort while handling" method="GET" URI="/api/v1/pods"`) +
			klogLine("E", at+1, "apiserver received an error that is not an metav1.Status: http: Handler timeout")
	})
	assert.Len(t, reportOn(t, saved(t, log)).grave(), 1)
}

func TestTheVerdictNamesASecondFault(t *testing.T) {
	log := ofEtcd + etcdLine(0, "warn", "wal/wal.go:805", `"msg":"slow fdatasync","took":"1.5s"`) + compactedAt(3*hour, 1) + ofAPIServer +
		repeated(9, 10_000, func(at int) string { return klogLine("E", hour+at, "oidc authenticator: initializing plugin: no") })
	assert.Regexp(t, `^warning: etcd's disk .* Apart from that, the API server cannot use its OIDC issuer`, worstOf(t, log))
}

func TestAWorkloadsErrorLeavesNoDoubtInTheVerdict(t *testing.T) {
	log := ofEtcd + compactedAt(0, 1) + "==> kubelet <==\n" + klogLine("E", 0, `"Error syncing pod, skipping" err="ImagePullBackOff" pod="shop/cart"`)
	assert.NotContains(t, worstOf(t, log), "no rule")
	assert.Contains(t, worstOf(t, log+klogLine("E", 1, "something new")), "no rule for 1 error")
}
