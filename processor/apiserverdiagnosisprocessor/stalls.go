package apiserverdiagnosisprocessor

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

// This file finds stalls. Spans pass at once, in the order in which their logs happen to be read.
// A stall can wait, so it rests on all logs of its cluster in the order of time, as in the command.

const (
	// A trace waits liveWait for earlier ones of other logs, and backlogWait if it came more than backlogAge after its time.
	liveWait    = 2 * time.Second
	backlogWait = 5 * time.Second
	backlogAge  = time.Minute
	// longestWait is how long a log that stays behind can hold up the others.
	longestWait = 2 * time.Minute
	// maxWaitingSize is about how many bytes all traces may take while they wait. Past it, they are judged earlier.
	maxWaitingSize = 8 << 20
	// forgetAfter is how long a silent cluster is remembered.
	forgetAfter = time.Hour
)

// stallFinder follows any number of clusters. It is not safe for concurrent use.
type stallFinder struct {
	engine   *verdict.Engine
	clusters map[string]*cluster
	size     int
	// past is nil unless a restart is to go on from here.
	past *past
	// now goes with the wall clock, but stands still while the logs wait for a backend.
	now time.Time
}

type cluster struct {
	// unsorted holds what may yet be overtaken, and observed what waits for its verdict, in order.
	unsorted, observed []*waiting
	byRequest          map[verdict.RequestKey]*waiting
	// latest holds the time of the latest trace of each log, and reached is that of the latest to be observed.
	latest  map[model.ServerKey]model.Instant
	reached model.Instant
	// hasAllRequests is set if a pause can be told: it has an audit log or request lines.
	hasAllRequests bool
	heard          time.Time
}

// waiting is a trace or a pause.
type waiting struct {
	trace *model.Trace
	pause model.Pause
	at    model.Instant
	size  int
	// sortedAt is when it has waited enough for the other logs.
	sortedAt time.Time
	// logs holds it once it is observed, with what other logs tell of its request.
	logs []verdict.Observed
}

func newStallFinder() *stallFinder {
	return &stallFinder{engine: verdict.New(), clusters: map[string]*cluster{}, now: time.Now()}
}

func (f *stallFinder) add(traces []*model.Trace, pauses []model.Pause) {
	wall := model.InstantOf(time.Now())
	wait := func(c *cluster, w *waiting) {
		if w.sortedAt = f.now.Add(liveWait); wall-w.at > backlogAge && w.trace != nil {
			w.sortedAt = f.now.Add(backlogWait)
		}
		c.unsorted, f.size = append(c.unsorted, w), f.size+w.size
	}
	for _, t := range traces {
		c := f.clusterOf(t.Server)
		if c.hasAllRequests = c.hasAllRequests || (t.Request != nil && t.Source != model.SourceBlock); verdict.IsBrief(t) {
			continue
		}
		log := t.Server.Key()
		at := model.InLogOrder(c.latest[log], t.Root().End)
		c.latest[log] = at
		wait(c, &waiting{trace: t.Clone(), at: at, size: t.Size()})
	}
	for _, pause := range pauses {
		const pauseSize = 1024
		wait(f.clusterOf(pause.Server), &waiting{pause: pause, at: pause.Start, size: pauseSize})
	}
	if f.size > maxWaitingSize {
		f.makeRoom()
	}
}

func (f *stallFinder) clusterOf(server *model.Server) *cluster {
	c := f.clusters[server.Cluster]
	if c == nil {
		c = &cluster{byRequest: map[verdict.RequestKey]*waiting{}, latest: map[model.ServerKey]model.Instant{}}
		f.clusters[server.Cluster] = c
	}
	c.heard = f.now
	return c
}

// makeRoom judges the earlier half of all that waits.
func (f *stallFinder) makeRoom() {
	for _, c := range f.clusters {
		half := (len(c.unsorted) + len(c.observed) + 1) / 2
		c.sort()
		f.observe(c, max(0, half-len(c.observed)))
		f.decide(c, min(half, len(c.observed)))
	}
}

// pass lets some time go by.
func (f *stallFinder) pass(elapsed time.Duration) {
	f.now = f.now.Add(elapsed)
	f.past.forget(f.now)
	var undecided []*model.Trace
	for name, c := range f.clusters {
		c.sort()
		f.observe(c, c.countSorted(f.now))
		f.decide(c, c.countDue(f.now))
		for _, w := range slices.Concat(c.unsorted, c.observed) {
			if w.trace != nil {
				undecided = append(undecided, w.trace)
			}
		}
		if len(c.unsorted) == 0 {
			clear(c.latest)
		}
		if f.now.Sub(c.heard) > forgetAfter {
			delete(f.clusters, name)
		}
	}
	f.engine.Tick(f.now, undecided...)
}

// flush judges all that waits, and closes all stalls.
func (f *stallFinder) flush() {
	for _, c := range f.clusters {
		c.sort()
		f.observe(c, len(c.unsorted))
		f.decide(c, len(c.observed))
	}
	f.engine.Flush()
}

// take returns the stalls that have closed, but not those that were sent before a restart.
func (f *stallFinder) take() []*model.Stall {
	return slices.DeleteFunc(f.engine.TakeStalls(), f.past.wasSent)
}

func (f *stallFinder) retire(w *waiting) {
	f.size -= w.size
	f.past.add(w, f.now)
}

func (c *cluster) sort() {
	slices.SortStableFunc(c.unsorted, func(a, b *waiting) int { return cmp.Compare(a.at, b.at) })
}

// countSorted returns how many have their places. None passes one that is still new,
// so a log that is read more slowly holds back the others while it is heard.
func (c *cluster) countSorted(now time.Time) (count int) {
	for i, w := range c.unsorted {
		if waited := now.Sub(w.sortedAt); (waited >= 0 && count == i) || waited >= longestWait {
			count = i + 1
		}
	}
	return count
}

// countDue returns how many of the observed can have their verdicts.
func (c *cluster) countDue(now time.Time) int {
	first := slices.IndexFunc(c.observed, func(w *waiting) bool {
		return c.hasAllRequests && c.reached-w.at < model.LookAhead && (now.Sub(w.sortedAt) < model.LookAhead || c.isBehind(w))
	})
	if first < 0 {
		return len(c.observed)
	}
	return first
}

// isBehind reports whether something that could bear on a trace has yet to be observed.
func (c *cluster) isBehind(w *waiting) bool {
	return len(c.unsorted) > 0 && c.unsorted[0].at < w.at+model.LongestRequest
}

// observe takes the first of the unsorted, which are sorted by now. The engine remembers only
// minutes of the logs, so it decides about the earlier ones as it goes.
func (f *stallFinder) observe(c *cluster, count int) {
	for _, w := range c.unsorted[:count] {
		if w.trace == nil {
			f.engine.AddPause(w.pause)
			f.retire(w)
			continue
		}
		for c.reached = w.at; len(c.observed) > 0 && c.reached-c.observed[0].at >= model.LookAhead; {
			f.decide(c, 1)
		}
		o := f.engine.Observe(w.trace)
		w.logs, c.observed = []verdict.Observed{o}, append(c.observed, w)
		if key, isRequest := o.Request(); isRequest {
			c.join(key, w)
		}
	}
	c.unsorted = slices.Delete(c.unsorted, 0, count)
}

// join puts two logs' traces of one request together. A block comes first, and keeps its place after its calls.
func (c *cluster) join(key verdict.RequestKey, later *waiting) {
	switch earlier := c.byRequest[key]; {
	case earlier == nil || slices.ContainsFunc(earlier.logs, func(o verdict.Observed) bool { return o.Trace().Source == later.trace.Source }):
		c.byRequest[key] = later
	case later.trace.Source == model.SourceBlock:
		later.logs, earlier.logs, c.byRequest[key] = append(later.logs, earlier.logs...), nil, later
	default:
		earlier.logs, later.logs = append(earlier.logs, later.logs...), nil
	}
}

func (f *stallFinder) decide(c *cluster, count int) {
	for _, w := range c.observed[:count] {
		if f.retire(w); len(w.logs) == 0 {
			continue
		}
		if key, _ := w.logs[0].Request(); c.byRequest[key] == w {
			delete(c.byRequest, key)
		}
		f.engine.Decide(w.logs, f.now)
	}
	clear(c.observed[:count])
	c.observed = c.observed[count:]
}
