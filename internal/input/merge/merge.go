// Package merge puts what the logs gave in order of time, in bounded memory. A Sorter
// orders the items of one log, and Merge those of all.
package merge

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/klogtrace/klogtrace/internal/input/scratch"
)

// maxMerged is how many queues are merged at a time, each with a page in memory.
const maxMerged = 32

// Message is what a log sends while it is being decoded.
type Message struct {
	Items []Item
	// IsPause says that a pipe is making its reader wait, and IsQuiet that it has given nothing for a while.
	IsPause, IsQuiet bool
}

// Input gives items in order: those in a queue, or those that a log sends.
type Input struct {
	queue    *queue
	messages <-chan Message

	items []Item
	// rank decides between equal times.
	rank int
}

// Sent returns the Input of a log that sends its items while it is being decoded.
func Sent(messages <-chan Message) *Input { return &Input{queue: &queue{}, messages: messages} }

// Merge gives use the items of all inputs, oldest first. It calls idle before it waits for a pipe that has paused.
func Merge(ctx context.Context, inputs []*Input, space *scratch.Space, use func(Item) error, idle func() error) error {
	inputs, err := reduce(ctx, inputs, space)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	m := merger{use: use, idle: idle}
	return m.merge(ctx, inputs)
}

// merger always takes the oldest of the inputs' next items.
type merger struct {
	use  func(Item) error
	idle func() error

	ready inputHeap
	// quiet holds the pipes that the other logs do not wait for.
	quiet []*Input
}

func (m *merger) merge(ctx context.Context, inputs []*Input) error {
	for i, c := range inputs {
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
	if i := slices.IndexFunc(m.quiet, func(c *Input) bool { return len(c.messages) > 0 }); i >= 0 {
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
	c.items[0], c.items = Item{}, c.items[1:]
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
func (m *merger) refill(c *Input) (err error) {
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
		case next.IsQuiet:
			m.quiet = append(m.quiet, c)
			return nil
		case next.IsPause:
			if err = m.idle(); err != nil {
				return err
			}
		default:
			c.items = next.Items
		}
	}
	heap.Push(&m.ready, c)
	return nil
}

// reduce merges neighbouring queues into longer ones, until few enough are left
// for the last merge. The order comes out as if all had been merged at once.
func reduce(ctx context.Context, inputs []*Input, space *scratch.Space) ([]*Input, error) {
	for {
		inputs = slices.DeleteFunc(inputs, func(c *Input) bool { return c.messages == nil && c.queue.isEmpty() })
		var fewer []*Input
		for rest := inputs; len(inputs) > maxMerged && len(rest) > 0; {
			n := slices.IndexFunc(rest[:min(len(rest), maxMerged)], func(c *Input) bool { return c.messages != nil })
			if n < 0 {
				n = min(len(rest), maxMerged)
			}
			if n <= 1 {
				fewer, rest = append(fewer, rest[0]), rest[1:]
				continue
			}
			merged := &queue{space: space}
			m := merger{use: merged.add}
			if err := cmp.Or(m.merge(ctx, rest[:n]), merged.closePage()); err != nil {
				return nil, err
			}
			fewer, rest = append(fewer, &Input{queue: merged}), rest[n:]
		}
		if len(fewer) == 0 || len(fewer) == len(inputs) {
			return inputs, nil
		}
		inputs = fewer
	}
}

type inputHeap []*Input

func (h inputHeap) Len() int { return len(h) }

func (h inputHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].items[0].At, h[j].items[0].At), cmp.Compare(h[i].rank, h[j].rank)) < 0
}

func (h inputHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h *inputHeap) Push(c any) { *h = append(*h, c.(*Input)) }

func (h *inputHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
