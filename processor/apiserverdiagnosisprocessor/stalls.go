package apiserverdiagnosisprocessor

import (
	"iter"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

// This file finds stalls. Spans pass at once, in the order in which their logs happen to be read.
// A stall can wait, so it rests on all logs of its cluster in the order of time, as in the command.

const (
	// maxWaitingSize is about how many bytes all traces may take while they wait for their
	// places, and maxObservedSize while they wait for their verdicts. Past it, they are judged earlier.
	maxWaitingSize  = 2 << 20
	maxObservedSize = 8 << 20
	// maxObserved is about how many traces those are.
	maxObserved = 4096
	// pauseSize is about how many bytes a pause takes.
	pauseSize = 1024
	// forgetAfter is how long a silent cluster is remembered.
	forgetAfter = time.Hour
)

var patience = waiting.Patience{Live: 2 * time.Second, Backlog: 5 * time.Second, Longest: 2 * time.Minute, Size: 1 << 20}

// stallFinder follows any number of clusters. It is not safe for concurrent use.
type stallFinder struct {
	engine                    *verdict.Engine
	clusters                  map[string]*cluster
	waitingSize, observedSize int
	// past is nil unless a restart is to go on from here.
	past *past
	// now goes with the wall clock, but stands still while the logs wait for a backend.
	now time.Time
}

type cluster struct {
	// waiting holds what may yet be overtaken, and observed what waits for its verdict, in order.
	waiting  *waiting.Room
	observed []*observed
	// reached is the time of the latest trace to be observed.
	reached model.Instant
	// hasAllRequests is set if a pause can be told: it has an audit log or request lines.
	hasAllRequests bool
	heard          time.Time
}

// observed is a trace that has its place.
type observed struct {
	waiting.Item
	size  int
	since time.Time
	held  verdict.Undecided
}

func newStallFinder() *stallFinder {
	return &stallFinder{engine: verdict.NewForFew(maxObserved), clusters: map[string]*cluster{}, now: time.Now()}
}

func (f *stallFinder) add(traces []*model.Trace, pauses []model.Pause) {
	wall := model.InstantOf(time.Now())
	var c *cluster
	wait := func(it waiting.Item, age time.Duration) {
		f.waitingSize -= c.waiting.Size()
		c.waiting.Add(it, age, f.now)
		f.waitingSize += c.waiting.Size()
	}
	for _, t := range traces {
		c = f.clusterOf(t.Server)
		if c.hasAllRequests = c.hasAllRequests || (t.Request != nil && t.Source != model.SourceBlock); !verdict.IsBrief(t) {
			wait(waiting.Item{Trace: t, At: t.Root().End}, max(0, wall-t.Root().End))
		}
	}
	for _, pause := range pauses {
		c = f.clusterOf(pause.Server)
		wait(waiting.Item{Pause: &pause, At: pause.Start}, 0)
	}
	// Nearly every batch is of one cluster.
	if c != nil {
		f.observe(c, c.waiting.Surplus())
	}
	f.makeRoom()
}

func (f *stallFinder) clusterOf(server *model.Server) *cluster {
	c := f.clusters[server.Cluster]
	if c == nil {
		c = &cluster{waiting: waiting.NewRoom(patience, f.now)}
		f.clusters[server.Cluster] = c
	}
	c.heard = f.now
	return c
}

// makeRoom moves on the earliest part of all that waits.
func (f *stallFinder) makeRoom() {
	if f.waitingSize > maxWaitingSize {
		for _, c := range f.clusters {
			f.observe(c, c.waiting.Beyond(c.waiting.Size()*3/4))
		}
	}
	if f.observedSize > maxObservedSize {
		for _, c := range f.clusters {
			f.decide(c, (len(c.observed)+3)/4)
		}
	}
}

// pass lets some time go by.
func (f *stallFinder) pass(elapsed time.Duration) {
	f.now = f.now.Add(elapsed)
	f.past.forget(f.now)
	var undecided []*model.Server
	for name, c := range f.clusters {
		f.observe(c, c.waiting.Due(f.now))
		f.decide(c, c.countDue(f.now))
		undecided = slices.AppendSeq(undecided, c.waiting.Servers())
		for _, o := range c.observed {
			undecided = append(undecided, o.Trace.Server)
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
		f.observe(c, c.waiting.Beyond(0))
		f.decide(c, len(c.observed))
	}
	f.engine.Flush()
}

// take returns the stalls that have closed, but not those that were sent before a restart.
func (f *stallFinder) take() []*model.Stall {
	return slices.DeleteFunc(f.engine.TakeStalls(), f.past.wasSent)
}

// countDue returns how many of the observed can have their verdicts.
func (c *cluster) countDue(now time.Time) int {
	first := slices.IndexFunc(c.observed, func(o *observed) bool {
		// Something that could bear on it may have yet to be observed.
		isBehind := c.waiting.Earliest() < o.At+model.LongestRequest
		return c.hasAllRequests && c.reached-o.At < model.LookAhead && (now.Sub(o.since) < model.LookAhead || isBehind)
	})
	if first < 0 {
		return len(c.observed)
	}
	return first
}

// observe takes some items out of the cluster's room. The engine remembers only
// minutes of the logs, so it decides about the earlier ones as it goes.
func (f *stallFinder) observe(c *cluster, items iter.Seq[waiting.Item]) {
	f.waitingSize -= c.waiting.Size()
	for it := range items {
		if it.Pause != nil {
			f.engine.AddPause(*it.Pause)
			f.past.add(it, pauseSize, f.now)
			continue
		}
		for c.reached = it.At; len(c.observed) > 0 && c.reached-c.observed[0].At >= model.LookAhead; {
			f.decide(c, 1)
		}
		o := &observed{Item: it, size: it.Trace.Size(), since: f.now}
		f.engine.Hold(it.Trace, &o.held)
		c.observed, f.observedSize = append(c.observed, o), f.observedSize+o.size
	}
	f.waitingSize += c.waiting.Size()
}

func (f *stallFinder) decide(c *cluster, count int) {
	for _, o := range c.observed[:count] {
		f.observedSize -= o.size
		f.past.add(o.Item, o.size, f.now)
		f.engine.Decide(&o.held, f.now)
	}
	clear(c.observed[:count])
	c.observed = c.observed[count:]
}
