package stream

import (
	"errors"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/meaning"
)

// parseBlock parses a block, also one that was wrapped. isCut says that its
// first line has lost its end.
func (d *Decoder) parseBlock(s *source, f *frame, text string) (block *traceblock.Block, isCut bool, err error) {
	if f.isWrapped {
		text = traceblock.Unwrap(text)
	}
	block, err = d.parser.Parse(text, meaning.HintsOf)
	// Only klog's own clock is exact enough to place a block. A wrapper's can be minutes late.
	if !f.hasHeader || !errors.Is(err, traceblock.ErrHeader) {
		return block, false, err
	}
	ended := s.calendar.latest.In(nearestYear(s.calendar.latest, s.calendar.headerTime(d, envelope.TimestampOf(s.held.time))))
	block, err = d.parser.ParseCut(text, ended, meaning.HintsOf)
	return block, true, err
}

// emitHeadless emits the lines of a block whose first line is missing or of no use, with what they still tell.
func (d *Decoder) emitHeadless(s *source, number int64, h *heldEntry, text string) {
	event := d.emitFragment(s, number, h, text)
	if block, err := d.parser.ParseHeadless(text, meaning.HintsOf); err == nil {
		event.LostBlock = kube.Headless(block)
		d.out.Stats.NoteFragment(event)
	}
}
