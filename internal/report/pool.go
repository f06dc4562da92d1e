package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// burstGap is the longest calm within a burst. It is that of an episode of stalls.
	burstGap = time.Minute
	// leadingBursts is how many bursts of a class get the full share. That many episodes get a finding each.
	leadingBursts = 3
	// wideShare is how many places the slowest of all, and the latest, get for each place of one class.
	wideShare = 16
	// stallShare is the same for the stalls of an episode, and the requests that they held up.
	stallShare = 8
)

// pool keeps some of a log's requests, stalls or records, in bounded memory.
//
// Findings are known only at the end, so it keeps what a finding may come to cite:
// the longest of each class, and the members of each class's heaviest bursts.
// Keeping only the longest of all would lose most of a stall's requests.
type pool[T any] struct {
	// limit is a number of entries, and budget their bytes.
	limit, budget int
	// entries is in order of arrival.
	entries []*pooled[T]
	cost    int
	// added counts all entries that it was ever given.
	added int
	// open holds each class's latest burst.
	open map[class]*burst
}

// class is what the members of a finding have in common. There are few classes.
type class struct {
	server string
	kind   trouble.Kind
	detail string
}

// burst is a run of entries of one class that lie close together.
type burst struct {
	class class
	model.Interval
	total Millis
	count int
}

// pooled is one entry of a pool.
type pooled[T any] struct {
	item   *T
	class  class
	burst  *burst
	length Millis
	cost   int
	// rank is lower for an entry that is more worth keeping.
	rank int
}

func (p *pool[T]) add(item *T, c class, during model.Interval, cost int) {
	b := p.open[c]
	if b == nil || b.Overlap(during) < -burstGap {
		if p.open == nil {
			p.open = map[class]*burst{}
		}
		b = &burst{class: c, Interval: during}
		p.open[c] = b
	}
	length := Millis(during.Length())
	b.Interval, b.count = b.Union(during), b.count+1
	b.total += min(length, math.MaxInt64-b.total)
	p.entries = append(p.entries, &pooled[T]{item: item, class: c, burst: b, length: length, cost: cost})
	p.cost += cost
	p.added++
}

// isFull leaves room above the limits, so that the pool is seldom sorted.
func (p *pool[T]) isFull() bool { return len(p.entries) > p.limit*3/2 || p.cost > p.budget*3/2 }

// shrink makes room while the log is still being read. It spares the latest entries
// and the open bursts, since their stalls and their full weight are yet to come.
func (p *pool[T]) shrink() {
	p.rank(func(b *burst) bool { return p.open[b.class] == b })
	for i, e := range p.entries {
		e.rank = min(e.rank, (len(p.entries)-i)/wideShare)
	}
	kept := map[*pooled[T]]bool{}
	p.cost = 0
	for _, e := range p.best() {
		kept[e] = true
		p.cost += e.cost
	}
	p.entries = slices.DeleteFunc(p.entries, func(e *pooled[T]) bool { return !kept[e] })
}

// items returns what fits within the limits, with what is most worth keeping first.
func (p *pool[T]) items() (items []*T) {
	p.rank(func(*burst) bool { return false })
	for _, e := range p.best() {
		items = append(items, e.item)
	}
	return items
}

func (p *pool[T]) best() []*pooled[T] {
	sorted := slices.Clone(p.entries)
	slices.SortStableFunc(sorted, func(a, b *pooled[T]) int { return cmp.Compare(a.rank, b.rank) })
	cost := 0
	for i, e := range sorted {
		cost += e.cost
		if i == p.limit || cost > p.budget {
			return sorted[:i]
		}
	}
	return sorted
}

// rank gives each entry the best of its places: in its class, in its burst, and among all.
func (p *pool[T]) rank(isOpen func(*burst) bool) {
	longestFirst := slices.Clone(p.entries)
	slices.SortStableFunc(longestFirst, func(a, b *pooled[T]) int { return cmp.Compare(b.length, a.length) })
	places, inClass, inBurst := p.burstPlaces(), map[class]int{}, map[*burst]int{}
	for i, e := range longestFirst {
		inClass[e.class]++
		inBurst[e.burst]++
		tier := 1 + places[e.burst]/leadingBursts
		if isOpen(e.burst) {
			tier = 1
		}
		e.rank = inBurst[e.burst] * tier * tier
		if e.burst.class.kind == trouble.StorageStall {
			e.rank /= stallShare
		}
		e.rank = min(e.rank, inClass[e.class]-1)
		if e.length > 0 {
			e.rank = min(e.rank, i/wideShare)
		}
	}
}

// burstPlaces numbers the bursts of each class from 0, heaviest first.
func (p *pool[T]) burstPlaces() map[*burst]int {
	var bursts []*burst
	places := map[*burst]int{}
	for _, e := range p.entries {
		if _, known := places[e.burst]; !known {
			places[e.burst], bursts = 0, append(bursts, e.burst)
		}
	}
	slices.SortStableFunc(bursts, func(a, b *burst) int {
		return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(b.count, a.count))
	})
	inClass := map[class]int{}
	for _, b := range bursts {
		places[b] = inClass[b.class]
		inClass[b.class]++
	}
	return places
}
