package input

import (
	"cmp"
	"container/heap"
	"context"
	"slices"
)

// maxMerged is how many queues are merged at a time, each with a page in memory.
const maxMerged = 32

// message is what a log sends while it is being decoded.
type message struct {
	items []item
	// isPause says that a pipe is making its reader wait, and isQuiet that it has given nothing for a while.
	isPause, isQuiet bool
}

// cursor is an iterator over the items of one log: first those in its queue, then those that it sends.
type cursor struct {
	queue *queue
	// messages is nil if the whole log is in the queue.
	messages <-chan message

	items []item
	// rank decides between equal times.
	rank int
}

// merger always takes the oldest of the logs' next items. It never looks further
// ahead, so a log whose time jumps costs no memory, and keeps its own order.
type merger struct {
	use func(item) error
	// idle is called before waiting for a pipe that has paused.
	idle func() error

	ready cursorHeap
	// quiet holds the pipes that the other logs do not wait for.
	quiet []*cursor
}

func (m *merger) merge(ctx context.Context, cursors []*cursor) error {
	for i, c := range cursors {
		c.rank = i
		if err := m.refill(c); err != nil {
			return err
		}
	}
	for len(m.ready)+len(m.quiet) > 0 {
		if err := cmp.Or(context.Cause(ctx), m.step()); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (m *merger) step() error {
	if i := slices.IndexFunc(m.quiet, func(c *cursor) bool { return len(c.messages) > 0 }); i >= 0 {
		return m.wake(i)
	}
	if len(m.ready) == 0 {
		if err := m.idle(); err != nil {
			return err
		}
		return m.wake(0) // A quiet pipe keeps sending messages, so this wait is short.
	}
	c := m.ready[0]
	it := c.items[0]
	c.items[0], c.items = item{}, c.items[1:]
	if err := m.use(it); err != nil {
		return err
	}
	if len(c.items) > 0 {
		heap.Fix(&m.ready, 0)
		return nil
	}
	heap.Pop(&m.ready)
	return m.refill(c)
}

func (m *merger) wake(i int) error {
	c := m.quiet[i]
	m.quiet = slices.Delete(m.quiet, i, i+1)
	return m.refill(c)
}

// refill waits until the log has more items, has gone quiet or has ended.
func (m *merger) refill(c *cursor) (err error) {
	if c.items, err = c.queue.next(); err != nil {
		return err
	}
	for len(c.items) == 0 {
		if c.messages == nil {
			return nil
		}
		switch next, isOpen := <-c.messages; {
		case !isOpen:
			return nil
		case next.isQuiet:
			m.quiet = append(m.quiet, c)
			return nil
		case next.isPause:
			if err = m.idle(); err != nil {
				return err
			}
		default:
			c.items = next.items
		}
	}
	heap.Push(&m.ready, c)
	return nil
}

// reduce merges neighbouring queues into longer ones, until few enough are left
// for the last merge. The order comes out as if all had been merged at once.
func reduce(ctx context.Context, cursors []*cursor, s *scratch) ([]*cursor, error) {
	for {
		cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.messages == nil && c.queue.isEmpty() })
		var fewer []*cursor
		for rest := cursors; len(cursors) > maxMerged && len(rest) > 0; {
			n := slices.IndexFunc(rest[:min(len(rest), maxMerged)], func(c *cursor) bool { return c.messages != nil })
			if n < 0 {
				n = min(len(rest), maxMerged)
			}
			if n <= 1 {
				fewer, rest = append(fewer, rest[0]), rest[1:]
				continue
			}
			merged := &queue{scratch: s}
			m := merger{use: func(it item) error { return merged.add(it) }}
			if err := cmp.Or(m.merge(ctx, rest[:n]), merged.closePage()); err != nil {
				return nil, err
			}
			fewer, rest = append(fewer, &cursor{queue: merged}), rest[n:]
		}
		if len(fewer) == 0 || len(fewer) == len(cursors) {
			return cursors, nil
		}
		cursors = fewer
	}
}

type cursorHeap []*cursor

func (h cursorHeap) Len() int { return len(h) }

func (h cursorHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].items[0].At, h[j].items[0].At), cmp.Compare(h[i].rank, h[j].rank)) < 0
}

func (h cursorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h *cursorHeap) Push(c any) { *h = append(*h, c.(*cursor)) }

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
