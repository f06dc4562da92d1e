package verdict_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

const stallName = "storage stall"

func TestStallsInTheFieldLogs(t *testing.T) {
	r := diagnoseFile(t, "field/etcd-stalls.log")
	stalls := r.Named(stallName)
	require.Len(t, stalls, 7)
	minute := time.Date(2026, time.July, 21, 5, 30, 0, 0, time.UTC)
	for i, ms := range []int{31_680, 37_450, 39_815, 50_660, 51_970, 54_400, 57_128} {
		released := minute.Add(time.Duration(ms) * time.Millisecond)
		assert.True(t, stalls[i].Start.Before(released) && !stalls[i].End.Before(released), "%v to %v", stalls[i].Start, stalls[i].End)
		assert.Less(t, stalls[i].Duration(), 3800*time.Millisecond)
		assert.True(t, stalls[i].End.Before(minute.Add(41*time.Second)) || stalls[i].Start.After(minute.Add(49*time.Second)))
	}
	// Eleven blocks end at 05:30:31.68, each for another lease.
	assert.Equal(t, int64(11), stalls[0].Attributes["apiserver.stall.requests"])
	assert.Len(t, stalls[0].Attributes["apiserver.stall.leases"], 11)
	assert.Contains(t, stalls[0].Attributes["apiserver.stall.leases"], "kube-scheduler")
	assert.Equal(t, r.Where("apiserver.audit_id", "eda22ac3-1d00-480a-b992-14def811c732")[0].ID, stalls[0].Links[0])
	assert.Equal(t, r.Spans[0].Resource, stalls[0].Resource)

	r = diagnoseFile(t, "field/crd-install.log")
	creates := r.Named("Create customresourcedefinitions")
	require.Len(t, creates, 7)
	for _, create := range creates {
		assert.Equal(t, "unknown", create.Attributes[cause])
		for _, stall := range r.Named(stallName) {
			assert.True(t, stall.End.Before(create.Start) || stall.Start.After(create.End))
		}
	}
}

func TestWhatIsAStall(t *testing.T) {
	get := logtest.SlowGet
	for name, c := range map[string]struct {
		blocks []string
		want   []string
	}{
		"three together":          {[]string{get(1, 0, 600), get(2, 50, 601), get(3, 100, 602)}, []string{"0-602:3"}},
		"two for a moment":        {[]string{get(1, 0, 600), get(2, 50, 601)}, nil},
		"two for long":            {[]string{get(1, 0, 3000), get(2, 50, 3001)}, []string{"0-3001:2"}},
		"three one after another": {[]string{get(1, 0, 600), get(2, 600, 1200), get(3, 1200, 1800)}, nil},
		"one, delivered thrice":   {[]string{get(1, 0, 3000), get(1, 0, 3000), get(1, 0, 3000)}, nil},
		"one and its own etcd call": {
			[]string{logtest.Block(1, 1, 3000, `"List etcd3" key:/pods`), logtest.Block(2, 0, 3001, `"List" url:/api/v1/pods`, logtest.Step("Listing from storage done", 0, 3000))}, nil,
		},
		"a long list does not stretch it": {
			[]string{get(1, 9000, 9600), get(2, 9000, 9601), logtest.Block(3, 0, 11_000, `"List" url:/api/v1/pods`, logtest.Step("Listing from storage done", 0, 11_000))},
			[]string{"9000-9601:3"},
		},
		"one request beside background work": {
			[]string{logtest.Block(1, 0, 3000, `"List etcd3" key:/a`), logtest.Block(2, 0, 3000, `"List etcd3" key:/b`), get(3, 0, 3001)}, nil,
		},
		"a client gives up and tries again": {
			[]string{logtest.Block(1, 0, 5000, `"Get" url:/api/v1/pods/a`), logtest.Block(2, 0, 5001, `"Get" url:/api/v1/pods/b`), get(3, 5020, 9000)},
			[]string{"0-9000:3"},
		},
		"some give up early, and the rest print a minute later": {
			[]string{logtest.Block(1, 0, 5000, `"List etcd3" key:/a`), logtest.Block(2, 0, 5001, `"Get" url:/api/v1/pods/a`), get(3, 1000, 59_000)},
			[]string{"0-59000:2"},
		},
	} {
		var got []string
		for _, s := range diagnose(t, c.blocks...).Named(stallName) {
			got = append(got, fmt.Sprintf("%d-%d:%d", s.Start.Sub(logtest.Epoch).Milliseconds(), s.End.Sub(logtest.Epoch).Milliseconds(), s.Attributes["apiserver.stall.requests"]))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestLinksAndStateAreBounded(t *testing.T) {
	var blocks []string
	for i := range 300 {
		blocks = append(blocks, logtest.SlowGet(i, i, 1000+i))
	}
	stall := diagnose(t, blocks...).Named(stallName)[0]
	assert.Equal(t, int64(300), stall.Attributes["apiserver.stall.requests"])
	assert.Len(t, stall.Links, verdict.MaxStallLinks)

	blocks = nil
	for i := range 12_000 {
		blocks = append(blocks, logtest.SlowGet(i, 0, 4000+i/100))
	}
	stalls := diagnose(t, blocks...).Named(stallName)
	require.Len(t, stalls, 1)
	assert.Equal(t, int64(12_000), stalls[0].Attributes["apiserver.stall.requests"])

	// An hour without relief comes out in pieces, as it goes.
	blocks = nil
	for i := range 3600 {
		blocks = append(blocks, logtest.SlowGet(i, i*1000, i*1000+4000))
	}
	assert.Len(t, diagnose(t, blocks...).Named(stallName), 13)
}

func tracesOf(t *testing.T, name string) []*model.Trace {
	t.Helper()
	return logtest.Output(t, logtest.SettingsFor(name), logtest.Read(t, name)).Traces
}

func takeStalls(engine *verdict.Engine) logtest.Result {
	return logtest.Of(&model.Batch{Stalls: engine.TakeStalls()})
}

func TestLiveAgreesWithReplay(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		// Up to 1.25 a request must come after its calls, so those logs stay in order.
		lateness := verdict.MaxLateness - time.Second
		if name < "captured/v1.29" {
			lateness = 0
		}
		type arrival struct {
			trace *model.Trace
			at    time.Time
		}
		var arrivals []arrival
		var latest time.Time
		random := rand.New(rand.NewPCG(1, 2))
		for _, trace := range tracesOf(t, name) {
			if end := model.TimeOf(trace.Root().End); end.After(latest) {
				latest = end
			}
			delay := time.Duration(random.Int64N(int64(lateness) + 1))
			if webhook := trace.Root().Webhook; webhook != nil && webhook.Type == model.Conversion {
				delay = 0
			}
			arrivals = append(arrivals, arrival{trace, latest.Add(delay)})
		}
		slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.at.Compare(b.at) })

		engine := verdict.New()
		for _, a := range arrivals {
			engine.Tick(a.at)
			engine.Diagnose([]*model.Trace{a.trace}, a.at)
		}
		engine.Tick(latest.Add(2 * time.Minute))
		live := takeStalls(engine)
		t.Run(name, func(t *testing.T) {
			logtest.RequireSame(t, logtest.Result{Spans: diagnoseFile(t, name).Named(stallName)}, live)
		})
	}
}

func TestRotatedPartsReadSideBySide(t *testing.T) {
	const name = "captured/v1.22/apiserver.log.gz"
	// The cut lies among the webhook faults, where there is no stall.
	traces := tracesOf(t, name)
	older, newer := traces[:len(traces)/2], traces[len(traces)/2:]
	engine := verdict.New()
	for i := range newer {
		engine.Diagnose(newer[i:i+1], logtest.Now())
		if i < len(older) {
			engine.Diagnose(older[i:i+1], logtest.Now())
		}
	}
	engine.Flush()
	logtest.RequireSame(t, logtest.Result{Spans: diagnoseFile(t, name).Named(stallName)}, takeStalls(engine))
}

func TestServersDoNotShareStalls(t *testing.T) {
	engine := verdict.New()
	for i := range 3 {
		settings := stream.Settings{Resource: map[string]string{"service.instance.id": fmt.Sprint(i)}}
		engine.Diagnose(logtest.Output(t, settings, []byte(logtest.SlowGet(i, 0, 3000))).Traces, logtest.Now())
	}
	engine.Flush()
	assert.Empty(t, engine.TakeStalls())
}

// overlappingWaits returns that many requests which all wait at once.
func overlappingWaits(tb testing.TB, count int) []*model.Trace {
	tb.Helper()
	var log []byte
	for i := range count {
		log = append(log, logtest.SlowGet(i, 0, 20_000+i)...)
	}
	return logtest.Output(tb, stream.Settings{}, log).Traces
}

func diagnoseOneByOne(traces []*model.Trace) {
	engine := verdict.New()
	for i := range traces {
		engine.Diagnose(traces[i:i+1], logtest.Now())
	}
}

func TestABatchDoesNotCopyTheOpenWaits(t *testing.T) {
	traces := overlappingWaits(t, 9000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	diagnoseOneByOne(traces)
	runtime.ReadMemStats(&after)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc)/len(traces), 4096, "bytes for each block; a copy takes 500,000")
}

func BenchmarkOverlappingWaitsInBatchesOfOne(b *testing.B) {
	traces := overlappingWaits(b, 9000)
	for b.Loop() {
		diagnoseOneByOne(traces)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(traces)), "ns/block")
}
