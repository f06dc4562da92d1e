package verdict

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// MaxLateness is how far behind a server's latest block another may end, and
	// still give the stalls that it would have given in order.
	MaxLateness = 5 * time.Second
	// holdAnswered is how long a group stays open once storage has answered.
	// The other waiting requests get their answers at about the same time.
	holdAnswered = 2 * time.Second
	// holdUnanswered is how long it stays open when its last waits gave up.
	// Storage may still be stalled, with others waiting unseen until the
	// server's own timeout of a minute ends them.
	holdUnanswered = 65 * time.Second
	// minOverlap is how long two waits must overlap to belong to one stall. A client
	// that gets its answer asks again at once, and may meet the next stall.
	minOverlap = 100 * time.Millisecond
	// A group that is this long is closed, so that a server that is slow all day still reports stalls.
	maxStallLength = 5 * time.Minute
	// maxWaits bounds each list of waits. A group only counts the requests past it.
	maxWaits = 10_000
)

// stallFinder groups one run's waits. Waits are first put in the order of
// their blocks' ends, and groups close by the log's time alone, so the result
// does not depend on when or in what batches the blocks arrive.
type stallFinder struct {
	// latest is the latest end of any block.
	latest time.Duration
	// queue holds the waits that a late block could still precede, in order.
	queue  []wait
	groups []group
	// unsureWaits holds the silentOther waits, which join a stall but do not shape it.
	unsureWaits []wait
	// reported is the end of the latest stall.
	reported time.Duration
	// spare is the memory of a closed group, for the next.
	spare   []wait
	telling Telling
}

// group is a set of waits that overlap, directly or through others.
type group struct {
	model.Interval
	// answered is the latest moment at which storage replied to one of them.
	answered time.Duration
	waits    []wait
	// moreRequests is how many requests there are beside those of waits.
	moreRequests int
	news         news
	// told holds what was last said of it while it lasts, or of each group that it was made of.
	told []*model.Stall
}

func compareWaits(a, b wait) int {
	if order := cmp.Or(cmp.Compare(a.printed, b.printed), cmp.Compare(a.Start, b.Start)); order != 0 {
		return order
	}
	return bytes.Compare(a.ref.Span[:], b.ref.Span[:])
}

// see notes the end of a block, before its waits are added. Like advance and
// flush, it appends the stalls that close to those given.
func (f *stallFinder) see(end time.Duration, closed []*model.Stall) []*model.Stall {
	f.latest = max(f.latest, end)
	if len(f.queue) >= maxWaits {
		closed = f.advance(f.queue[0].printed+1, closed)
	}
	return f.advance(f.latest-MaxLateness, closed)
}

func (f *stallFinder) add(w wait) {
	if f.telling == NoStalls {
		return
	}
	if len(f.queue) == 0 || f.queue[len(f.queue)-1].printed < w.printed {
		f.queue = append(f.queue, w)
	} else if at, repeated := slices.BinarySearchFunc(f.queue, w, compareWaits); !repeated {
		f.queue = slices.Insert(f.queue, at, w)
	}
}

// advance takes it that every block that ended before now has come.
func (f *stallFinder) advance(now time.Duration, closed []*model.Stall) []*model.Stall {
	due := 0
	for ; due < len(f.queue) && f.queue[due].printed < now; due++ {
		closed = f.closeBefore(f.queue[due].printed, closed)
		f.join(f.queue[due])
	}
	f.queue = slices.Delete(f.queue, 0, due)
	return f.closeBefore(now, closed)
}

func (f *stallFinder) flush(closed []*model.Stall) []*model.Stall {
	return f.advance(f.latest+2*holdUnanswered, closed)
}

func (f *stallFinder) join(w wait) {
	for len(f.unsureWaits) >= maxWaits || (len(f.unsureWaits) > 0 && f.unsureWaits[0].End < w.End-maxStallLength-holdUnanswered) {
		f.unsureWaits = f.unsureWaits[1:]
	}
	if w.evidence == silentOther {
		f.unsureWaits = append(f.unsureWaits, w)
		return
	}
	// What was reported stands; a wait that began within it counts from its end.
	w.Start = max(w.Start, f.reported)
	if w.Length() < minWait {
		return
	}
	joined := group{Interval: w.Interval, news: news{w.Start, w.printed}}
	if w.answered {
		joined.answered = w.End
	}
	f.groups = slices.DeleteFunc(f.groups, func(g group) bool {
		if !g.takes(&w) {
			return false
		}
		joined.Interval, joined.answered = joined.Union(g.Interval), max(joined.answered, g.answered)
		joined.news, joined.told = joined.news.with(g.news), append(joined.told, g.told...)
		joined.moreRequests += g.moreRequests
		if len(g.waits) > len(joined.waits) {
			g.waits, joined.waits = joined.waits, g.waits
		}
		joined.waits = append(joined.waits, g.waits...)
		return true
	})
	if joined.waits == nil {
		joined.waits, f.spare = f.spare[:0], nil
	}
	if len(joined.waits) < maxWaits {
		joined.waits = append(joined.waits, w)
	} else if w.isRequest && w.isFirst {
		joined.moreRequests++
	}
	f.groups = append(f.groups, joined)
}

// closeBefore closes the groups that no block from now on can join, and looks at those that last, earliest first.
func (f *stallFinder) closeBefore(now time.Duration, closed []*model.Stall) []*model.Stall {
	for {
		first, due := none, now
		for i := range f.groups {
			at := f.groups[i].deadline()
			if f.telling == WhileLasting {
				at = min(at, f.groups[i].nextLook())
			}
			if at < due {
				first, due = i, at
			}
		}
		if first == none {
			return closed
		}
		if g := &f.groups[first]; due < g.deadline() {
			if found := g.look(f.unsureWaits); found != nil {
				found.KnownAt, closed = due, append(closed, found)
			}
			continue
		}
		if found := f.groups[first].close(f.unsureWaits); found != nil {
			found.KnownAt, closed, f.reported = due, append(closed, found), max(f.reported, found.End)
		}
		f.spare = f.groups[first].waits
		f.groups = slices.Delete(f.groups, first, first+1)
	}
}

// takes reports whether a wait belongs to the group. A client that timed out
// retries at once. Storage has not answered, so the stall goes on.
func (g *group) takes(w *wait) bool {
	overlap := g.Overlap(w.Interval)
	return overlap >= minOverlap || (!g.endsAnswered() && g.Length() >= longWait && w.End > g.End && overlap >= -maxCallGap)
}

func (g *group) endsAnswered() bool { return g.answered >= g.End-holdAnswered/2 }

func (g *group) deadline() time.Duration {
	switch {
	case g.Length() >= maxStallLength:
		return g.End - 1
	case g.endsAnswered():
		return g.End + holdAnswered
	}
	return g.End + holdUnanswered
}
