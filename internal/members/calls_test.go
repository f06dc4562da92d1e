package members_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
)

var (
	apiServer = &model.Server{Service: model.APIServer, Instance: "apiserver.log"}
	etcd      = &model.Server{Service: model.Etcd, Instance: "etcd.log"}
)

// stalls returns both sides' traces of ten minutes of stalls. Clients ask for their objects at fixed
// beats, and etcd's log has only some of the stalls: the others are of the network or a webhook.
func stalls(random *rand.Rand, clients int, aheadAt func(model.Instant) time.Duration) (traces []*model.Trace) {
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	begin := model.InstantOf(logtest.At(0))
	phases := make([]time.Duration, clients)
	for i := range phases {
		phases[i] = between(0, 2*time.Second)
	}
	for start := begin; start < begin+10*time.Minute; start += between(5*time.Second, 25*time.Second) {
		end, isLogged := start+between(time.Second, 4*time.Second), random.IntN(3) > 0
		for client, phase := range phases {
			name := fmt.Sprint("object-", client%max(4, clients/4))
			call := model.Interval{Start: start.Truncate(2*time.Second) + 2*time.Second + phase, End: end + between(0, 5*time.Millisecond)}
			if call.Length() < model.SlowRequest {
				continue
			}
			request := model.Interval{Start: call.Start - between(0, 10*time.Millisecond), End: call.End + between(0, 10*time.Millisecond)}
			traces = append(traces, &model.Trace{
				Server: apiServer, Source: model.SourceAudit, Request: &model.Request{Name: name}, Items: []model.Item{{Interval: request.Moved(aheadAt(start - begin))}},
			})
			if isLogged {
				traces = append(traces, &model.Trace{
					Server: etcd, Source: model.SourceStorage, Work: model.WorkRequest,
					Items: []model.Item{{Interval: call, Fields: model.Fields{{Key: "range_begin", Text: "/registry/leases/" + name}}}},
				})
			}
		}
	}
	slices.SortStableFunc(traces, func(a, b *model.Trace) int { return cmp.Compare(a.Root().End, b.Root().End) })
	return traces
}

// follow calls check with the difference that is in force, once a second.
func follow(traces []*model.Trace, check func(ahead time.Duration)) *members.Cluster {
	cluster, now := &members.Cluster{}, model.Instant(0)
	for _, trace := range traces {
		if trace.Root().End-now >= time.Second {
			now = trace.Root().End
			cluster.SetClocks(now)
			check(cluster.Ahead(apiServer) - cluster.Ahead(etcd))
		}
		cluster.AddTrace(trace)
	}
	return cluster
}

// With clients that keep their beat exactly, the first two stalls can look alike. That must be rare, and must pass.
func TestAClockIsFoundAndChanceSeldomMisleads(t *testing.T) {
	const runs = 200
	misled := map[uint64]bool{}
	for seed := range uint64(runs) {
		clients, truth := []int{8, 40, 400}[seed%3], []time.Duration{0, 0, -5 * time.Second, 2 * time.Second, 20 * time.Second}[seed%5]
		traces := stalls(rand.New(rand.NewPCG(seed, 0)), clients, func(model.Instant) time.Duration { return truth })
		cluster := follow(traces, func(ahead time.Duration) {
			if ahead != 0 && (ahead-truth).Abs() > 100*time.Millisecond {
				misled[seed] = true
				assert.NotZero(t, truth, "seed %d: clocks that agree were set apart", seed)
			}
		})
		assert.InDelta(t, truth.Seconds(), (cluster.Ahead(apiServer) - cluster.Ahead(etcd)).Seconds(), 0.1, "seed %d", seed)
		if !misled[seed] {
			assert.Equal(t, truth != 0, len(cluster.SteadyClocks()) > 0, "seed %d", seed)
		}
	}
	assert.LessOrEqual(t, len(misled), runs/50)
}

func TestAClockThatIsSetIsFollowedButNotSteady(t *testing.T) {
	traces := stalls(rand.New(rand.NewPCG(1, 0)), 40, func(since model.Instant) time.Duration {
		if since < 5*time.Minute {
			return 0
		}
		return -3 * time.Second
	})
	cluster := follow(traces, func(time.Duration) {})
	assert.InDelta(t, -3, cluster.Ahead(apiServer).Seconds(), 0.1)
	assert.Empty(t, cluster.SteadyClocks())
}
