package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// claim says what a stretch of a block's time went to.
type claim struct {
	model.Interval
	// rank decides between claims to the same moment: the higher is the more specific.
	rank int
	// cause is "" for a step that may have gone to several things. It hides the claims below it.
	cause  model.Cause
	detail string
	// answered is set if storage is seen to have replied at the end.
	answered bool
}

// Ranks. Between these, a span ranks by its depth.
const (
	rankGuess = iota
	rankRoot
	rankCall    = 1000
	rankWebhook = 2000
)

// attribution gives each moment of a block to its most specific claim, so that
// nothing is counted twice: not a webhook inside an etcd update, and not
// webhooks side by side.
type attribution struct {
	claims []claim
	// stretches is the result: claims cut so that none overlap, in order.
	stretches []claim
	active    []int
	// depths holds that of each item of the current trace.
	depths []int
	sums   shares
}

// none stands for no index.
const none = -1

// maxActive bounds the claims to one moment, which keeps the time linear.
const maxActive = 256

func (a *attribution) add(c claim) {
	if c.Length() > 0 {
		a.claims = append(a.claims, c)
	}
}

func (a *attribution) resolve(within model.Interval) {
	slices.SortStableFunc(a.claims, func(x, y claim) int { return cmp.Compare(x.Start, y.Start) })
	a.stretches, a.active = a.stretches[:0], a.active[:0]
	next, previous := 0, none
	for now := within.Start; now < within.End; {
		for ; next < len(a.claims) && a.claims[next].Start <= now; next++ {
			if len(a.active) < maxActive {
				a.active = append(a.active, next)
			}
		}
		a.active = slices.DeleteFunc(a.active, func(i int) bool { return a.claims[i].End <= now })
		until := within.End
		if next < len(a.claims) {
			until = min(until, a.claims[next].Start)
		}
		best := a.best()
		if best != none {
			until = min(until, a.claims[best].End)
			if best != previous {
				a.stretches = append(a.stretches, a.claims[best])
				a.stretches[len(a.stretches)-1].Start = now
			}
			a.stretches[len(a.stretches)-1].End = until
		}
		now, previous = until, best
	}
}

// best returns the active claim of the highest rank. Among equals it is the one
// that ends last, since that is the one being waited for.
func (a *attribution) best() int {
	best := none
	for _, i := range a.active {
		if best == none || cmp.Or(cmp.Compare(a.claims[i].rank, a.claims[best].rank), cmp.Compare(a.claims[i].End, a.claims[best].End)) > 0 {
			best = i
		}
	}
	return best
}

// shares sums the stretches by cause. The result is valid until the next call.
func (a *attribution) shares() shares {
	a.sums = a.sums[:0]
	for i := range a.stretches {
		if stretch := &a.stretches[i]; stretch.cause != "" {
			a.sums.add(explanation{cause: stretch.cause, length: stretch.Length()})
		}
	}
	for i := range a.sums {
		a.sums[i].detail = a.mainDetail(a.sums[i].cause)
	}
	return a.sums
}

// mainDetail returns the evidence for most of a cause's time.
func (a *attribution) mainDetail(cause model.Cause) string {
	if len(a.stretches) == 1 {
		return a.stretches[0].detail
	}
	type share struct {
		detail string
		time   time.Duration
	}
	const maxDetails = 32
	shares, best := make([]share, 0, maxDetails), share{}
	for i := range a.stretches {
		stretch := &a.stretches[i]
		if stretch.cause != cause {
			continue
		}
		sum := share{stretch.detail, stretch.Length()}
		if at := slices.IndexFunc(shares, func(s share) bool { return s.detail == sum.detail }); at >= 0 {
			sum.time += shares[at].time
			shares[at] = sum
		} else if len(shares) < maxDetails {
			shares = append(shares, sum)
		}
		if sum.time > best.time {
			best = sum
		}
	}
	return best.detail
}
