package waiting

import (
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// runLength is how many bytes are compressed together.
	runLength = 64 << 10
	// runSize is about how much memory a run takes beside its bytes, or with an item that is not packed.
	runSize = 512
)

// place is where an item stands in a Room.
type place struct {
	at model.Instant
	// number counts the items in order of arrival.
	number uint64
	// due is when it has waited enough, by the Room's clock.
	due time.Duration
}

func (p *place) isBefore(other *place) bool {
	return p.at < other.at || (p.at == other.at && p.number < other.number)
}

// run holds some items of one log that came in order. It is written, then
// closed, and then read. It may also hold just one item that is not packed.
type run struct {
	first, last place
	server      *model.Server
	hasTraces   bool
	// left is how many items it has.
	left  int
	loose *Item
	// compressed holds the bytes from when the run is closed until it is read.
	compressed []byte
	coder      coder
	size       int
}

// buffers holds memory for the bytes of one run.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// isOpen reports whether more items can be written.
func (r *run) isOpen() bool { return r.compressed == nil && !r.coder.isReading }

// exchangePlace stores a place by how it differs from the one before.
func (r *run) exchangePlace(before, p place) place {
	return place{
		at:     before.at + model.Instant(r.coder.exchange(uint64(p.at-before.at))),
		number: before.number + r.coder.exchange(p.number-before.number),
		due:    before.due + time.Duration(r.coder.exchange(uint64(p.due-before.due))),
	}
}

func (r *run) write(it *Item, p place) {
	if r.left > 0 {
		r.exchangePlace(r.last, p)
	}
	r.coder.item(it)
	r.last, r.left, r.size = p, r.left+1, runSize+cap(r.coder.out)
}

// close returns the memory that was written to, for the log's next run.
func (r *run) close() (spare []byte) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = s2.Encode((*buffer)[:cap(*buffer)], r.coder.out)
	r.compressed, spare, r.coder = slices.Clone(*buffer), r.coder.out[:0], coder{}
	r.size = runSize + len(r.compressed)
	return spare
}

func (r *run) beginToRead() {
	packed := r.coder.out
	if r.compressed != nil {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer, _ = s2.Decode((*buffer)[:cap(*buffer)], r.compressed) // It is what Encode gave.
		packed = *buffer
	}
	r.coder, r.compressed, r.size = coder{isReading: true, in: string(packed)}, nil, runSize+len(packed)
}

func (r *run) read() Item {
	r.left--
	if r.loose != nil {
		return *r.loose
	}
	if !r.coder.isReading {
		r.beginToRead()
	}
	it := r.coder.newItem(r.first.at, r.server, r.hasTraces)
	if r.left > 0 {
		r.first = r.exchangePlace(r.first, place{})
	}
	return it
}

// runHeap has the run with the earliest item on top.
type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h runHeap) Less(i, j int) bool { return h[i].first.isBefore(&h[j].first) }
func (h *runHeap) Push(added any)    { *h = append(*h, added.(*run)) }

func (h *runHeap) Pop() any {
	last := len(*h) - 1
	popped := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return popped
}
