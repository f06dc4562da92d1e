package stream_test

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

func decodeText(t *testing.T, lines ...string) *model.Batch {
	t.Helper()
	// The name of a file must play no part.
	decoder, out := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("paste.txt")), &model.Batch{}
	decoder.Decode([]byte(strings.Join(lines, "\n")), out)
	decoder.Flush(out)
	return out
}

// works describes each of storage's traces as "SERVICE WORK START LENGTH".
func works(out *model.Batch) (described []string) {
	for _, t := range out.Traces {
		if t.Source == model.SourceStorage {
			described = append(described, fmt.Sprint(t.Server.Service, " ", t.Work, " ", model.TimeOf(t.Root().Start).Format("15:04:05.999999"), " ", t.Root().Length()))
		}
	}
	return described
}

// told describes each event as "SERVICE KIND ERROR", without what it does not have.
func told(out *model.Batch) (described []string) {
	for _, e := range out.Events {
		text := fmt.Sprint(e.Server.Service, " ", cmp.Or(strings.TrimPrefix(string(e.Kind), "apiserver."), "entry"), " ", e.ErrorType)
		if e.IsFailedStart {
			text += " at start"
		}
		described = append(described, strings.TrimSpace(text))
	}
	return described
}

// zap writes a line of etcd at that second of 10:00.
func zap(level string, second float64, message, pairs string) string {
	return fmt.Sprintf(`{"level":%q,"ts":"2026-03-10T10:00:%09.6fZ","caller":"etcdserver/server.go:1","msg":%q%s}`, level, second, message, pairs)
}

type fault struct {
	Kind, Target string
	Start, End   time.Time
}

// injectedRuns calls check with the faults of each run, and all that its logs gave.
func injectedRuns(t *testing.T, logs string, check func(t *testing.T, faults []fault, out *model.Batch)) {
	t.Helper()
	for _, faults := range logtest.Names(t, "incidents/*/faults.jsonl*") {
		t.Run(path.Base(path.Dir(faults)), func(t *testing.T) {
			out := &model.Batch{}
			for _, name := range logtest.Names(t, path.Dir(faults)+"/logs/"+logs) {
				decoder := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("renamed.txt"))
				decoder.Decode(logtest.Read(t, name), out)
				decoder.Flush(out)
			}
			check(t, logtest.ReadJSONLines[fault](t, faults), out)
		})
	}
}

func TestEachFaultOfEtcdHasItsTraceAndNoOtherHas(t *testing.T) {
	shownBy := map[string]model.StorageWork{
		"etcd-slow-disk": model.WorkSync, "etcd-defrag": model.WorkDefragmentation,
		"etcd-leader-killed": model.WorkElection, "etcd-leader-frozen": model.WorkElection,
	}
	isDuring := func(trace *model.Trace, f fault) bool {
		return trace.Root().Overlap(model.Interval{Start: model.InstantOf(f.Start), End: model.InstantOf(f.End) + time.Second}) >= 0
	}
	injectedRuns(t, "etcd-*", func(t *testing.T, faults []fault, out *model.Batch) { //nolint:thelper // It is the test.
		for _, f := range faults {
			if work, ok := shownBy[f.Kind]; ok {
				assert.True(t, slices.ContainsFunc(out.Traces, func(trace *model.Trace) bool { return trace.Work == work && isDuring(trace, f) }), f)
			}
			if f.Kind == "etcd-nospace" {
				assert.Contains(t, told(out), "etcd etcd.failure no_space")
			}
		}
		for _, trace := range out.Traces {
			require.Equal(t, model.Etcd, trace.Server.Service)
			require.Regexp(t, `^3\.\d\.\d+$`, trace.Server.Version)
			if trace.Work == model.WorkElection || trace.Work == model.WorkSync {
				assert.True(t, slices.ContainsFunc(faults, func(f fault) bool { return strings.HasPrefix(f.Kind, "etcd-") && isDuring(trace, f) }), trace)
			}
		}
		assert.LessOrEqual(t, out.Stats.Skipped[model.NotKlog], int64(8), "only gRPC's lines and 3.4's warning about a flag")
	})
}

func TestEachExitIsOneLostElectionAndOneStart(t *testing.T) {
	injectedRuns(t, "kube-*", func(t *testing.T, faults []fault, out *model.Batch) { //nolint:thelper // It is the test.
		want := []string{
			"kube-controller-manager process.start", "kube-controller-manager process.serving", "kube-scheduler process.start", "kube-scheduler process.serving",
		}
		for _, f := range faults {
			if f.Kind != "component-exit" {
				continue
			}
			want = append(want, f.Target+" leader_election.lost", f.Target+" process.start", f.Target+" process.serving")
			assert.True(t, slices.ContainsFunc(out.Events, func(e *model.Event) bool {
				return e.Kind == model.LeaderElectionLost && e.LeaseName == f.Target && e.Time.Sub(f.Start).Abs() < time.Second
			}), f)
		}
		assert.ElementsMatch(t, want, slices.DeleteFunc(told(out), func(text string) bool {
			return !strings.Contains(text, "process.") && !strings.Contains(text, "leader_election")
		}))
	})
}

func TestElections(t *testing.T) {
	const (
		led, lost, campaign = "raft.node: a elected leader b at term 4", "raft.node: a lost leader b at term 4", "a is starting a new election at term 4"
		stands, won         = "a became candidate at term 5", "raft.node: a elected leader a at term 5"
		restarted           = "newRaft a [peers: [], term: 4, commit: 9]"
	)
	for name, test := range map[string]struct{ lines, want []string }{
		"from the first sign":           {[]string{campaign, lost, stands, won}, []string{"etcd election 10:00:00 3s"}},
		"only the change":               {[]string{"raft.node: a changed leader from a to b at term 5"}, []string{"etcd election 10:00:00 0s"}},
		"a pre-vote that fails":         {[]string{campaign, lost, led, lost, led}, nil},
		"a vote after a failed attempt": {[]string{lost, led, lost, stands, won}, []string{"etcd election 10:00:02 2s"}},
		"a member that comes back":      {[]string{restarted, "raft.node: a elected leader b at term 6"}, nil},
		"all members come back":         {[]string{restarted, stands, won}, []string{"etcd election 10:00:01 1s"}},
		"a new cluster":                 {[]string{"newRaft a [peers: [], term: 0, commit: 0]", campaign, stands, won}, nil},
	} {
		var lines []string
		for second, message := range test.lines {
			lines = append(lines, zap("info", float64(second), message, ""))
		}
		assert.Equal(t, test.want, works(decodeText(t, lines...)), name)
	}
	hopeless := decodeText(t, slices.Repeat([]string{zap("info", 0, campaign, "")}, 9)...)
	assert.Equal(t, []string{"etcd etcd.membership", "etcd etcd.failure no_leader", "etcd etcd.membership"}, slices.Compact(told(hopeless)))
	assert.Len(t, hopeless.Events, 9)
}

const etcdTrace = `,"detail":"{range_begin:/registry/a; response_count:1; }","duration":"2s","start":"2026-03-10T10:00:01Z",` +
	`"steps":["trace[7] 'agreement among raft nodes'  (duration: 1.5s)","trace[7] 'range keys'  (duration: 400ms)"]`

func TestASlowRequestOfEtcdIsOneTrace(t *testing.T) {
	warning := func(second float64) string {
		return zap("warn", second, "apply request took too long", `,"took":"2s","prefix":"read-only range ","request":"key:\"/registry/a\" "`)
	}
	out := decodeText(t, warning(3), zap("info", 3, "trace[7] range", etcdTrace), warning(9))
	require.Equal(t, []string{"etcd request 10:00:01 2s"}, works(out))
	r := logtest.Of(out)
	assert.Subset(t, r.Named("etcd range")[0].Attributes, map[string]any{
		"apiserver.storage.work": "request", "klog.trace.id": int64(7), "klog.field.range_begin": "/registry/a", "klog.field.response_count": int64(1),
	})
	step := r.Named("range keys")[0]
	assert.Equal(t, []any{r.Roots()[0].ID, "2026-03-10 10:00:02.5", 400 * time.Millisecond, true},
		[]any{step.Parent, stamp(step.Start), step.Duration(), step.Attributes["apiserver.step.estimated"]})

	assert.Equal(t, []string{"etcd request 10:00:07 2s"}, works(decodeText(t, warning(3), warning(9))), "a log of warnings alone")
}

func TestEtcdsWarningsCountAsErrors(t *testing.T) {
	log := []byte(zap("info", 0, "compact tree index", "") + "\n" + zap("warn", 1, "request stats", ""))
	for severity, want := range map[string]int{"info": 2, "warning": 1, "error": 1, "fatal": 0} {
		assert.Len(t, logtest.Output(t, stream.Settings{MinSeverity: severity}, log).Events, want, severity)
	}
}

func TestTextOfEtcdIsInTheServersZone(t *testing.T) {
	const line = "2026-03-10 12:00:03.000000 W | wal: sync duration of 2s, expected less than 1s"
	want := []string{"etcd fdatasync 10:00:01 2s"}
	assert.Equal(t, want, works(logtest.Output(t, stream.Settings{Timezone: "+02:00"}, []byte(line))))
	assert.Equal(t, want, works(decodeText(t, "2026-03-10T10:00:03.0001Z stderr F "+line)))
}

func TestOneJournalForAll(t *testing.T) {
	lines := []string{
		`time="2026-03-10T10:00:00Z" level=info msg="Starting k3s v1.30.4+k3s1 (98262b5d)"`,
		zap("info", 0, "starting an etcd server", `,"etcd-version":"3.5.13"`),
		`I0310 10:00:01.000000 9 server.go:150] Version: v1.30.4+k3s1`,
		`I0310 10:00:02.000000 9 controllermanager.go:189] "Starting" version="v1.30.4+k3s1"`,
		`I0310 10:00:02.000000 9 server.go:154] "Starting Kubernetes Scheduler" version="v1.30.4+k3s1"`,
		`I0310 10:00:05.000000 9 trace.go:236] Trace[1]: "Get" url:/api/v1/nodes/a (10-Mar-2026 10:00:03.000) (total time: 2000ms):`,
		zap("warn", 5, "slow fdatasync", `,"took":"2s"`),
		`Trace[1]: [2s] [2s] END`,
		`I0310 10:00:15.000000 9 leaderelection.go:285] failed to renew lease kube-system/k3s: timed out waiting for the condition`,
		`time="2026-03-10T10:00:15Z" level=fatal msg="leaderelection lost for k3s"`,
		`I0310 10:00:21.000000 9 server.go:150] Version: v1.30.4+k3s1`,
	}
	for i := range lines {
		lines[i] = "Mar 10 10:00:00 cp-1 k3s[9]: " + lines[i]
	}
	out := decodeText(t, lines...)
	assert.Equal(t, []string{
		"k3s process.start", "etcd process.start", "kube-apiserver process.start", "kube-apiserver lease.failure timeout",
		"k3s leader_election.lost", "kube-apiserver process.start",
	}, told(out))
	require.Len(t, out.Traces, 2)
	assert.Equal(t, model.Server{Service: "etcd", Instance: "cp-1", Host: "cp-1", Version: "3.5.13"}, *out.Traces[0].Server)
	assert.Same(t, out.Events[1].Server, out.Traces[0].Server)
	assert.Equal(t, "v1.30.4+k3s1", out.Traces[1].Server.Version)
	assert.False(t, out.Traces[1].Incomplete)
}

func TestStoragesLinesInEveryWrapper(t *testing.T) {
	kine := `time="2026-12-25T10:00:05Z" level=info msg="Slow SQL (started: 2026-12-25 10:00:02.5 +0000 UTC m=+9.5) (total time: 2.5s): SELECT 1"` + "\n" +
		`time="2026-12-25T10:00:06Z" level=error msg="error while range on /registry/health : database is locked"` + "\n"
	for format, log := range map[string][]byte{
		"JSON": logtest.Read(t, "incidents/v1.34-default/logs/etcd-1.log.gz"),
		"text": logtest.Read(t, "incidents/v1.25-short/logs/etcd-2.log.gz"),
		"kine": []byte(kine),
	} {
		want := logtest.Decode(t, log)
		require.NotEmpty(t, want.Spans)
		for name, wrapper := range wrappers {
			t.Run(format+" in "+name, func(t *testing.T) {
				logtest.RequireSameContent(t, want, logtest.Decode(t, strings.Join(wrap(log, 1, wrapper.wrap), "")))
			})
		}
	}
}

func TestStoragesDroppedLinesDoNotAllocate(t *testing.T) {
	line := zap("info", 0, "compact tree index", `,"revision":5`) + "\n2026-03-10 10:00:00.000000 I | mvcc: store.index: compact 946\n" +
		"I0310 10:00:00.000000 1 log.go:245] http: TLS handshake error from 192.0.2.1:5: EOF\n"
	log, out := bytes.Repeat([]byte(line), 100), &model.Batch{}
	decoder := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.Origin{})
	assert.Less(t, testing.AllocsPerRun(5, func() { decoder.Decode(log, out) }), 10.0)
}

func FuzzStorage(f *testing.F) {
	f.Add(zap("info", 3, "trace[7] range", etcdTrace))
	f.Add(zap("warn", 5, "slow fdatasync", `,"took":"2s"`) + "\n" + zap("fatal", 6, "discovery failed", `,"error":"x"`))
	f.Add("raft2026/12/25 15:30:56 INFO: raft.node: a lost leader b at term 3\nraft2026/12/25 15:30:57 INFO: raft.node: a elected leader c at term 4")
	f.Add(`2026-12-25 15:30:14.492854 W | etcdserver: read-only range request "key:\"/a\" " with result "error:x" took too long (1.5s) to execute`)
	f.Add(`INFO[0001] Slow SQL (started: 2025-08-23 03:41:20.2 +0000 UTC) (total time: 2.4s): SELECT 1`)
	f.Fuzz(func(t *testing.T, log string) {
		for _, trace := range decodeText(t, log).Traces {
			if trace.Source != model.SourceStorage {
				continue
			}
			root := trace.Root()
			require.True(t, trace.Server.IsStorage())
			for _, item := range trace.Items {
				require.True(t, 0 < root.Start && root.Start <= item.Start && item.Start <= item.End && item.End <= root.End)
			}
		}
	})
}

func TestASilentEtcdIsCovered(t *testing.T) {
	decoder, out := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("apiserver.log")), &model.Batch{}
	decoder.Decode([]byte(zap("info", 1, "compact tree index", "")+"\n"+zap("info", 9, "storing new hash", "")), out)
	decoder.Finish(out)
	assert.Empty(t, out.Events)
	require.Len(t, out.Coverage, 1)
	covered := out.Coverage[0]
	assert.Equal(t, []string{"etcd", "2026-03-10 10:00:01", "2026-03-10 10:00:09"}, []string{covered.Server.Service, stamp(covered.First), stamp(covered.Last)})
}
