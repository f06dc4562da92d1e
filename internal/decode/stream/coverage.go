package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/model"
)

// maxDisorder is how far a line's time may lie before that of the line above it.
// A thread reads the clock first and then waits for its turn to write.
const maxDisorder = 10 * time.Second

// farAhead is how much later than both its neighbours a line must be, for its time to count as wrong.
const farAhead = time.Minute

// coverage is what a source remembers of its first and last line. The last
// header is in the calendar, so an ordinary line costs a few comparisons.
type coverage struct {
	// hasKnownLine leaves out the lines of etcd and kine, which make their own server.
	hasKnownLine bool
	firstHeader  klog.Stamp
	// firstWrapper is when a wrapper saw the first header, if its time has a zone.
	firstWrapper time.Time
	// number counts the sources of the input, in the order of their first headers.
	number int
	// earliest and latest bound the headers at which the time went back, as in logs that were joined.
	earliest, latest klog.Stamp
	// first and last bound the lines that have a whole date and no header. The newest of
	// them waits in unconfirmed, until the next shows whether it was far ahead.
	first, last, unconfirmed time.Time
	// hasLocalTime is set if one of those prints no zone.
	hasLocalTime bool
}

func (c *coverage) add(at time.Time) {
	if c.unconfirmed.After(c.last) && !c.isFarAheadOf(at) {
		c.last = c.unconfirmed
	}
	if c.unconfirmed = at; c.first.IsZero() || at.Before(c.first) {
		c.first = at
	}
}

// isFarAheadOf reports whether the newest line is far ahead of the lines before it, and of one at that time.
func (c *coverage) isFarAheadOf(next time.Time) bool {
	return c.unconfirmed.After(next) && c.unconfirmed.Sub(next) > farAhead && c.unconfirmed.Sub(c.last) > farAhead
}

// bounds returns the times of the first and last line that has a whole date, or zeros.
func (c *coverage) bounds() (first, last time.Time) {
	if c.unconfirmed.After(c.last) {
		return c.first, c.unconfirmed
	}
	return c.first, c.last
}

// noteLine takes the first line of an entry, kept or not.
func (d *Decoder) noteLine(s *source, line *envelope.Line, class *format.Line) {
	if class.Kind == format.KlogText {
		d.noteHeader(s, class.Header.Stamp, line.Time)
	} else if s.calendar.latest.Month == 0 {
		if written, ok := line.Time.Read(); ok {
			s.coverage.add(written.Instant())
			d.noteDate(written.Instant())
		}
	}
}

func (d *Decoder) noteHeader(s *source, stamp klog.Stamp, wrapper envelope.Timestamp) {
	c := &s.calendar
	if back := c.stepBack(c.latest, stamp); back > maxDisorder {
		if back <= farAhead || c.previous.Month == 0 || c.stepBack(c.previous, stamp) > maxDisorder {
			d.noteTimeWentBack()
			s.coverage.noteStepBack(c.latest, stamp)
		}
	}
	c.observe(stamp)
	isFirst := s.coverage.firstHeader.Month == 0
	if isFirst {
		d.noteFirstHeader(s, stamp, wrapper)
	}
	d.compareWithMoment(s)
	if isFirst {
		c.beside.firstOffset = c.offset
	}
}

func (c *coverage) noteStepBack(from, to klog.Stamp) {
	if c.latest.Month == 0 || from.SinceNewYear() > c.latest.SinceNewYear() {
		c.latest = from
	}
	if c.earliest.Month == 0 || to.SinceNewYear() < c.earliest.SinceNewYear() {
		c.earliest = to
	}
}

func (d *Decoder) noteFirstHeader(s *source, stamp klog.Stamp, wrapper envelope.Timestamp) {
	c := &s.calendar
	d.clues.sources++
	s.coverage.number, s.coverage.firstHeader = d.clues.sources, stamp
	c.yearsPassed, c.firstYear, c.isSection = 0, c.year, d.IsInSection()
	d.expected.corrections[s.coverage.number].apply(c)
	written, isWrapped := wrapper.Read()
	if !isWrapped {
		d.noteUndated(stamp)
		return
	}
	d.noteDate(written.Instant())
	if c.year == 0 {
		c.showYear(nearestYear(stamp, written.Instant()))
	}
	if written.Zoned {
		s.coverage.firstWrapper = written.Instant()
	}
}

// noteTime takes the time of a line that prints its own year, kept or not.
func (d *Decoder) noteTime(s *source, at time.Time) {
	if c := &s.calendar; c.latest.Month == 0 && c.latestDated.After(at) && c.latestDated.Sub(at) > maxDisorder {
		if isInOrderAgain := s.coverage.isFarAheadOf(at) && s.coverage.last.Sub(at) <= maxDisorder; !isInOrderAgain {
			d.noteTimeWentBack()
		}
	}
	d.passed, s.calendar.latestDated = at, at
	s.coverage.add(at)
	d.noteDate(at)
	d.noteMoment(s, at)
}

func (d *Decoder) noteTimeWentBack() {
	d.out.Stats.TimeWentBack++
	d.out.Stats.Where.TimeWentBack.Note(d.framer.place)
}

// Finish is Flush at the end of the input. It also says what each source covered.
func (d *Decoder) Finish(out *model.Batch) {
	d.Flush(out)
	d.writeTo(out)
	defer d.stopWriting()
	d.framer.Section()
}

// removeSource gives the coverage of each program that wrote into the source.
func (d *Decoder) removeSource(s *source) {
	if s.coverage.hasKnownLine {
		d.serverOf(s)
	}
	covered := d.coverageOf(s)
	if span, ok := d.spanOf(s); ok && len(d.clues.ended) < maxSpans {
		d.clues.ended = append(d.clues.ended, span)
	}
	for _, known := range s.servers {
		covered.Server = known.server
		d.out.Coverage = append(d.out.Coverage, covered)
	}
}

func (d *Decoder) coverageOf(s *source) (covered model.Coverage) {
	c, zone := s.calendar, d.options.Zone
	var bounds model.Stats
	bounds.Cover(s.coverage.bounds())
	covered.IsZoneAssumed = s.coverage.hasLocalTime && zone == nil && !c.isZoneShown()
	if first, wrapper := s.coverage.firstHeader, s.coverage.firstWrapper; first.Month != 0 {
		if !c.isOffsetShown && !wrapper.IsZero() {
			c.learnOffset(first.In(nearestYear(first, wrapper)), wrapper)
		}
		year := c.year
		if year == 0 {
			year, covered.IsYearGuessed = latestYear(c.latest, d.ceiling()), d.isYearGuessed()
		}
		firstYear := year - c.yearsPassed
		// A guess that a later line has shown to be right is no longer one.
		covered.IsYearGuessed = covered.IsYearGuessed || (c.guessedYear != 0 && (c.guessedYear < firstYear || c.guessedYear > year))
		if covered.IsZoneAssumed = zone == nil && !c.isZoneShown(); covered.IsZoneAssumed {
			bounds.First, bounds.Last = time.Time{}, time.Time{} // They may be hours off the headers' clock.
		}
		add := func(wall, near time.Time) {
			at := c.instant(zone, wall, near)
			bounds.Cover(at, at)
		}
		add(c.latest.In(year), time.Time{})
		c.clocksWentBack = false
		if c.beside.isProven && !c.isOffsetShown {
			c.offset = c.beside.provenOffset // Daylight saving may have changed it since.
		}
		add(first.In(firstYear), wrapper)
		if s.coverage.latest.Month != 0 && c.yearsPassed == 0 {
			add(s.coverage.earliest.In(year), time.Time{})
			add(s.coverage.latest.In(year), time.Time{})
		}
	}
	covered.First, covered.Last = bounds.First, bounds.Last
	return covered
}

// IsInSection reports whether the latest line is in a section of a bundle, such as that of "minikube logs".
func (d *Decoder) IsInSection() bool { return d.framer.reader.IsInSection() }
