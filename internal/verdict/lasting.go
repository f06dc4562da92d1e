package verdict

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file tells of a stall while it lasts. Its end may be hours away, and an alert cannot wait for that.

// firstLook is how long the waits that give up together are waited for.
const firstLook = time.Second

// Telling says which stalls TakeStalls gives.
type Telling uint8

const (
	// WhenClosed gives each stall once.
	WhenClosed Telling = iota
	// WhileLasting also gives it each time that it has grown.
	WhileLasting
	// NoStalls is for a caller that wants only verdicts.
	NoStalls
)

// Tell must be called before the first trace.
func (e *Engine) Tell(which Telling) { e.telling = which }

// news is what a group has gained since it was last looked at.
type news struct {
	// start is the earliest start of its new waits, and printed the earliest end of their blocks.
	start, printed model.Instant
}

var noNews = news{model.Never, model.Never}

func (n news) with(other news) news {
	return news{min(n.start, other.start), min(n.printed, other.printed)}
}

// nextLook returns when the group is to be looked at, or Never. Most groups have closed by then.
func (g *group) nextLook() model.Instant {
	switch {
	case g.news == noNews:
		return model.Never
	case g.told == nil && !g.endsAnswered():
		return g.news.printed + firstLook
	}
	return g.news.printed + model.GrowthInterval
}

// look returns the stall that the group is so far, or nil.
func (g *group) look(unsureWaits []wait) *model.Stall {
	g.news = noNews
	found := g.stall(unsureWaits)
	if found != nil {
		found.IsLasting, found.Replaces, g.told = true, g.told, []*model.Stall{found}
	}
	return found
}

// close returns the stall that the group was, or nil. One that was told of gets its end in any case.
func (g *group) close(unsureWaits []wait) *model.Stall {
	found := g.stall(unsureWaits)
	if found == nil && g.told != nil {
		found = &model.Stall{Interval: g.Interval, Requests: g.told[0].Requests, Links: g.told[0].Links, Leases: g.told[0].Leases}
	}
	if found != nil {
		found.Replaces = g.told
	}
	return found
}

// Untold gives the start of each wait that no stall has told of, and that may yet be in one.
func (e *Engine) Untold(yield func(start model.Instant)) {
	for _, s := range e.servers.Values() {
		for _, r := range s.runs {
			for i := range r.stalls.queue {
				yield(r.stalls.queue[i].Start)
			}
			for i := range r.stalls.groups {
				yield(r.stalls.groups[i].news.start)
			}
		}
	}
}
