// Package stream decodes a log into the model's traces and events. It is the
// only way in for the receiver, the connector and the command, so the same
// lines give the same result in all three.
//
// envelope takes a line's wrapper off, format says what kind of line it is, and
// the framer puts it with its entry. When the entry ends, it is parsed, the
// calendar supplies year and zone, and kube says what it means.
package stream

import (
	"bytes"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Decoder decodes one input, which may hold several sources. It never goes
// back: a caller that may have to deliver a batch twice keeps the batch.
// It is not safe for concurrent use.
type Decoder struct {
	options Options
	framer  framer
	// clues come from the lines so far, and expected from those ahead.
	clues, expected Clues
	// passed is the latest time, from any source, that came with its year.
	passed time.Time
	// inherited holds what the sources showed in the part of the log before this one.
	inherited map[sourceName]*source

	// heldSize is the size of the entries that all sources hold.
	heldSize int
	// sweepPause counts down the lines until unused sources may be looked for again.
	sweepPause int

	// names holds the strings of Batch.Served.
	names names

	// out and now are set for the length of one call.
	out *model.Batch
	now time.Time

	// These hold nothing from one entry to the next.
	parser       traceblock.Parser
	entry        klog.Entry
	storageEntry etcd.Entry
	summary      audit.Summary
	text         []byte
}

// NewDecoder returns a Decoder for an input of that origin.
func NewDecoder(options Options, origin envelope.Origin) *Decoder {
	d := &Decoder{options: options}
	d.framer = newFramer(origin, d)
	return d
}

// sourceName is equal for a source in all parts of a rotated log.
type sourceName struct {
	instance, component string
	isStdout            bool
}

func nameOf(key envelope.Source) sourceName {
	return sourceName{key.Origin.Instance(), key.Origin.Component, key.Stdout}
}

// Successor returns a Decoder for another part of the same log. It knows the
// year, zone and version that this one has seen, and may run beside it.
func (d *Decoder) Successor(origin envelope.Origin) *Decoder {
	next := NewDecoder(d.options, origin)
	next.expected, next.passed, next.inherited = d.expected, d.passed, map[sourceName]*source{}
	for _, s := range d.framer.sources {
		next.inherited[nameOf(s.key)] = &source{hasSeenHeader: s.hasSeenHeader, calendar: s.calendar, history: s.history.Successor()}
	}
	return next
}

func (d *Decoder) addSource(s *source) {
	s.calendar = calendar{year: d.options.Year, offset: d.expected.Date.Offset, isOffsetPrinted: d.expected.Date.Zoned}
	if name := nameOf(s.key); d.inherited[name] != nil {
		earlier := d.inherited[name]
		s.hasSeenHeader, s.calendar, s.history = earlier.hasSeenHeader, earlier.calendar, earlier.history
		s.history.Introduce(s.named)
		delete(d.inherited, name)
	}
	d.followProgram(s)
}

// SetPath names the file that the following lines come from, from its first line on.
func (d *Decoder) SetPath(path string) { d.framer.place = model.Place{Path: validText(path)} }

// SetLine gives the number in its file of the next line or record.
func (d *Decoder) SetLine(number int64) { d.framer.place.Line = number - 1 }

// Decode reads whole lines. The last one needs no new line.
func (d *Decoder) Decode(lines []byte, out *model.Batch) {
	d.writeTo(out)
	defer d.stopWriting()
	for len(lines) > 0 {
		var line []byte
		line, lines, _ = bytes.Cut(lines, []byte{'\n'})
		d.framer.countLine()
		d.noteRawLine(line)
		d.framer.reader.ReadLine(line, &d.framer)
		d.keepLimits()
	}
}

// DecodeRecord reads one record of an export or a pipeline.
func (d *Decoder) DecodeRecord(record *envelope.Record, out *model.Batch) {
	d.writeTo(out)
	defer d.stopWriting()
	d.framer.countLine()
	d.framer.reader.ReadRecord(record, &d.framer)
	d.keepLimits()
}

// EmitWhole emits the entries that look whole. It holds on to open blocks and
// to entries that promise more lines.
func (d *Decoder) EmitWhole(out *model.Batch) {
	d.writeTo(out)
	defer d.stopWriting()
	for _, s := range d.framer.sources {
		if s.held.isKept && !s.isOpen() {
			d.framer.end(s)
		}
	}
}

// Flush emits all that is held. An open block comes out marked incomplete.
func (d *Decoder) Flush(out *model.Batch) { d.flush(out, false) }

// Release is Flush for an input that has only gone quiet. If the rest of an
// open block comes after all, the whole block comes out, under the same IDs.
func (d *Decoder) Release(out *model.Batch) { d.flush(out, true) }

func (d *Decoder) flush(out *model.Batch, keepBlocks bool) {
	d.writeTo(out)
	defer d.stopWriting()
	d.framer.reader.Flush(&d.framer)
	for _, s := range d.framer.sources {
		switch {
		case !s.held.isKept:
			// An entry that is being skipped stays so, should more of it come.
		case !keepBlocks || s.kind != blockEntry:
			d.framer.end(s)
		case !s.held.isReleased:
			d.emitHeld(s)
			s.held.isReleased = true
		}
	}
}

// Holding reports whether Flush has anything to emit.
func (d *Decoder) Holding() bool {
	return d.framer.reader.Holding() || slices.ContainsFunc(d.framer.sources, func(s *source) bool { return s.held.isWaiting() })
}

func (d *Decoder) writeTo(out *model.Batch) {
	d.out, d.framer.stats, d.now = out, &out.Stats, d.options.Now()
}

// stopWriting lets go of the batch and the text, which would otherwise live as long as the Decoder.
func (d *Decoder) stopWriting() { d.out, d.framer.stats, d.summary = nil, nil, audit.Summary{} }
