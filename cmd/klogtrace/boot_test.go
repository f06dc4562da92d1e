package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestASupervisorMayTakeMinutesToStart(t *testing.T) {
	line := func(second int, rest string) string {
		return logtest.At(1000*second).Format(time.RFC3339) + " node rke2[7]: " + rest + "\n"
	}
	said := func(second int, text string) string {
		return line(second, fmt.Sprintf(`time=%q level=info msg=%q`, logtest.At(1000*second).Format(time.RFC3339), text))
	}
	var log strings.Builder
	log.WriteString(said(0, "Starting rke2 v1.30.4+rke2r1 (9517eea5)"))
	for second := 15; second < 600; second += 15 {
		if second < 90 {
			log.WriteString(line(second, `{"level":"warn","ts":"`+logtest.At(1000*second).Format(time.RFC3339)+`","logger":"etcd-client",`+
				`"caller":"v3@v3.5.13-k3s1/retry_interceptor.go:62","msg":"retrying of unary invoker failed","target":"etcd-endpoints://0xc0/127.0.0.1:2379",`+
				`"error":"rpc error: code = DeadlineExceeded desc = dial tcp 127.0.0.1:2379: connect: connection refused"}`))
		}
		log.WriteString(line(second, logtest.At(1000*second).Format("E0102 15:04:05.000000")+"       7 a.go:1] still pulling"))
	}
	assert.NotEmpty(t, reportOn(t, saved(t, log.String())).grave(), "a start that does not end")
	assert.Empty(t, reportOn(t, saved(t, log.String()+said(600, "rke2 is up and running"))).grave())
}

func TestWebhooksAreAwayForAWhileAfterABoot(t *testing.T) {
	dir, failures := t.TempDir(), ""
	for n := range 10 {
		failures += klogLine("W", 70_000+2000*n, `Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": `+
			`failed to call webhook: Post "https://a.b.svc:443/?timeout=10s": no endpoints available for service "a"`)
	}
	logtest.Write(t, dir, "kube-apiserver.log", []byte(klogLine("I", 20_000, "Version: v1.31.0")+klogLine("I", 22_000, "Serving securely on [::]:6443")+failures))
	assert.NotEmpty(t, reportOn(t, dir).grave(), "the API server alone takes no pod with it")
	logtest.Write(t, dir, "kubelet.log", []byte(klogLine("I", 0, `"Kubelet version" kubeletVersion="v1.31.0"`)))
	assert.Empty(t, reportOn(t, dir).grave())
}

func TestAStartExcusesNoLeaseThatIsLostLater(t *testing.T) {
	dir := t.TempDir()
	logtest.Write(t, dir, "kube-apiserver.log", []byte(klogLine("I", 0, "Version: v1.31.0")+klogLine("I", 2000, "Serving securely on [::]:6443")))
	for lostMS, isGrave := range map[int]bool{5000: false, 25_000: true} {
		logtest.Write(t, dir, "kube-scheduler.log", []byte(klogLine("E", lostMS, `"Leaderelection lost"`)+klogLine("I", lostMS+3000, `"Starting Kubernetes Scheduler" version="v1.31.0"`)))
		assert.Equal(t, isGrave, len(reportOn(t, dir).grave()) > 0, lostMS)
	}
}

func TestAHostThatWasOffIsNoCrash(t *testing.T) {
	const day = 24 * 3_600_000
	dir := t.TempDir()
	twoLives := func(start string) []byte { return []byte(klogLine("I", 0, start) + klogLine("I", 3*day, start)) }
	logtest.Write(t, dir, "kube-apiserver.log", twoLives("Version: v1.31.0"))
	assert.NotEmpty(t, reportOn(t, dir).grave(), "a healthy API server can be silent for days before it is killed")
	logtest.Write(t, dir, "kube-scheduler.log", twoLives(`"Starting Kubernetes Scheduler" version="v1.31.0"`))
	assert.Empty(t, reportOn(t, dir).grave())
}

func TestAProgramThatLogsAgainAfterDaysIsNotDown(t *testing.T) {
	log := klogLine("I", 0, `"Starting" version="v1.31.0"`) + klogLine("F", 1000, "error building controller context: boom")
	for n := range 20 {
		log += klogLine("E", 4*24*3_600_000+n, "sync failed")
	}
	r := reportOn(t, logtest.Write(t, t.TempDir(), "kube-controller-manager.log", []byte(log)))
	assert.Contains(t, r.Verdict, "It was over")
}

func TestAClientThatWaitsAtItsOwnStartIsNoOutage(t *testing.T) {
	log := klogLine("I", 0, `"Starting Kubernetes Scheduler" version="v1.31.0"`)
	for n := range 50 {
		log += klogLine("E", 1000*n, `failed to list *v1.Node: Get "https://192.0.2.1:6443/api/v1/nodes?limit=500": dial tcp 192.0.2.1:6443: connect: connection refused`)
	}
	dir := t.TempDir()
	assert.NotEmpty(t, reportOn(t, logtest.Write(t, dir, "kube-scheduler.log", []byte(log))).grave(), "the server has not come")
	log += klogLine("I", 120_000, "successfully acquired lease kube-system/kube-scheduler")
	assert.Empty(t, reportOn(t, logtest.Write(t, dir, "kube-scheduler.log", []byte(log))).grave())
}

func TestLogsWithoutAControlPlaneAreNoAllClear(t *testing.T) {
	r := reportOn(t, logtest.Path(t, "problems/start_failure-minikube.log"))
	assert.Regexp(t, `^Cannot tell whether the control plane was well: the input has only the log of minikube\. minikube failed .*GUEST_PROVISION`, r.Verdict)
}

func TestAStrayTokenEachMinuteIsANote(t *testing.T) {
	for gapMS, isGrave := range map[int]bool{10_000: true, 60_000: false} {
		log := ""
		for n := range 40 {
			log += klogLine("E", n*gapMS, `"Unable to authenticate the request" err="invalid bearer token"`)
		}
		assert.Equal(t, isGrave, len(reportOn(t, saved(t, log)).grave()) > 0, gapMS)
	}
}

func TestAMustGatherOfANewPodShowsNoCrash(t *testing.T) {
	dir := t.TempDir()
	logtest.Write(t, dir, "pods.yaml", []byte("    message: |\n      "+klogLine("F", 0, "timed out waiting for the condition")))
	ofChild := strings.NewReplacer("       1 ", "      11 ")
	logtest.Write(t, dir, "kube-apiserver.log", []byte(klogLine("I", 60_000, "Launching sub-process")+
		ofChild.Replace(klogLine("I", 60_100, "Version: v1.31.0")+klogLine("I", 62_000, "Serving securely on [::]:6443"))))
	assert.Empty(t, reportOn(t, dir).Incidents)
}
