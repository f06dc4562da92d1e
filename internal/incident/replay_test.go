package incident_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

// asked is a request, from which tests print an audit event.
type asked struct {
	id             int
	user, verb     string
	path           string
	startMS, endMS int
	status         int
	// latencies are the annotations, such as `"etcd":"2s"`. Without them the server writes none.
	latencies []string
}

func auditID(id int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", id) }

func (a asked) event() string {
	var annotations []string
	if len(a.latencies) > 0 {
		for _, pair := range append(a.latencies, fmt.Sprintf(`"total":"%dms"`, a.endMS-a.startMS)) {
			annotations = append(annotations, `"apiserver.latency.k8s.io/`+pair[1:])
		}
	}
	const layout = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete",`+
		`"requestURI":%q,"verb":%q,"user":{"username":%q},"userAgent":"agent/1","responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n",
		auditID(a.id), cmp.Or(a.path, "/api/v1/namespaces/n/configmaps/a"), cmp.Or(a.verb, "get"), cmp.Or(a.user, "alice"), cmp.Or(a.status, 200),
		logtest.At(a.startMS).Format(layout), logtest.At(a.endMS).Format(layout), strings.Join(annotations, ","))
}

func auditLog(requests ...asked) string {
	slices.SortStableFunc(requests, func(a, b asked) int { return cmp.Compare(a.endMS, b.endMS) })
	var log strings.Builder
	for i, request := range requests {
		request.id = cmp.Or(request.id, 1000+i)
		log.WriteString(request.event())
	}
	return log.String()
}

// blockOf prints the block of a get.
func blockOf(id, startMS, endMS int, items ...string) string {
	header := `"Get" accept:*/*,audit-id:` + auditID(id) + ",client:::1,protocol:HTTP/2.0,resource:configmaps,scope:resource," +
		"url:/api/v1/namespaces/n/configmaps/a,user-agent:u,verb:GET"
	return logtest.Block(id, startMS, endMS, header, items...)
}

func decodeFile(t *testing.T, path, log string) *model.Batch {
	t.Helper()
	options, out := logtest.Options(t, stream.Settings{}), &model.Batch{}
	options.CountRequests = true
	decoder := stream.NewDecoder(options, envelope.FromPath(path))
	decoder.Decode([]byte(log), out)
	decoder.Flush(out)
	return out
}

// replay diagnoses files, given as a path and a text each, as the command does.
func replay(t *testing.T, files ...string) *model.Batch {
	t.Helper()
	in, out := &model.Batch{}, &model.Batch{}
	for file := range slices.Chunk(files, 2) {
		batch := decodeFile(t, file[0], file[1])
		in.Traces, in.Events, in.Served = append(in.Traces, batch.Traces...), append(in.Events, batch.Events...), append(in.Served, batch.Served...)
	}
	slices.SortStableFunc(in.Traces, func(a, b *model.Trace) int { return cmp.Compare(a.Root().End, b.Root().End) })
	slices.SortStableFunc(in.Events, func(a, b *model.Event) int { return a.Time.Compare(b.Time) })
	r := incident.NewReplay(func(batch *model.Batch) error {
		out.Traces, out.Stalls, out.Closed = append(out.Traces, batch.Traces...), append(out.Stalls, batch.Stalls...), append(out.Closed, batch.Closed...)
		return nil
	})
	require.NoError(t, errors.Join(r.Add(in), r.Finish()))
	out.Closed = slices.DeleteFunc(out.Closed, func(i *model.Incident) bool { return i.MergedInto != nil })
	slices.SortStableFunc(out.Closed, func(a, b *model.Incident) int { return cmp.Compare(a.Start, b.Start) })
	return out
}

// blamed lists the incidents that name a cause.
func blamed(out *model.Batch) (labels []string) {
	for _, i := range out.Closed {
		if i.Problem.Kind == problem.StorageStall || i.Problem.Kind == problem.ServerPaused || i.Problem.Kind == problem.HeavyClient {
			labels = append(labels, strings.TrimSpace(fmt.Sprint(i.Problem.Kind, " ", i.Problem.Reason)))
		}
	}
	return labels
}

// traffic makes two minutes of quick requests, each client's at random times
// with a mean gap of gapMS. change may delay each of them.
func traffic(seed uint64, clients, gapMS int, change func(*asked)) (requests []asked) {
	random := rand.New(rand.NewPCG(seed, 0))
	for client := range clients {
		for at := random.IntN(gapMS); at < 120_000; {
			request := asked{user: fmt.Sprint("user-", client), startMS: at, endMS: at + 5}
			if client == 0 {
				request.path = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler"
			}
			change(&request)
			requests = append(requests, request)
			at = request.endMS + int(random.ExpFloat64()*float64(gapMS))
		}
	}
	return requests
}

func storageStops(fromMS, toMS int) func(*asked) {
	return func(a *asked) {
		if a.endMS > fromMS && a.startMS < toMS {
			a.endMS = toMS + 5
		}
	}
}

// serverStops holds up the requests that are under way, and lets the others arrive when the server runs again.
func serverStops(fromMS, toMS int) func(*asked) {
	return func(a *asked) {
		switch {
		case a.startMS >= fromMS && a.startMS < toMS:
			a.startMS, a.endMS = toMS, toMS+5
		case a.startMS < fromMS && a.endMS >= fromMS:
			a.endMS = toMS + 2
		}
	}
}

func TestAFrozenServerIsNoStall(t *testing.T) {
	for seed := range uint64(5) {
		requests := traffic(seed, 20, 1000, serverStops(60_000, 64_000))
		for i := range 3 {
			requests = append(requests, asked{user: fmt.Sprint("caught-", i), startMS: 59_990, endMS: 64_002, latencies: []string{`"etcd":"4s"`}})
		}
		out := replay(t, "audit.log", auditLog(requests...))
		assert.Equal(t, []string{"server_paused"}, blamed(out), seed)
		for _, trace := range out.Traces {
			assert.Equal(t, model.CauseUnknown, trace.Verdict.Cause)
		}
	}
}

// However few clients a policy logs, they all wait at some point of a long stall, and the log falls silent.
func TestAStallOrAQuietLogIsNoPause(t *testing.T) {
	for seed := range uint64(3) {
		for _, clients := range []int{1, 2, 4, 20} {
			for _, gapMS := range []int{500, 2000, 20_000} {
				name := fmt.Sprint(seed, " ", clients, " ", gapMS)
				assert.Empty(t, blamed(replay(t, "audit.log", auditLog(traffic(seed, clients, gapMS, func(*asked) {})...))), name)
				stalled := blamed(replay(t, "audit.log", auditLog(traffic(seed, clients, gapMS, storageStops(60_000, 80_000))...)))
				assert.Subset(t, []string{"storage_stall unknown"}, stalled, name)
				if clients == 20 && gapMS < 20_000 {
					assert.NotEmpty(t, stalled, name)
				}
			}
		}
	}
}

func TestAMissingPartOfALogIsNoPause(t *testing.T) {
	requests := slices.DeleteFunc(traffic(1, 20, 1000, func(*asked) {}), func(a asked) bool { return a.endMS > 60_000 && a.startMS < 70_000 })
	assert.Empty(t, blamed(replay(t, "audit.log", auditLog(requests...))))
}

// A policy leaves out some users, verbs or resources. What remains may show less, but nothing false.
func TestAThinnerAuditLogBlamesNoOtherPauseOrClient(t *testing.T) {
	for _, name := range logtest.Names(t, "incidents/v1.3*-default/logs/audit.log.gz") {
		log := string(logtest.Read(t, name))
		whole := replay(t, "audit.log", log).Closed
		for _, kept := range []string{`"resource":"leases"`, `"verb":"(create|update|patch|delete)"`, `"verb":"list"`, `"auditID":"[0-3]`, `"stage":"ResponseComplete"`} {
			var thinned strings.Builder
			matches := regexp.MustCompile(kept).MatchString
			for line := range strings.Lines(log) {
				if matches(line) {
					thinned.WriteString(line)
				}
			}
			for _, found := range replay(t, "audit.log", thinned.String()).Closed {
				if found.Problem.Kind == problem.ServerPaused || found.Problem.Kind == problem.HeavyClient {
					isReal := slices.ContainsFunc(whole, func(i *model.Incident) bool {
						return i.Problem.Kind == found.Problem.Kind && i.Overlap(found.Interval) > 0
					})
					assert.True(t, isReal, "%s, %s: %s at %s", name, kept, found.Problem.Kind, model.TimeOf(found.Start))
				}
			}
		}
	}
}

func TestABusyClientIsHeavyOnlyIfItChanged(t *testing.T) {
	lists := func(fromMS, toMS int, length func(startMS int) int) (requests []asked) {
		for at := fromMS; at < toMS; at += 200 {
			requests = append(requests, asked{user: "scanner", verb: "list", path: "/api/v1/configmaps", startMS: at, endMS: at + length(at)})
		}
		return requests
	}
	others := traffic(1, 5, 1000, func(*asked) {})
	flood := replay(t, "audit.log", auditLog(slices.Concat(others, lists(60_000, 70_000, func(int) int { return 2000 }))...))
	require.Equal(t, []string{"heavy_client lists"}, blamed(flood))
	assert.Equal(t, "scanner", flood.Closed[0].Client.User)

	always := lists(0, 120_000, func(at int) int {
		if at >= 60_000 && at < 70_000 {
			return 2000
		}
		return 10
	})
	assert.Empty(t, blamed(replay(t, "audit.log", auditLog(slices.Concat(others, always)...))))
}

func TestAFewListsThatLastAreAFlood(t *testing.T) {
	requests := traffic(1, 5, 1000, func(*asked) {})
	for range 7 {
		requests = append(requests, asked{user: "scanner", verb: "list", path: "/api/v1/configmaps", startMS: 60_000, endMS: 68_000})
	}
	assert.Equal(t, []string{"heavy_client lists"}, blamed(replay(t, "audit.log", auditLog(requests...))))
}

func TestAPauseHoldsForEachFileOfTheServersLog(t *testing.T) {
	requests := append(traffic(1, 20, 1000, serverStops(60_000, 64_000)), asked{id: 9, startMS: 1000, endMS: 2000})
	var later string
	for id := 1; id <= 3; id++ {
		requests = append(requests, asked{id: id, user: fmt.Sprint("caught-", id), startMS: 59_990, endMS: 64_002, latencies: []string{`"etcd":"4s"`}})
		later += blockOf(id, 59_991, 64_001)
	}
	out := replay(t, "audit.log", auditLog(requests...), "previous.log", blockOf(9, 1001, 1999), "current.log", later)
	assert.Equal(t, []string{"server_paused"}, blamed(out))
}

func TestCausesOfMeasuredRequests(t *testing.T) {
	write := asked{id: 1, verb: "update", endMS: 2000, latencies: []string{`"mutating-webhook":"3ms"`}}
	read := func(user string) asked {
		return asked{user: user, startMS: 100, endMS: 2001, latencies: []string{`"etcd":"1.9s"`}}
	}
	silent := func(user, path string) asked { return asked{user: user, path: path, startMS: 100, endMS: 2001} }
	for name, c := range map[string]struct {
		requests []asked
		want     model.Cause
	}{
		"a write alone":                     {[]asked{write}, model.CauseUnknown},
		"a write beside one slow read":      {[]asked{write, read("a")}, model.CauseUnknown},
		"a write beside two that end later": {[]asked{write, read("a"), read("b")}, model.CauseStorage},
		"a read that etcd did not hold":     {[]asked{{id: 1, endMS: 2000, latencies: []string{`"etcd":"2ms"`}}, read("a"), read("b")}, model.CauseUnknown},
		"several users, who may share a slow way to authenticate": {
			[]asked{{id: 1, endMS: 2000}, silent("a", ""), silent("b", ""), silent("c", "")}, model.CauseUnknown,
		},
		"several users and a health check": {[]asked{{id: 1, endMS: 2000}, silent("a", ""), silent("b", ""), silent("c", "/readyz")}, model.CauseStorage},
		"a long wait that ends in a 429":   {[]asked{{id: 1, endMS: 2000, status: 429}}, model.CauseQueue},
		"metrics":                          {[]asked{{id: 1, endMS: 2000, path: "/apis/metrics.k8s.io/v1beta1/nodes/a"}}, model.CauseAggregatedAPI},
		"metrics while many others wait": {
			[]asked{{id: 1, endMS: 2000, path: "/apis/metrics.k8s.io/v1beta1/nodes/a"}, silent("a", ""), silent("b", ""), silent("c", ""), silent("d", "")}, model.CauseUnknown,
		},
		"metrics while a health check waits": {[]asked{{id: 1, endMS: 2000, path: "/apis/metrics.k8s.io/v1beta1/nodes/a"}, silent("a", "/readyz")}, model.CauseUnknown},
		"metrics during a stall":             {[]asked{{id: 1, endMS: 2000, path: "/apis/metrics.k8s.io/v1beta1/nodes/a"}, read("a"), read("b")}, model.CauseUnknown},
	} {
		traces := replay(t, "audit.log", auditLog(c.requests...)).Traces
		require.Equal(t, auditID(1), traces[0].AuditID, name)
		assert.Equal(t, c.want, traces[0].Verdict.Cause, name)
	}
}

func TestTheBlockIsTheServerSpanAndAllShareOneVerdict(t *testing.T) {
	// The request timed out, so its audit event comes long before its block.
	event := asked{id: 1, endMS: 5000, latencies: []string{`"apf-queue-wait":"4.5s"`}}
	traces := replay(t, "audit.log", event.event(), "apiserver.log", blockOf(1, 4500, 6000, logtest.Step("About to write a response", 4500, 6000))).Traces
	require.Len(t, traces, 2)
	assert.Equal(t, []any{model.SourceBlock, false, true}, []any{traces[0].Source, traces[0].Verdict.IsSecondary, traces[1].Verdict.IsSecondary})
	assert.Equal(t, traces[1:], traces[0].Others)
	assert.Equal(t, 6*time.Second, traces[0].Whole().Length())
	for _, trace := range traces {
		assert.Equal(t, []any{model.CauseQueue, 0.75}, []any{trace.Verdict.Cause, trace.Verdict.Share})
	}
}

func TestInACollectorTheFirstToArriveIsTheServerSpan(t *testing.T) {
	var events, blocks string
	for id := 1; id <= 3; id++ {
		events += asked{id: id, endMS: 3001, latencies: []string{`"etcd":"3s"`}}.event()
		blocks += blockOf(id, 0, 3000, logtest.Step("About to write a response", 0, 3000))
	}
	for _, order := range [][2][2]string{{{"audit.log", events}, {"apiserver.log", blocks}}, {{"apiserver.log", blocks}, {"audit.log", events}}} {
		engine := verdict.New()
		// Each batch comes twice, as after a refusal.
		for n, file := range [][2]string{order[0], order[0], order[1], order[1], order[0]} {
			traces := decodeFile(t, file[0], file[1]).Traces
			engine.Diagnose(traces, logtest.Now())
			for _, trace := range traces {
				assert.Equal(t, n == 2 || n == 3, trace.Verdict.IsSecondary, n)
				assert.Equal(t, model.CauseStorage, trace.Verdict.Cause)
			}
		}
		engine.Flush()
		stalls := engine.TakeStalls()
		require.Len(t, stalls, 1, order[0][0])
		assert.Equal(t, 3, stalls[0].Requests)
	}
}

func TestABlockInTheSameBatchIsTheServerSpan(t *testing.T) {
	log := asked{id: 1, endMS: 2000}.event() + blockOf(1, 0, 3000, logtest.Step("About to write a response", 0, 3000))
	traces := decodeFile(t, "apiserver.log", log).Traces
	verdict.New().Diagnose(traces, logtest.Now())
	require.Len(t, traces, 2)
	assert.Equal(t, []any{true, false}, []any{traces[0].Verdict.IsSecondary, traces[1].Verdict.IsSecondary})
	assert.Equal(t, []model.Cause{model.CauseStorage, model.CauseStorage}, []model.Cause{traces[0].Verdict.Cause, traces[1].Verdict.Cause})
}

func TestAnAuditIDThatIsUsedAgainIsAnotherRequest(t *testing.T) {
	events := auditLog(asked{id: 1, endMS: 1000}, asked{id: 1, startMS: 500, endMS: 3000}, asked{id: 1, startMS: 9000, endMS: 10_000})
	traces := replay(t, "audit.log", events, "apiserver.log", blockOf(1, 501, 2999)).Traces
	traces = slices.DeleteFunc(traces, func(t *model.Trace) bool { return t.Verdict.IsSecondary })
	require.Len(t, traces, 3)
	assert.Equal(t, 2500*time.Millisecond, traces[1].Whole().Length())
}

func etcdLine(ms int, rest string) string {
	return fmt.Sprintf(`{"level":"warn","ts":%q,%s}`+"\n", logtest.At(ms).Format(time.RFC3339Nano), rest)
}

func slowSync(endMS int, took string) string {
	return etcdLine(endMS, `"caller":"wal/wal.go:805","msg":"slow fdatasync","took":"`+took+`","expected-duration":"1s"`)
}

func election(ms int) string {
	raft := func(ms int, text string) string {
		return etcdLine(ms, `"logger":"raft","caller":"etcdserver/zap_raft.go:77","msg":"raft.node: a1 `+text+`"`)
	}
	return raft(-60_000, "elected leader b2 at term 2") + raft(ms, "lost leader b2 at term 3") + raft(ms+2, "elected leader c3 at term 3")
}

func stalledGets(first int) string {
	return logtest.SlowGet(first, 0, 8000) + logtest.SlowGet(first+1, 10, 8001) + logtest.SlowGet(first+2, 20, 8002)
}

func TestReasons(t *testing.T) {
	defragmentation := etcdLine(8000, `"caller":"backend/backend.go:592","msg":"finished defragmenting directory","took":"8s"`)
	for name, c := range map[string]struct {
		etcdLog string
		want    model.Reason
	}{
		"silence":                            {"", model.ReasonUnknown},
		"a slow sync":                        {slowSync(8000, "8s"), model.ReasonDisk},
		"a slow sync at another time":        {slowSync(20_000, "8s"), model.ReasonUnknown},
		"an election":                        {election(1200), model.ReasonElection},
		"an election after a slow sync":      {election(1200) + slowSync(1500, "1.5s"), model.ReasonDisk},
		"an election as the members wake up": {election(7900), model.ReasonUnknown},
		"a slow sync in a defragmentation":   {slowSync(3000, "3s") + defragmentation, model.ReasonDefragmentation},
	} {
		stalls := replay(t, "apiserver.log", stalledGets(1), "etcd.log", c.etcdLog).Stalls
		require.Len(t, stalls, 1, name)
		assert.Equal(t, c.want, stalls[0].Reason, name)
	}
}

func TestAnotherClustersEtcdExplainsNothing(t *testing.T) {
	engine, storage := verdict.New(), decodeFile(t, "etcd.log", slowSync(8000, "8s")).Traces
	storage[0].Server.Cluster = "staging"
	engine.Diagnose(append(storage, decodeFile(t, "apiserver.log", stalledGets(1)).Traces...), logtest.Now())
	engine.Flush()
	assert.Equal(t, model.ReasonUnknown, engine.TakeStalls()[0].Reason)
}

func TestWhatIsOneIncident(t *testing.T) {
	out := replay(t, "a.log", stalledGets(1), "b.log", stalledGets(11), "c.log", stalledGets(21))
	require.Len(t, out.Closed, 1, "three servers stall together")
	assert.Equal(t, []int{3, 9}, []int{len(out.Closed[0].Servers), out.Closed[0].Requests})

	stall := func(id, startMS int) string {
		return logtest.SlowGet(id, startMS, startMS+2000) + logtest.SlowGet(id+1, startMS, startMS+2001)
	}
	assert.Len(t, replay(t, "a.log", stall(1, 0)+stall(11, 6000)).Closed, 1, "4 s of calm")
	assert.Len(t, replay(t, "a.log", stall(1, 0)+stall(11, 8000)).Closed, 2, "6 s of calm")
	assert.Equal(t, []string{"storage_stall disk", "storage_stall unknown"}, blamed(replay(t, "a.log", stall(1, 0)+stall(11, 6000), "etcd.log", slowSync(2000, "2s"))))
}

func TestALostElectionFollowsOnlyFromAnOutageThatIsLongEnough(t *testing.T) {
	const lost = `E0310 11:00:09.000000 1 controllermanager.go:340] "leaderelection lost"`
	for stalls, want := range map[string]bool{stalledGets(1): true, logtest.SlowGet(1, 6000, 8000) + logtest.SlowGet(2, 6000, 8001): false} {
		incidents := replay(t, "apiserver.log", stalls, "kube-controller-manager.log", lost).Closed
		require.Len(t, incidents, 2)
		assert.Equal(t, want, incidents[1].Cause() == incidents[0])
	}
}

func TestAnIncidentKeepsItsSlowestRequestsAndItsEvidence(t *testing.T) {
	log := ""
	for n := range 2 * model.MaxClues {
		log += logtest.SlowGet(n+1, 10*n, 8000+n)
	}
	stall := replay(t, "apiserver.log", log, "etcd.log", slowSync(8000, "8s")).Closed[0]
	require.Len(t, stall.Slowest, model.MaxClues)
	assert.Equal(t, []time.Duration{8 * time.Second, 7919 * time.Millisecond}, []time.Duration{stall.Slowest[0].Length(), stall.Slowest[9].Length()})
	require.Len(t, stall.Clues, 1)
	assert.Equal(t, []any{"etcd", "etcd fdatasync"}, []any{stall.Clues[0].Server.Service, stall.Clues[0].Text})
}
