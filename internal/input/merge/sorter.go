package merge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/input/scratch"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxTie is how much older than the item before it an item may be, and still follow
	// it. Some programs cut their times to the second, and then only the order is right.
	maxTie = time.Second
	// coverageDelay puts a Coverage behind the last item of its source, ties included.
	coverageDelay = 2 * maxTie
	// maxLag is how far behind the others a source may be, in a log that counts as in order.
	maxLag = time.Minute
)

// Sorter puts the items of one log in order of time. It sorts two pages at a time and
// passes on the older, so an item that is dated far ahead just waits there. Where the
// time goes back further than that can mend, as at a bundle's next section, it begins
// a new run. A log that is in order is one run.
type Sorter struct {
	space   *scratch.Space
	waiting storedPage
	runs    []*queue
	// send, if set, takes the pages instead of the runs.
	send func([]Item) error

	// These are the times of the latest item of each kind.
	trace, event, served model.Instant
	// reached is the time of the latest item that was passed on.
	reached     model.Instant
	hasGoneBack bool
}

// NewSorter returns a Sorter that keeps its runs in that space.
func NewSorter(space *scratch.Space) *Sorter { return &Sorter{space: space} }

// Add takes the items of a batch.
func (s *Sorter) Add(batch *model.Batch) error {
	for _, t := range batch.Traces {
		s.waiting.add(Item{Trace: t, At: s.follow(&s.trace, t.Root().End), Size: t.Size()})
	}
	for _, e := range batch.Events {
		if !e.Time.IsZero() {
			s.follow(&s.event, model.InstantOf(e.Time))
		}
		s.waiting.add(Item{Event: e, At: s.event, Size: e.Size()})
	}
	for i := range batch.Served {
		s.waiting.add(Item{Served: &batch.Served[i], At: s.follow(&s.served, batch.Served[i].End), Size: batch.Served[i].Size()})
	}
	for i := range batch.Coverage {
		it := Item{Coverage: &batch.Coverage[i], At: max(s.trace, s.event, s.served), Size: model.CoverageSize}
		if last := it.Coverage.Last; !last.IsZero() {
			it.At = model.InstantOf(last) + coverageDelay
		}
		s.waiting.add(it)
	}
	return s.passPages(2 * PageSize)
}

// follow moves latest to at, unless that is a tie, and returns it.
func (s *Sorter) follow(latest *model.Instant, at model.Instant) model.Instant {
	s.hasGoneBack = s.hasGoneBack || at < *latest-maxLag
	if at > *latest || at < *latest-maxTie {
		*latest = at
	}
	return *latest
}

// passPages passes on the oldest page for as long as that much is waiting.
func (s *Sorter) passPages(size int) error {
	if s.waiting.size < size {
		return nil
	}
	rest := s.waiting.items
	slices.SortStableFunc(rest, func(a, b Item) int { return cmp.Compare(a.At, b.At) })
	for s.waiting.size >= size {
		n, taken := 0, 0
		for ; n < len(rest) && taken < PageSize; n++ {
			taken += rest[n].Size
		}
		if err := s.pass(rest[:n]); err != nil {
			return err
		}
		rest, s.waiting.size = rest[n:], s.waiting.size-taken
	}
	s.waiting.items = slices.Delete(s.waiting.items, 0, len(s.waiting.items)-len(rest))
	return nil
}

func (s *Sorter) pass(page []Item) error {
	back := s.reached - page[0].At
	s.reached, s.hasGoneBack = page[len(page)-1].At, s.hasGoneBack || back > maxLag
	if s.send != nil {
		return s.send(slices.Clone(page))
	}
	if back > 0 || len(s.runs) == 0 {
		s.runs = append(s.runs, &queue{space: s.space})
	}
	return s.runs[len(s.runs)-1].addPage(slices.Clone(page))
}

// IsInOrder reports whether the log has given some pages, and its time has never gone back far.
func (s *Sorter) IsInOrder() bool { return len(s.runs) > 0 && !s.hasGoneBack }

// IsEmpty reports whether the Sorter holds no item.
func (s *Sorter) IsEmpty() bool { return len(s.runs)+len(s.waiting.items) == 0 }

// Flush passes on the items that wait for more.
func (s *Sorter) Flush() error { return s.passPages(1) }

// TakeRuns returns all that has been passed on, to be merged.
func (s *Sorter) TakeRuns() []*Input {
	inputs := make([]*Input, len(s.runs))
	for i, run := range s.runs {
		inputs[i] = &Input{queue: run}
	}
	s.runs = nil
	return inputs
}

// SendRuns merges all that has been passed on, and sends it page by page.
func (s *Sorter) SendRuns(ctx context.Context, send func([]Item) error) error {
	var page storedPage
	err := Merge(ctx, s.TakeRuns(), s.space, func(it Item) error {
		if page.add(it); page.size < PageSize {
			return nil
		}
		full := page.items
		page = storedPage{}
		return send(full)
	}, nil)
	if err != nil || len(page.items) == 0 {
		return err
	}
	return send(page.items)
}

// Stream is SendRuns, after which each page is sent as soon as it is passed on.
func (s *Sorter) Stream(ctx context.Context, send func([]Item) error) error {
	s.send = send
	return s.SendRuns(ctx, send)
}

// Clear drops all items.
func (s *Sorter) Clear() {
	for _, run := range s.runs {
		run.clear()
	}
	*s = Sorter{space: s.space}
}
