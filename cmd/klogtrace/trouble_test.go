package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func (f *finding) text() string { return f.Title + " " + strings.Join(f.Evidence, " ") + " " + f.Next }

// grave returns the findings above a note, apart from the hint about blocks.
func (r jsonReport) grave() []finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f finding) bool { return f.Severity == "note" || f.Kind == "no_blocks" })
}

func TestTheGravestFindingOfEachCase(t *testing.T) {
	for name, want := range map[string]struct {
		kind, severity string
		count          int
		// verdict is part of the verdict, and says and never are about the finding's words.
		verdict, says, never string
	}{
		"etcd-own-log":          {"storage_stall", "warning", 1, "etcd's disk took 4.1 s to sync", "3 requests waited", "paused"},
		"kine-slow-sql":         {"slow_storage", "critical", 2, "kine logged 2 slow operations", "5.1 s", "etcd"},
		"kine-storage-down":     {"etcd_failure", "critical", 3, "kine could not reach its database", "database is closed", "planned"},
		"etcd-down-other-port":  {"etcd_failure", "critical", 40, "it refused connections 40 times", "whether etcd was running", "planned"},
		"etcd-frozen-no-blocks": {"etcd_failure", "critical", 24, "Calls to etcd failed 24 times", "between 08:12:06 and 08:12:26", "refused"},
		"etcd-nospace":          {"storage_full", "critical", 5, "out of space", "alarm disarm", "whether etcd was running"},
		"object-too-large":      {"etcd_failure", "warning", 3, "too large", "Find the client", "whether etcd was running"},
		"crash-loop":            {"start_failure", "critical", 3, "address already in use", "127.0.0.1:21443", "etcd"},
		"start-failed":          {"start_failure", "critical", 3, "address already in use", "0.0.0.0:6443", "etcd"},
		"leader-election-lost":  {"leader_election_lost", "critical", 1, "kube-controller-manager lost the leader election at 01:08:19", "10 s", "kube-apiserver"},
		"aggregated-api-down":   {"aggregated_api_failure", "warning", 5, "v1beta1.metrics.k8s.io", "timeout (4) and http error (1)", "etcd"},
		"certificate-expired":   {"authentication_failure", "warning", 30, "a client's certificate has expired", "kubeadm certs renew", "token"},
		"kms-blamed-on-storage": {"encryption_failure", "critical", 2, "The KMS plugin at /run/kms/plugin.sock failed", "KMS plugin runs", "etcd"},
		"call-without-request":  {"slow_operations", "warning", 2, "inject.sidecar.example.com", "If it is a call to a webhook", "etcd"},
		"leases-of-one-name":    {"storage_stall", "warning", 1, "Storage stalled", "team-a/leader, team-b/leader and team-c/leader", "disk took"},
	} {
		t.Run(name, func(t *testing.T) {
			r := reportOn(t, "--year=2025", logtest.Path(t, "cases/"+name+".log"))
			require.NotEmpty(t, r.grave())
			got := r.grave()[0]
			assert.Equal(t, []any{want.kind, want.severity, want.count}, []any{got.Kind, got.Severity, got.Count})
			assert.Contains(t, r.Verdict, want.verdict)
			assert.Contains(t, got.text(), want.says)
			assert.NotContains(t, got.text(), want.never)
		})
	}
}

func TestAPlannedStopIsNoOutage(t *testing.T) {
	r := reportOn(t, "--year=2025", logtest.Path(t, "cases/planned-stop-as-outage.log"))
	assert.Empty(t, r.grave())
	assert.Equal(t, []string{"That is usual while etcd stops."}, ofKind(r.Findings, "etcd_failure")[0].Evidence)
}

func TestOneFaultIsOneStory(t *testing.T) {
	for _, name := range []string{"kms-blamed-on-storage", "aggregated-api-down", "object-too-large", "etcd-own-log", "crash-loop"} {
		r := reportOn(t, logtest.Path(t, "cases/"+name+".log"))
		roots := slices.DeleteFunc(r.Incidents, func(i finding) bool { return i.Severity == "note" || i.CausedBy != "" })
		assert.Len(t, roots, 1, name)
	}
}

func TestAThrottledClientIsNamed(t *testing.T) {
	r := reportOn(t, "--year=2025", logtest.Path(t, "cases/httplog-lines.log"))
	i := slices.IndexFunc(r.Findings, func(f finding) bool { return f.Kind == "throttling" })
	require.GreaterOrEqual(t, i, 0)
	assert.Equal(t, []any{3, []string{"inventory-sync"}}, []any{r.Findings[i].Count, r.Findings[i].Names})
}

func TestTheCausesOfEachCase(t *testing.T) {
	for name, want := range map[string][]string{
		"audit-events":            {"storage", "webhook"},
		"httplog-lines":           {"unknown"},
		"v1.37-get-one":           {"storage"},
		"v1.37-list-etcd":         {"storage", "storage", "storage", "storage"},
		"v1.37-create-then-write": {"unknown"},
	} {
		var r struct {
			Requests []struct{ Cause string } `json:"slowest_requests"`
		}
		got := runWith(t, strings.NewReader(""), nil, "report", "--json", "--year=2025", logtest.Path(t, "cases/"+name+".log"))
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &r))
		var causes []string
		for _, request := range r.Requests {
			causes = append(causes, request.Cause)
		}
		assert.Equal(t, want, causes, name)
	}
	lists := reportOn(t, logtest.Path(t, "cases/v1.37-list-etcd.log")).grave()[0]
	assert.Equal(t, []any{"storage_stall", 1, 4}, []any{lists.Kind, lists.Count, lists.Requests})
}

func saved(t *testing.T, text string) string {
	t.Helper()
	return logtest.Write(t, t.TempDir(), "kube-apiserver.log", []byte(text))
}

func TestAHealthyStartRaisesNothing(t *testing.T) {
	for _, run := range capturedRuns(t) {
		r := reportOn(t, "--until="+run.Steady.Format(time.RFC3339), logtest.Path(t, run.name+"/logs"))
		assert.Empty(t, r.grave(), run.name)
	}
	for _, run := range logtest.Names(t, "captured/v*") {
		firstFault := logtest.ReadJSONLines[struct{ Start time.Time }](t, run+"/faults.jsonl.gz")[0].Start
		r := reportOn(t, "--year=2026", "--until="+firstFault.Add(-time.Second).Format(time.RFC3339), logtest.Path(t, run+"/apiserver.log.gz"))
		assert.Empty(t, r.grave(), run)
	}
}

func TestNoAllClearForInputThatWasNotUnderstood(t *testing.T) {
	const healthy = "I0301 12:00:00.000000       1 server.go:148] Version: v1.29.0\n"
	assert.Regexp(t, "^Found nothing wrong in the log of kube-apiserver .*audit log.*etcd's log was not given", reportOn(t, saved(t, healthy)).Verdict)
	assert.Regexp(t, "^Cannot tell whether all was well: 9 of 10 lines", reportOn(t, saved(t, strings.Repeat("GET /healthz 200\n", 9)+healthy)).Verdict)

	twice := strings.Repeat(healthy+"I0301 12:30:00.000000       1 controller.go:615] quota admission added evaluator for: pods\n", 2)
	assert.NotContains(t, reportOn(t, saved(t, twice)).Verdict, "Found nothing")
}

// stallWith returns a folder with a stall of 12 seconds from logtest.Epoch on, and other logs.
func stallWith(t *testing.T, others map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	logtest.Write(t, dir, "kube-apiserver.log", []byte(logtest.SlowGet(1, 0, 12000)+logtest.SlowGet(2, 0, 12000)+logtest.SlowGet(3, 0, 12000)))
	for name, text := range others {
		logtest.Write(t, dir, name, []byte(text))
	}
	return dir
}

func etcdLine(atMS int, level, caller, rest string) string {
	return fmt.Sprintf(`{"level":%q,"ts":%q,"caller":%q,%s}`+"\n", level, logtest.At(atMS).Format(time.RFC3339Nano), caller, rest)
}

var slowSync = etcdLine(12000, "warn", "wal/wal.go:805", `"msg":"slow fdatasync","took":"11.9s","expected-duration":"1s"`)

func TestWhatEtcdsLogSaysOfAStall(t *testing.T) {
	quiet := func(atMS int) map[string]string {
		return map[string]string{"etcd.log": etcdLine(atMS, "info", "mvcc/index.go:214", `"msg":"compact tree index","revision":7`)}
	}
	for want, others := range map[string]map[string]string{
		"etcd's log was not given":             nil,
		"etcd's log is silent about that time": quiet(-60_000),
		"does not cover that time":             quiet(3_600_000),
		"etcd's disk took 11.9 s to sync":      {"etcd.log": slowSync},
	} {
		assert.Contains(t, reportOn(t, stallWith(t, others)).grave()[0].text(), want)
	}
}

func TestTheTimeBetweenTwoContainersLastLinesIsNotCovered(t *testing.T) {
	tail := func(id string, atMS int) string {
		return "==> etcd [" + strings.Repeat(id, 12) + "] <==\n" + etcdLine(atMS, "info", "mvcc/index.go:214", `"msg":"compact tree index","revision":7`) + "\n"
	}
	r := reportOn(t, stallWith(t, map[string]string{"logs.txt": tail("a", -60_000) + tail("b", 3_600_000)}))
	assert.Contains(t, r.grave()[0].text(), "does not cover that time")
}

func TestACallToKinesSocketShowsThatThereIsNoEtcd(t *testing.T) {
	refused := "W" + logtest.At(600_000).Format("0102 15:04:05.000000") + `       1 logging.go:59] [core] grpc: addrConn.createTransport failed to connect to ` +
		`{Addr: "unix:///run/kine.sock", ServerName: "kine.sock", }. Err: connection error: desc = "transport: Error while dialing: dial unix /run/kine.sock: connect: connection refused"` + "\n"
	r := reportOn(t, stallWith(t, map[string]string{"kube-apiserver-later.log": refused}))
	assert.Contains(t, r.grave()[0].text(), "the size of kine's database")
}

func TestTheChronologyJoinsCauseAndEffect(t *testing.T) {
	lost := func(atMS int) string {
		return "E" + logtest.At(atMS).Format("0102 15:04:05.000000") + `       1 server.go:312] "Leaderelection lost"` + "\n"
	}
	r := reportOn(t, stallWith(t, map[string]string{"etcd.log": slowSync, "kube-scheduler.log": lost(11_000) + lost(3_600_000)}))
	require.Len(t, r.Chronology, 2)
	assert.Equal(t, "etcd's disk took 11.9 s to sync; 3 requests waited, for up to 12.0 s; kube-scheduler lost the leader election.", r.Chronology[0].Text)
	assert.Equal(t, "kube-scheduler lost the leader election.", r.Chronology[1].Text, "nothing explains the second")
}

// A paste often begins after the fault did, and holds only the lines that etcd repeats.
func TestAnOutageInEtcdsLogAloneIsNoAllClear(t *testing.T) {
	newMember := etcdLine(0, "info", "etcdserver/zap_raft.go:77", `"logger":"raft","msg":"newRaft 8e9e05c52164694d [peers: [], term: 0, commit: 0]"`)
	for rest, want := range map[string]string{
		`"msg":"serving /health false; no leader"`:                                                               "critical an etcd member had no leader",
		`"msg":"serving /health false due to an alarm","alarm":"memberID:1 alarm:NOSPACE "`:                      "critical etcd was out of space",
		`"msg":"Health check error","reason":"[-]linearizable_read failed: etcdserver: request timed out"`:       "warning etcd timed out once",
		`"msg":"timed out waiting for read index response (local node might have slow network)"`:                 "warning etcd timed out once",
		`"msg":"failed to publish local member to cluster through raft","error":"etcdserver: request timed out"`: "warning etcd timed out once",
		`"msg":"prober detected unhealthy status","error":"dial tcp 192.0.2.3:2380: i/o timeout"`:                "warning etcd could not reach another member",
	} {
		line := etcdLine(5000, "warn", "etcdserver/server.go:100", rest)
		grave := reportOn(t, saved(t, line)).grave()
		require.Len(t, grave, 1, rest)
		assert.Contains(t, strings.ToLower(grave[0].Severity+" "+grave[0].Title), want)
		assert.Empty(t, reportOn(t, saved(t, newMember+line)).grave(), "a new cluster waits for its members: %s", rest)
	}
}

func TestTheVerdictOwnsUpToErrorsThatNoRuleKnows(t *testing.T) {
	const line = "E0301 12:00:00.000000       1 store.go:1] the disk is on fire\n"
	assert.Contains(t, reportOn(t, saved(t, line+line)).Verdict, "klogtrace has no rule for 2 errors")
}
