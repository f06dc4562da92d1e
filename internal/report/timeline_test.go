package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

func TestLongestKeepsTheFirstOfEquals(t *testing.T) {
	l := longest[int]{limit: 3}
	for i, duration := range []Millis{5, 1, 9, 5, 2, 5, 7} {
		l.add(duration, &i)
	}
	assert.Equal(t, []int{2, 6, 0}, l.all())
}

func TestMarksWidenAndLoseNothing(t *testing.T) {
	var m marks
	for i := range 50_000 {
		at := noon.Add(time.Duration(i) * second)
		m.add(fmt.Sprint(i%(maxServers+1)), trouble.OtherErrors, at, at)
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
	block := leaseRead(1, 0, second, "a", "b")
	step := "Trace[1]: ---\"About to write a response\" 1000ms (12:00:01.000)\n"
	waterfall := reportOf(t, strings.Replace(block, step, strings.Repeat(step, 5000), 1)).Timeline.Requests[0].Waterfall
	assert.True(t, waterfall.Cut)
	assert.Less(t, len(waterfall.Spans), 200)
}

func TestWaterfallShowsSeparateBlocks(t *testing.T) {
	r := sample(t, "shapes/flat-webhook-zeroed-seconds.log")
	assert.Equal(t, 1, r.Input.Requests)
	spans := r.Timeline.Requests[0].Waterfall.Spans
	require.Len(t, spans, 3)
	assert.Equal(t, []string{"Create pods", "Object stored in database", "Call mutating webhook"}, []string{spans[0].Name, spans[1].Name, spans[2].Name})
	assert.Equal(t, []int{0, 1, 1}, []int{spans[0].Depth, spans[1].Depth, spans[2].Depth})
	assert.True(t, spans[2].Linked)
	assert.InDelta(t, time.Millisecond, time.Duration(spans[2].Offset), float64(time.Millisecond))
	assert.Equal(t, Millis(10000298763), spans[2].Duration)
	assert.Empty(t, r.Timeline.Operations, "the call is shown with its request")
}

// membersOf counts what is part of a finding or an incident.
func (t *Timeline) membersOf(s *Subject) (c Counts) {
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
		timeline := sample(t, name).Timeline
		held := map[string]int{}
		for _, request := range timeline.Requests {
			for _, id := range request.HeldBy {
				held[id]++
			}
		}
		for _, stall := range timeline.Stalls {
			assert.Equal(t, stall.Requests, held[stall.ID], "%s at %s", name, stall.Start)
		}
	}
}

func TestSubjectsHaveExactlyWhatTheyCount(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		timeline := sample(t, name).Timeline
		for _, s := range slices.Concat(timeline.Findings, timeline.Incidents) {
			c := timeline.membersOf(s)
			switch s.Kind {
			case trouble.StorageStall:
				assert.Equal(t, [2]int{s.Count, s.Requests}, [2]int{c.Stalls, c.Requests}, "%s: %s %s", name, s.ID, s.Title)
			case trouble.PartialInput, trouble.SlowOperations: // Those count lines, and calls that have a request too.
			default:
				assert.Equal(t, s.Count, cmp.Or(c.Records, c.Requests), "%s: %s %s", name, s.ID, s.Title)
			}
		}
	}
}

func TestStallWithMoreRequestsThanLinksHasThemAll(t *testing.T) {
	timeline := reportOf(t, stalled(1, 300, 0, 3*second)).Timeline
	assert.Equal(t, Counts{Requests: 300, Stalls: 1}, timeline.membersOf(timeline.Findings[0]))
}

func TestWorstEpisodeIsKeptAmongSlowerRequests(t *testing.T) {
	const lesser = 2500
	for _, place := range []int{0, lesser / 2, lesser} {
		var blocks []string
		for i := range lesser + 1 {
			start := time.Duration(i) * 3 * time.Minute
			if i != place {
				blocks = append(blocks, stalled(100*i+1, 3, start, 6*second))
				continue
			}
			for j := range 7 {
				blocks = append(blocks, stalled(100*i+9*j+1, 9, start+time.Duration(j)*4*second, 2*second))
			}
		}
		timeline := reportOf(t, blocks...).Timeline
		assert.Equal(t, Counts{Requests: 63, Stalls: 7}, timeline.membersOf(timeline.Findings[0]), "episode %d", place)
		assert.Equal(t, Counts{Requests: 3*lesser + 63, Stalls: lesser + 7, Incidents: lesser + 1}, timeline.Counts)
		assert.Len(t, timeline.Requests, maxTimelineRequests)
		assert.Equal(t, noon.Add(lesser*3*time.Minute), timeline.Bands[len(timeline.Bands)-1].Last.Truncate(time.Minute), "the bands reach the end")
	}
}

func TestPoolKeepsTheLongestOfARareClassWithinItsBudget(t *testing.T) {
	p := pool[int]{limit: 100, budget: 500}
	for i := range 10_000 {
		c, start, length := class{detail: "common"}, time.Duration(i)*second, 9*second
		if i == 17 {
			c, length = class{detail: "rare"}, second
		}
		p.add(&i, c, model.Interval{Start: start, End: start + length}, 10)
		if p.isFull() {
			p.shrink()
		}
		require.LessOrEqual(t, p.cost, 750)
	}
	assert.Len(t, p.items(), 50)
	assert.Contains(t, p.items(), new(17))
}

func TestRequestsWithOneAuditIDCanEachBeOpened(t *testing.T) {
	timeline := reportOf(t, leaseRead(1, 0, second, "a", "b"), leaseRead(1, time.Hour, 2*second, "a", "b")).Timeline
	require.Len(t, timeline.Requests, 2)
	id := timeline.Requests[0].TraceID
	assert.Equal(t, []string{id, id + ".2"}, []string{timeline.Requests[0].ID, timeline.Requests[1].ID})
}
