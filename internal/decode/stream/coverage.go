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

// coverage is what a source remembers of its first and last line. The last
// header is in the calendar, so an ordinary line costs a few comparisons.
type coverage struct {
	// hasKnownLine leaves out the lines of etcd and kine, which make their own server.
	hasKnownLine bool
	firstHeader  klog.Stamp
	// firstWrapper is when a wrapper saw the first header, if its time has a zone.
	firstWrapper time.Time
	// first and last bound the lines that have a whole date and no header.
	first, last time.Time
	// hasLocalTime is set if one of those prints no zone.
	hasLocalTime bool
}

func (c *coverage) add(at time.Time) {
	if c.first.IsZero() || at.Before(c.first) {
		c.first = at
	}
	if at.After(c.last) {
		c.last = at
	}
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
	if c.isWellAfter(stamp) {
		d.noteTimeWentBack()
	}
	c.observe(stamp)
	if s.coverage.firstHeader.Month != 0 {
		return
	}
	s.coverage.firstHeader, c.yearsPassed = stamp, 0
	written, isWrapped := wrapper.Read()
	if !isWrapped {
		d.noteUndated(stamp)
		return
	}
	d.noteDate(written.Instant())
	if c.year == 0 {
		c.year = nearestYear(stamp, written.Instant())
	}
	if written.Zoned {
		s.coverage.firstWrapper = written.Instant()
	}
}

// noteTime takes the time of a line that prints its own year, kept or not.
func (d *Decoder) noteTime(s *source, at time.Time) {
	if s.calendar.latest.Month == 0 && s.calendar.latestDated.Sub(at) > maxDisorder {
		d.noteTimeWentBack()
	}
	d.passed, s.calendar.latestDated = at, at
	s.coverage.add(at)
	d.noteDate(at)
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
	for _, known := range s.servers {
		covered.Server = known.server
		d.out.Coverage = append(d.out.Coverage, covered)
	}
}

func (d *Decoder) coverageOf(s *source) (covered model.Coverage) {
	bounds, c, zone := s.coverage, s.calendar, d.options.Zone
	isZoneAssumed := func() bool { return zone == nil && !c.isOffsetShown && !c.isOffsetPrinted }
	covered.IsZoneAssumed = bounds.hasLocalTime && isZoneAssumed()
	if first := bounds.firstHeader; first.Month != 0 {
		if !c.isOffsetShown && !bounds.firstWrapper.IsZero() {
			c.learnOffset(first.In(nearestYear(first, bounds.firstWrapper)), bounds.firstWrapper)
		}
		year := c.year
		if year == 0 {
			year, covered.IsYearGuessed = latestYear(c.latest, d.ceiling()), d.isYearGuessed()
		}
		firstYear := year - c.yearsPassed
		// A guess that a later line has shown to be right is no longer one.
		covered.IsYearGuessed = covered.IsYearGuessed || (c.guessedYear != 0 && (c.guessedYear < firstYear || c.guessedYear > year))
		covered.IsZoneAssumed = isZoneAssumed()
		if covered.IsZoneAssumed {
			bounds.first, bounds.last = time.Time{}, time.Time{} // They may be hours off the headers' clock.
		}
		bounds.add(c.instant(zone, c.latest.In(year), time.Time{}))
		c.clocksWentBack = false
		bounds.add(c.instant(zone, first.In(firstYear), bounds.firstWrapper))
	}
	covered.First, covered.Last = bounds.first, bounds.last
	return covered
}

// IsInSection reports whether the latest line is in a section of a bundle, such as that of "minikube logs".
func (d *Decoder) IsInSection() bool { return d.framer.reader.IsInSection() }
