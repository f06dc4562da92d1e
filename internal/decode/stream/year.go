package stream

import (
	"bytes"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// closeDates is how far apart two logs may begin, for the year of one to be sure for the other.
const closeDates = 31 * day

// Clues is what an input has shown so far of its year and zone. A front end that can go
// back passes it to a new Decoder, which then dates the earlier lines too.
type Clues struct {
	// Date is the end of the first block, as printed. Until there is a block, it
	// is the time of the first entry or wrapper that has a year.
	Date scan.DateTime
	// IsWanted is set if lines before Date may have got a wrong year or zone.
	IsWanted bool
	// Nearby is a date that is less sure: that of another program's line, or of another log.
	Nearby time.Time

	isFromBlock bool
	firstHeader klog.Stamp
	// moment is the latest line that printed a zone.
	moment moment
	// sources counts those that have had a header, and ended has the spans of those that are over.
	sources int
	ended   []Span
	// corrections is what a Review of the whole input has found, by the number of the source.
	corrections map[int]correction
}

// Clues returns what the lines so far have shown.
func (d *Decoder) Clues() Clues { return d.clues }

// Expect takes the clues from text that lies ahead in the input.
func (d *Decoder) Expect(clues Clues) { d.expected = clues }

// Consider takes date as Nearby, if it is nearer to the first header's day.
func (c *Clues) Consider(date time.Time) {
	if !date.IsZero() && (c.Nearby.IsZero() || c.distance(date) < c.distance(c.Nearby)) {
		c.Nearby = date
	}
}

// HasCloseDate reports whether Nearby is close enough to leave no doubt of the year.
func (c *Clues) HasCloseDate() bool { return !c.Nearby.IsZero() && c.distance(c.Nearby) <= closeDates }

func (c *Clues) distance(date time.Time) time.Duration {
	return c.firstHeader.In(nearestYear(c.firstHeader, date)).Sub(date).Abs()
}

// noteUndated takes the first header of a source, if no wrapper gives it a year.
func (d *Decoder) noteUndated(stamp klog.Stamp) {
	if !d.clues.IsWanted && d.clues.Date.Wall.IsZero() {
		d.clues.IsWanted, d.clues.firstHeader = true, stamp
	}
}

func (d *Decoder) noteDate(at time.Time) {
	if d.clues.Date.Wall.IsZero() {
		d.clues.Date.Wall = at
	}
}

func (d *Decoder) noteBlock(s *source, block *traceblock.Block, start time.Time) {
	if s.calendar.latest.Month == 0 {
		s.coverage.add(start.Add(block.Duration()))
	}
	if c := &d.clues; !c.isFromBlock {
		c.Date, c.isFromBlock = block.Started, true
		c.Date.Wall = c.Date.Wall.Add(block.Duration())
		c.IsWanted = c.IsWanted || c.Date.Offset != 0
	}
}

// noteRawLine looks for a date at the start of any line, as most programs print one.
func (d *Decoder) noteRawLine(line []byte) {
	if !d.clues.Nearby.IsZero() || !d.clues.Date.Wall.IsZero() {
		return
	}
	// journalctl's heading ends with ", end at Wed 2023-02-22 15:50:00 UTC. --", or "ends at".
	if scan.HasPrefix(line, "-- ") {
		_, line, _ = bytes.Cut(line, []byte(", end"))
		line = line[max(0, bytes.IndexAny(line, "0123456789")):]
	}
	// k0s and k3s stamp their lines so, also behind the journal's prefix, which has no year.
	const maxPrefixLen = 128
	head := line[:min(len(line), maxPrefixLen)]
	if klog.LooksLikeHeader(line) && bytes.IndexByte(head, '=') < 0 {
		return // A log without blocks never shows its year, so all its lines come here.
	}
	if at := bytes.Index(head, []byte(`: time="`)); at >= 0 {
		line = line[at+len(": "):]
	}
	for _, before := range [...]string{`time="`, "[", `{"time":"`, "Log file created at: "} {
		line = bytes.TrimPrefix(line, []byte(before))
	}
	if written, n := scan.ReadDateTime(line); n > 0 && written.Instant().Before(d.now.Add(widestZone)) {
		d.clues.Nearby = written.Instant()
	}
}

// ceiling is the latest moment that a line with no other clue to its year can have.
func (d *Decoder) ceiling() time.Time {
	near := d.passed
	if near.IsZero() {
		if date := d.expected.Date.Wall; !date.IsZero() {
			return date.Add(30 * day) // Other sources in the input may have logged somewhat later.
		}
		near = d.expected.Nearby
		if near.IsZero() && d.clues.HasCloseDate() {
			near = d.clues.Nearby
		}
	}
	if !near.IsZero() && near.Add(halfYear).Before(d.now) {
		return near.Add(halfYear)
	}
	return d.now
}

func (d *Decoder) isYearGuessed() bool {
	return d.passed.IsZero() && d.expected.Date.Wall.IsZero() && !d.expected.HasCloseDate() && (!d.expected.Nearby.IsZero() || !d.clues.HasCloseDate())
}
