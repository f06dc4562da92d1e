package sample

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

const second = time.Second

// feed decodes a log and takes it through a Timeline, as the command does.
func feed(t *testing.T, b *report.Builder, k *Sampler, log string) *model.Stats {
	t.Helper()
	out, replay := logtest.Output(t, stream.Settings{}, []byte(log)), incident.NewReplay(func(batch *model.Batch) error {
		b.Add(batch)
		k.Add(batch)
		return nil
	})
	require.NoError(t, errors.Join(replay.Add(out), replay.Finish()))
	return &out.Stats
}

func sampleOf(t *testing.T, lines ...string) *Sample {
	t.Helper()
	b := report.NewBuilder(report.Options{})
	k := NewSampler(b)
	return k.Sample(b.Report(1, feed(t, b, k, strings.Join(lines, "\n")+"\n")))
}

func sampleOfFile(t *testing.T, name string) *Sample {
	t.Helper()
	return sampleOf(t, string(logtest.Read(t, name)))
}

func TestBatchesAreNotKeptAlive(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	b := report.NewBuilder(report.Options{})
	k, padding, before := NewSampler(b), strings.Repeat("x", 200<<10), live()
	for i := range 100 {
		name := strings.Repeat("n", i+1)
		feed(t, b, k, logtest.LeaseRead(i+1, 0, second, name, name+"/"+padding)+"\n"+logtest.Entry("E", 0, "x.go:1] "+name+" "+padding))
	}
	assert.Less(t, live()-before, int64(5<<20), "40 MB were read")
	runtime.KeepAlive(k)
}

func TestMarksWidenAndLoseNothing(t *testing.T) {
	const maxServers = 100
	var m marks
	for i := range 50_000 {
		at := logtest.Noon.Add(time.Duration(i) * second)
		m.add(fmt.Sprint(i%(maxServers+1)), problem.OtherErrors, at, at)
	}
	total := 0
	for _, mark := range m.slots {
		total += mark.Count
	}
	assert.Equal(t, 50_000, total)
	assert.LessOrEqual(t, len(m.slots), maxMarks)
	assert.Less(t, (maxServers+1)*len(lanes), maxMarks, "or widening would never end")
}

func TestHugeBlockIsCut(t *testing.T) {
	block := logtest.LeaseRead(1, 0, second, "a", "b")
	step := "Trace[1]: ---\"About to write a response\" 1000ms (12:00:01.000)\n"
	waterfall := sampleOf(t, strings.Replace(block, step, strings.Repeat(step, 5000), 1)).Requests[0].Waterfall
	assert.True(t, waterfall.Cut)
	assert.Less(t, len(waterfall.Spans), 200)
}

func TestWaterfallShowsSeparateBlocks(t *testing.T) {
	r := sampleOfFile(t, "shapes/flat-webhook-zeroed-seconds.log")
	assert.Equal(t, 1, r.Counts.Requests)
	spans := r.Requests[0].Waterfall.Spans
	require.Len(t, spans, 3)
	assert.Equal(t, []string{"Create pods", "Object stored in database", "Call mutating webhook"}, []string{spans[0].Name, spans[1].Name, spans[2].Name})
	assert.Equal(t, []int{0, 1, 1}, []int{spans[0].Depth, spans[1].Depth, spans[2].Depth})
	assert.True(t, spans[2].Linked)
	assert.InDelta(t, time.Millisecond, time.Duration(spans[2].Offset), float64(time.Millisecond))
	assert.Equal(t, table.Millis(10000298763), spans[2].Duration)
	assert.Empty(t, r.Operations, "the call is shown with its request")
}

// membersOf counts what is part of a finding or an incident.
func (t *Sample) membersOf(s *Subject) (c Counts) {
	count := func(n *int, m *Membership) {
		if slices.Contains(m.PartOf, s.ID) {
			*n++
		}
	}
	for _, request := range t.Requests {
		count(&c.Requests, &request.Membership)
	}
	for _, operation := range t.Operations {
		count(&c.Operations, &operation.Membership)
	}
	for _, stall := range t.Stalls {
		count(&c.Stalls, &stall.Membership)
	}
	for _, record := range t.Records {
		count(&c.Records, &record.Membership)
	}
	return c
}

func TestStallsHaveExactlyTheirRequests(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		kept := sampleOfFile(t, name)
		held := map[string]int{}
		for _, request := range kept.Requests {
			for _, id := range request.HeldBy {
				held[id]++
			}
		}
		for _, stall := range kept.Stalls {
			assert.Equal(t, stall.Requests, held[stall.ID], "%s at %s", name, stall.Start)
		}
	}
}

func TestSubjectsHaveExactlyWhatTheyCount(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		kept := sampleOfFile(t, name)
		for _, s := range slices.Concat(kept.Findings, kept.Incidents) {
			c := kept.membersOf(s)
			switch s.Kind {
			case problem.StorageStall:
				assert.Equal(t, [2]int{s.Count, s.Requests}, [2]int{c.Stalls, c.Requests}, "%s: %s %s", name, s.ID, s.Title)
			case problem.PartialInput, problem.SlowOperations: // Those count lines, and calls that have a request too.
			default:
				assert.Equal(t, s.Count, cmp.Or(c.Records, c.Requests), "%s: %s %s", name, s.ID, s.Title)
			}
		}
	}
}

func TestStallWithMoreRequestsThanLinksHasThemAll(t *testing.T) {
	kept := sampleOf(t, logtest.Stalled(1, 300, 0, 3*second))
	assert.Equal(t, Counts{Requests: 300, Stalls: 1}, kept.membersOf(kept.Findings[0]))
}

func TestWorstIncidentIsKeptAmongSlowerRequests(t *testing.T) {
	const lesser = 2500
	for _, place := range []int{0, lesser / 2, lesser} {
		var blocks []string
		for i := range lesser + 1 {
			start := time.Duration(i) * 3 * time.Minute
			if i != place {
				blocks = append(blocks, logtest.Stalled(100*i+1, 3, start, 6*second))
				continue
			}
			for j := range 7 {
				blocks = append(blocks, logtest.Stalled(100*i+9*j+1, 9, start+time.Duration(j)*4*second, 2*second))
			}
		}
		kept := sampleOf(t, blocks...)
		assert.Equal(t, Counts{Requests: 63, Stalls: 7}, kept.membersOf(kept.Incidents[0]), "incident %d", place)
		assert.Equal(t, Counts{Requests: 3*lesser + 63, Stalls: lesser + 7, Incidents: lesser + 1}, kept.Counts)
		assert.Len(t, kept.Requests, maxRequests)
		assert.Equal(t, logtest.Noon.Add(lesser*3*time.Minute), kept.Bands[len(kept.Bands)-1].Last.Truncate(time.Minute), "the bands reach the end")
	}
}

func TestPoolKeepsTheLongestOfARareClassWithinItsBudget(t *testing.T) {
	p := pool[int]{limit: 100, budget: 500}
	for i := range 10_000 {
		c, length := class{detail: "common"}, 9*second
		if i == 17 {
			c, length = class{detail: "rare"}, second
		}
		p.add(&i, c, nil, table.Millis(length), 10)
		if p.isFull() {
			p.shrink()
		}
		require.LessOrEqual(t, p.cost, 750)
	}
	assert.Len(t, p.items(), 50)
	assert.Contains(t, p.items(), new(17))
}

func TestRequestsWithOneAuditIDCanEachBeOpened(t *testing.T) {
	kept := sampleOf(t, logtest.LeaseRead(1, 0, second, "a", "b"), logtest.LeaseRead(1, time.Hour, 2*second, "a", "b"))
	require.Len(t, kept.Requests, 2)
	id := kept.Requests[0].TraceID
	assert.Equal(t, []string{id, id + ".2"}, []string{kept.Requests[0].ID, kept.Requests[1].ID})
}
