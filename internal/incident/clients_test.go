package incident_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// busy returns the requests of workers that each ask again at once, from the tenth second to the twentieth.
func busy(like asked, workers, tookMS int) (requests []asked) {
	for worker := range workers {
		for like.startMS = 10_000 + 7*worker; like.startMS < 20_000; like.startMS += tookMS + 1 {
			like.endMS = like.startMS + tookMS
			requests = append(requests, like)
		}
	}
	return requests
}

// fleet returns 25 s of 5,000 nodes that renew their leases, and of 400 other clients. Each change may slow one down.
func fleet(change func(*asked)) (requests []asked) {
	for n := range 12_500 {
		a := asked{user: fmt.Sprint("system:node:n", n%5000), verb: "update", startMS: 2 * n, endMS: 2*n + 40}
		if n%4 == 0 {
			a.user, a.verb = fmt.Sprint("operator-", n%1600), "get"
		}
		change(&a)
		requests = append(requests, a)
	}
	return requests
}

func heavyClientsIn(out *model.Batch) (found []string) {
	for _, i := range out.Closed {
		if i.Problem.Kind == problem.HeavyClient {
			found = append(found, fmt.Sprint(i.Problem.Reason, " ", i.Client.User))
		}
	}
	return found
}

func TestAFloodIsFoundBesideThousandsOfNodes(t *testing.T) {
	someAreSlow := func(a *asked) {
		if a.startMS > 10_000 && a.startMS < 20_000 && a.startMS%1000 == 2 {
			a.endMS += 600
		}
	}
	for want, flood := range map[string][]asked{
		"lists scanner": busy(asked{user: "scanner", verb: "list", path: "/api/v1/pods"}, 4, 900),
		"lists agent":   busy(asked{user: "agent", verb: "watch", path: "/api/v1/pods?watch=true&sendInitialEvents=true"}, 4, 900),
		"writes mesh":   busy(asked{user: "mesh", verb: "patch"}, 40, 400),
		"":              busy(asked{user: "informer", verb: "watch", path: "/api/v1/pods?watch=true&resourceVersion=7"}, 4, 900),
	} {
		found := heavyClientsIn(replay(t, "audit.log", auditLog(append(fleet(someAreSlow), flood...)...)))
		assert.Equal(t, want, strings.Join(found, ","))
	}
}

func TestWritesThatHoldUpNobodyAreNoStorm(t *testing.T) {
	requests := append(fleet(func(*asked) {}), busy(asked{user: "mesh", verb: "patch"}, 40, 2000)...)
	assert.Empty(t, heavyClientsIn(replay(t, "audit.log", auditLog(requests...))))
}

func TestASlowReaderIsNamedAndIsNoFlood(t *testing.T) {
	reader := asked{user: "backup", verb: "list", path: "/api/v1/pods", latencies: []string{`"response-write":"4.9s"`}}
	out := replay(t, "audit.log", auditLog(append(fleet(func(*asked) {}), busy(reader, 4, 5000)...)...))
	require.Len(t, out.Closed, 1)
	assert.Equal(t, "slow_requests/response_write", out.Closed[0].Problem.String())
	assert.Equal(t, []string{"backup"}, out.Closed[0].Subjects.Sorted())
}

func TestAnAuditLogAloneNamesTheClientThatIsRefused(t *testing.T) {
	out := replay(t, "audit.log", auditLog(busy(asked{status: 401}, 1, 100)...))
	require.Len(t, out.Closed, 2, "nearly all its requests are refused too")
	for _, i := range out.Closed {
		if i.Problem.Kind == problem.AuthenticationFailure {
			assert.Equal(t, []string{"agent"}, i.Subjects.Sorted())
			assert.Equal(t, 100, i.Subjects.Of("agent"))
			return
		}
	}
	t.Error("no failure to authenticate")
}

// A server at its CPU limit takes requests only as a period begins. One whose etcd is at its limit takes them at any time.
func TestWhoseCPULimitItIs(t *testing.T) {
	for seed := range uint64(20) {
		for _, isServers := range []bool{true, false} {
			random, period := rand.New(rand.NewPCG(seed, 1)), []int{100, 250}[seed%2]
			onBeat := func(ms int) int { return ms - ms%period + period + 37 + random.IntN(5) }
			var requests []asked
			for ms := 0; ms < 40_000; ms += 1 + random.IntN(200) {
				a := asked{user: fmt.Sprint("client-", random.IntN(20)), startMS: ms, endMS: ms + 4}
				if ms > 20_000 && ms < 30_000 {
					// Now and then it has some quota left.
					if isServers && random.IntN(20) > 0 {
						a.startMS = onBeat(ms)
					}
					a.endMS = onBeat(min(ms+600+random.IntN(2500), 30_300))
					a.latencies = []string{fmt.Sprintf(`"etcd":"%dms"`, max(1, a.endMS-a.startMS-10))}
				}
				requests = append(requests, a)
			}
			want := map[bool]string{true: "server_paused", false: "storage_stall unknown"}[isServers]
			assert.Equal(t, []string{want}, blamed(replay(t, "audit.log", auditLog(requests...))), "seed %d", seed)
		}
	}
}

func TestListsThatEtcdStreamedArePartOfAStall(t *testing.T) {
	out := replay(t, "audit.log", string(logtest.Read(t, "cases/streamed-lists.log")))
	require.Len(t, out.Stalls, 1)
	assert.Equal(t, 6, out.Stalls[0].Requests)
	for _, trace := range out.Traces {
		assert.Equal(t, model.CauseStorage, trace.Verdict.Cause, trace.Request.Path)
	}
}
