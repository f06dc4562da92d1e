package incident

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxClusters is how many clusters of one input are followed at a time. The first makes room.
	maxClusters = 256
	// witnesses is how many of the next items must agree before the clock moves. So one
	// line that is dated ahead moves nothing, though it may give three items.
	witnesses = 16
	// batchSize is about how many bytes of traces and events go into one batch.
	batchSize = 256 << 10
)

// Replay gives saved logs to a Timeline for each cluster, and moves their clocks by the logs' own times.
type Replay struct {
	use func(*model.Batch) error
	// err is the first error of use.
	err      error
	clusters []*cluster
	latest   *cluster
	// next is a ring of the items that wait for their witnesses.
	next         [witnesses]item
	first, count int
	// now is the clock, and advanced what it was when all clusters were last told of it.
	now, advanced model.Instant
}

type cluster struct {
	*Timeline
	name string
}

// item has one of a trace, an event and a request.
type item struct {
	at     model.Instant
	trace  *model.Trace
	event  *model.Event
	served model.Served
}

// NewReplay returns a Replay that gives what comes of the logs to use, which
// may keep it. The Replay's methods return the first error of use.
func NewReplay(use func(*model.Batch) error) *Replay { return &Replay{use: use} }

// Add takes the next stretch of the logs.
func (r *Replay) Add(in *model.Batch) error {
	for _, clock := range in.Gaps.Clocks {
		r.timelineOf(clock.Server).members.FixClock(clock)
	}
	traces, events, served := in.Traces, in.Events, in.Served
	// The three lists are merged by time, so that the result does not depend on the size of a batch.
	for len(traces)+len(events)+len(served) > 0 {
		traceAt, eventAt, servedAt := model.Never, model.Never, model.Never
		if len(traces) > 0 {
			traceAt = traces[0].Root().End
		}
		if len(events) > 0 {
			eventAt = events[0].At()
		}
		if len(served) > 0 {
			servedAt = served[0].End
		}
		switch next := min(traceAt, eventAt, servedAt); {
		case len(served) > 0 && next == servedAt:
			*r.room() = item{at: next, served: served[0]}
			served = served[1:]
		case len(traces) > 0 && next == traceAt:
			*r.room() = item{at: next, trace: traces[0]}
			traces = traces[1:]
		default:
			*r.room() = item{at: next, event: events[0]}
			events = events[1:]
		}
	}
	for _, log := range in.Coverage {
		r.timelineOf(log.Server).AddCoverage(log)
	}
	return r.emitAll()
}

// room returns the place for one more item.
func (r *Replay) room() *item {
	if r.count == witnesses {
		r.passFirst()
	}
	r.count++
	return &r.next[(r.first+r.count-1)%witnesses]
}

func (r *Replay) passFirst() {
	first := &r.next[r.first]
	if first.at-r.now >= stepLength/10 {
		r.moveClock()
	}
	var t *Timeline
	switch {
	case first.trace != nil:
		t = r.timelineOf(first.trace.Server)
		t.AddTrace(first.trace)
	case first.event != nil:
		t = r.timelineOf(first.event.Server)
		t.AddEvent(first.event)
	default:
		t = r.timelineOf(first.served.Server)
		t.AddServed(&first.served)
	}
	*first, r.first, r.count = item{}, (r.first+1)%witnesses, r.count-1
	if t.outSize >= batchSize {
		r.emit(t)
	}
}

func (r *Replay) moveClock() {
	earliest := model.Never
	for n := range r.count {
		// A line without a time is no witness.
		if at := r.next[(r.first+n)%witnesses].at; at > 0 {
			earliest = min(earliest, at)
		}
	}
	if r.now = max(r.now, earliest); r.now-r.advanced < stepLength {
		return
	}
	r.advanced = r.now
	for _, c := range r.clusters {
		c.Advance(r.now)
		if c.outSize >= batchSize {
			r.emit(c.Timeline)
		}
	}
}

// timelineOf returns the Timeline of a server's cluster, with its clock set.
func (r *Replay) timelineOf(server *model.Server) *Timeline {
	if r.latest == nil || r.latest.name != server.Cluster {
		i := slices.IndexFunc(r.clusters, func(c *cluster) bool { return c.name == server.Cluster })
		if i < 0 {
			i = r.addCluster(server.Cluster)
		}
		r.latest = r.clusters[i]
	}
	r.latest.Advance(r.now)
	return r.latest.Timeline
}

func (r *Replay) addCluster(name string) (index int) {
	if len(r.clusters) == maxClusters {
		oldest := r.clusters[0]
		oldest.out.Forgotten.ClosedEarly += int64(len(oldest.open))
		oldest.Finish()
		r.emit(oldest.Timeline)
		r.clusters = slices.Delete(r.clusters, 0, 1)
	}
	r.clusters = append(r.clusters, &cluster{New(), name})
	return len(r.clusters) - 1
}

// Drain judges all traces that wait, for a live log that has been quiet for so long.
func (r *Replay) Drain(silence time.Duration) error {
	for r.count > 0 {
		r.passFirst()
	}
	for _, c := range r.clusters {
		c.Hurry(silence)
	}
	return r.emitAll()
}

// Finish judges all that is left, and closes all incidents.
func (r *Replay) Finish() error {
	for r.count > 0 {
		r.passFirst()
	}
	for _, c := range r.clusters {
		c.Finish()
		c.out.Gaps.Clocks = c.members.SteadyClocks()
	}
	return r.emitAll()
}

func (r *Replay) emitAll() error {
	for _, c := range r.clusters {
		r.emit(c.Timeline)
	}
	return r.err
}

func (r *Replay) emit(t *Timeline) {
	if out := t.Take(); r.err == nil {
		r.err = r.use(out)
	}
}
