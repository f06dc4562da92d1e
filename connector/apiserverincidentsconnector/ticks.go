package apiserverincidentsconnector

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file deals with the wall clock: when the clusters were ticked, and the time in which they were not.

const (
	// After a restart the clusters rest, until the agents have come back and begun to send what they held
	// back. A pod takes a while to get traffic, and gRPC waits longer with each failure, up to two minutes.
	shortestRest = 25 * time.Second
	longestRest  = 160 * time.Second
	// shortestGap is more than a busy machine puts between two ticks.
	shortestGap = shortestRest / 2
)

// tickTimes holds the times of the latest ticks, so that the next process can repeat them.
type tickTimes []tickRun

// tickRun is Count ticks, a second apart.
type tickRun struct {
	From  model.Instant `json:"from"`
	Count int           `json:"count"`
}

func (r tickRun) at(n int) model.Instant { return r.From + time.Duration(n)*time.Second }

// add notes a tick, and returns the time that stands for it.
func (t *tickTimes) add(now time.Time) time.Time {
	if early := t.ago(0) + time.Second - model.InstantOf(now); early.Abs() < time.Second/2 {
		(*t)[len(*t)-1].Count++
		now = now.Add(early)
	} else {
		*t = append(*t, tickRun{model.InstantOf(now), 1})
	}
	for first := &(*t)[0]; t.ago(maxTicks) > 0; first = &(*t)[0] {
		if *first = (tickRun{first.at(1), first.Count - 1}); first.Count <= 0 {
			*t = (*t)[1:]
		}
	}
	return now
}

// ago returns the time of the tick that came n before the latest, or 0.
func (t tickTimes) ago(n int) model.Instant {
	for _, run := range slices.Backward(t) {
		if n < run.Count {
			return run.at(run.Count - 1 - n)
		}
		n -= run.Count
	}
	return 0
}

// all returns the times in order.
func (t tickTimes) all() (times []model.Instant) {
	for _, run := range t {
		for n := range run.Count {
			times = append(times, run.at(n))
		}
	}
	return times
}

// gap is a time in which a cluster was not ticked.
type gap struct {
	model.Interval
	// lag is how far the log's time was behind the wall clock.
	lag time.Duration
}

// tickOverGaps is tick for a cluster that outlasts its process. A gap is no silence of the logs, so
// their time stands still in it. It makes up for that once all that came meanwhile has been given.
func (c *cluster) tickOverGaps(now time.Time) {
	if now.Sub(c.ticked) >= shortestGap {
		if c.gap == nil {
			c.gap = &gap{Interval: model.Interval{Start: model.InstantOf(c.ticked)}, lag: patience.Live}
			if c.clock > 0 && !c.isAtRest() {
				c.gap.lag = max(patience.Live, c.gap.Start-c.clock)
			}
		}
		c.gap.End, c.ticked = model.InstantOf(now), now
	}
	c.tick(now)
	if c.gap == nil || c.waiting.Earliest() < c.gap.End-c.gap.lag {
		return
	}
	if c.clock > 0 && !c.isAtRest() {
		c.moveClock(min(c.clock+c.gap.Length(), c.waiting.Earliest(), model.InstantOf(now)-c.gap.lag), now)
	}
	c.gap = nil
}
