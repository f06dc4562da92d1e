package incident

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// arrival is an event or a trace, with the time at which it is given to the Timeline.
type arrival struct {
	at    model.Instant
	event *model.Event
	trace *model.Trace
}

// chaos makes up a cluster's bad day.
type chaos struct {
	*rand.Rand
	servers  []*model.Server
	arrivals []arrival
	// events counts the different events of each problem, and requests the different slow requests.
	events   map[model.ProblemID]int
	requests int
	uid      uint64
}

func newChaos(seed uint64) *chaos {
	c := &chaos{Rand: rand.New(rand.NewPCG(seed, 0)), events: map[model.ProblemID]int{}}
	for _, host := range []string{"a", "b", "c"} {
		for _, program := range []string{model.APIServer, model.Etcd, model.Scheduler, model.K3s, model.Kubelet, "coredns"} {
			c.servers = append(c.servers, &model.Server{Service: program, Instance: host + program, Host: host})
		}
	}
	return c
}

func (c *chaos) upTo(d time.Duration) time.Duration { return time.Duration(c.Int64N(int64(d))) }

// deliver has something come late, and now and then twice.
func (c *chaos) deliver(at model.Instant, made func() arrival) {
	for range 1 + c.IntN(5)/4 {
		a := made()
		a.at = at + c.upTo([]time.Duration{time.Second, time.Second, 5 * time.Minute}[c.IntN(3)])
		c.arrivals = append(c.arrivals, a)
	}
}

func (c *chaos) addEvent(at model.Instant, server *model.Server, meaning model.Meaning) {
	c.uid++
	stamp := at.Truncate(time.Millisecond) + time.Microsecond
	if c.IntN(100) == 0 {
		stamp += 24 * time.Hour
	}
	e := model.Event{Server: server, Time: time.Unix(0, int64(stamp)), Meaning: meaning}
	binary.BigEndian.PutUint64(e.UID[:], c.uid)
	c.events[meaning.Problem]++
	c.deliver(at, func() arrival { return arrival{event: new(e)} })
}

// addBurst adds signs of one problem, about so many subjects.
func (c *chaos) addBurst(start model.Instant, p *problem.Problem, signs, subjects int) {
	server, length := c.servers[c.IntN(len(c.servers))], time.Second+c.upTo(time.Minute)
	for range signs {
		c.addEvent(start+c.upTo(length), server, model.Meaning{Problem: p.ID(), Subject: fmt.Sprint("thing-", c.IntN(subjects))})
	}
}

func (c *chaos) addStall(t *testing.T, start time.Duration) {
	t.Helper()
	for range 1 + c.IntN(8) {
		c.requests++
		from, took := start+c.upTo(time.Second).Truncate(time.Millisecond), time.Second+c.upTo(9*time.Second).Truncate(time.Millisecond)
		block := []byte(logtest.LeaseRead(c.requests, from, took, "lease", "elector") + "\n")
		c.deliver(model.InstantOf(logtest.Noon)+from+took, func() arrival {
			trace := logtest.Output(t, stream.Settings{}, block).Traces[0]
			trace.Server = c.servers[0]
			return arrival{trace: trace}
		})
	}
}

// outcome is all that came of a run.
type outcome struct {
	opened, closed []*model.Incident
	members        map[*model.Member]bool
	forgotten      model.Forgotten
}

func (c *chaos) run(t *testing.T) (o outcome) {
	t.Helper()
	slices.SortStableFunc(c.arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	timeline := New()
	o.members = map[*model.Member]bool{}
	take := func() {
		out := timeline.Take()
		o.opened, o.closed = append(o.opened, out.Opened...), append(o.closed, out.Closed...)
		o.forgotten.Add(out.Forgotten)
		for _, trace := range out.Traces {
			if trace.Member != nil {
				o.members[trace.Member] = true
			}
		}
	}
	for _, a := range c.arrivals {
		timeline.Advance(a.at)
		if a.event != nil {
			timeline.AddEvent(a.event)
		} else {
			timeline.AddTrace(a.trace)
		}
		take()
		if len(timeline.open) > maxOpen || len(timeline.groups) != len(timeline.open) ||
			max(timeline.parts.early.Len(), timeline.parts.late.Len()) > maxParts || len(timeline.lives.changes) > maxChanges {
			require.Fail(t, "the Timeline has outgrown a limit")
		}
	}
	timeline.Finish()
	take()
	assert.Empty(t, timeline.groups)
	assert.Empty(t, timeline.signs.runs)
	assert.Zero(t, timeline.traces.slow.size+timeline.traces.brief.size+timeline.traces.ahead.size)
	return o
}

func (c *chaos) check(t *testing.T, o *outcome) {
	t.Helper()
	counted, ids := map[model.ProblemID]int{}, map[model.TraceID]bool{}
	for _, i := range o.closed {
		require.False(t, ids[i.ID], "two incidents of %v have one ID", i.Problem)
		ids[i.ID] = true
		if i.MergedInto == nil {
			counted[i.Problem] += i.Count
		}
		for cause, links := i, 0; cause != nil; cause, links = cause.Cause(), links+1 {
			require.Less(t, links, len(o.closed), "a cause leads back to itself")
		}
	}
	require.Len(t, o.opened, len(o.closed))
	for _, i := range o.opened {
		require.True(t, ids[i.ID], "an opening has no closing")
	}
	for id, want := range c.events {
		if id.Kind != "" {
			assert.Equal(t, want, counted[id], id)
		}
	}
	assert.Len(t, o.members, c.requests)
	for member := range o.members {
		require.NotNil(t, member.Incident(), "a slow request is in no incident")
	}
}

func TestAnyOrderOfTroubleEndsWithExactCounts(t *testing.T) {
	shown := slices.DeleteFunc(slices.Clone(problem.All), func(p *problem.Problem) bool {
		return len(p.Signs) == 0 || p.Calm == 0 || p.LengthField != ""
	})
	for seed := range uint64(20) {
		c, noon := newChaos(seed), model.InstantOf(logtest.Noon)
		for range 60 {
			at := c.upTo(20 * time.Minute)
			switch c.IntN(6) {
			case 0:
				c.addStall(t, at)
			case 1:
				kind := []model.EventKind{model.ProcessStart, model.ProcessServing}[c.IntN(2)]
				c.addEvent(noon+at, c.servers[c.IntN(len(c.servers))], model.Meaning{Kind: kind})
			default:
				c.addBurst(noon+at, shown[c.IntN(len(shown))], []int{1, 3, 20, 300}[c.IntN(4)], 3)
			}
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			o := c.run(t)
			c.check(t, &o)
			assert.Zero(t, o.forgotten)
		})
	}
}

func TestAStormOfSubjectsIsCountedAndOwnedUpTo(t *testing.T) {
	c := newChaos(1)
	apart := problem.All[slices.IndexFunc(problem.All, func(p *problem.Problem) bool { return p.Apart == problem.BySubject && len(p.Signs) > 0 })]
	c.addBurst(model.InstantOf(logtest.Noon), apart, 8*maxOpen, 4*maxOpen)
	o := c.run(t)
	c.check(t, &o)
	assert.Positive(t, o.forgotten.ClosedEarly)
}
