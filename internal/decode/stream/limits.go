package stream

import (
	"cmp"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/model"
)

// refuse gives up an entry that is too large. The rest of its lines are only counted.
func (d *Decoder) refuse(s *source) {
	h := &s.held
	d.heldSize -= len(h.text)
	if s.isInBlock() {
		d.out.Stats.Skip(model.BlockTooLarge, h.lines, h.place)
	} else {
		d.emitHeld(s) // What an entry says is in its first lines.
	}
	*h = heldEntry{skipReason: model.BlockTooLarge}
}

// keepLimits runs after each line or record.
func (d *Decoder) keepLimits() {
	if d.heldSize > MaxBlockSize {
		d.refuseLargest()
	}
	if d.sweepPause > 0 {
		d.sweepPause--
	} else if d.framer.reader.IsFull() {
		d.forgetUnusedSources()
	}
}

// refuseLargest brings all open entries together back under the limit. It makes
// some room, so that the next line does not need another search.
func (d *Decoder) refuseLargest() {
	bySize := slices.Clone(d.framer.sources)
	slices.SortStableFunc(bySize, func(a, b *source) int { return cmp.Compare(len(b.held.text), len(a.held.text)) })
	for _, s := range bySize {
		if d.heldSize <= MaxBlockSize/8*7 {
			return
		}
		d.refuse(s)
	}
}

// forgetUnusedSources makes room when a shipper's file holds the lines of very
// many pods. Those without a known line go first, and then those that gave nothing.
func (d *Decoder) forgetUnusedSources() {
	// If little can be forgotten, a search after every line would take quadratic time.
	d.sweepPause = envelope.MaxSources / 10
	d.framer.forget(func(s *source) bool { return !s.coverage.hasKnownLine && len(s.servers) == 0 && !s.held.isKept })
	if len(d.framer.sources) > envelope.MaxSources/2 {
		d.framer.forget(func(s *source) bool { return len(s.servers) == 0 && !s.held.isKept && s.history.Version == "" })
	}
}

// forget removes the sources that are unused, and frees their places in the limit.
func (f *framer) forget(isUnused func(*source) bool) {
	inUse := map[*envelope.Origin]bool{}
	f.sources = slices.DeleteFunc(f.sources, func(s *source) bool {
		if s == f.latest || !isUnused(s) {
			inUse[s.key.Origin] = true
			return false
		}
		f.to.removeSource(s)
		delete(f.index, s.key)
		return true
	})
	f.reader.KeepOnly(inUse)
}
