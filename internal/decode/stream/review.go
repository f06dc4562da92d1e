package stream

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
)

// This file dates the sources of an input once more, when all of it and the logs
// beside it have been seen. Only a front end that can go back has a use for that.

const (
	// maxSpans is how many sources of one input are reviewed.
	maxSpans = 1000
	// maxWitnesses is how many spans of one group each is compared with.
	maxWitnesses = 200
	// minTwinLength is how long two logs must run side by side, for their clocks alone to show a zone.
	minTwinLength = 10 * time.Minute
)

// Span is what one source has shown of its dates.
type Span struct {
	// first and last bound the lines whose year is known, or are zero.
	first, last time.Time
	// hasZone is set if those are true moments. printedOffset is the zone that they were printed in.
	hasZone       bool
	printedOffset time.Duration

	// The rest is for a source with headers.
	number        int
	firstHeader   klog.Stamp
	calendar      calendar
	isYearGuessed bool
	needsZone     bool
}

// correction is the year of a source's first header, and its zone, where they are known.
type correction struct {
	year      int
	offset    time.Duration
	hasOffset bool
}

func (r correction) apply(c *calendar) {
	if r.year != 0 && c.year == 0 {
		c.showYear(r.year)
	}
	if r.hasOffset {
		c.offset, c.beside.isShown, c.beside.provenOffset, c.beside.isProven = r.offset, true, r.offset, true
	}
}

// Spans returns what the sources have shown so far.
func (d *Decoder) Spans() []Span {
	spans := slices.Clone(d.clues.ended)
	for _, s := range d.framer.sources[:min(len(d.framer.sources), maxSpans)] {
		if span, ok := d.spanOf(s); ok {
			spans = append(spans, span)
		}
	}
	if !slices.ContainsFunc(spans, Span.isDated) && d.clues.HasCloseDate() {
		spans = append(spans, Span{first: d.clues.Nearby, last: d.clues.Nearby})
	}
	return spans
}

func (s Span) isDated() bool { return !s.first.IsZero() }

func (d *Decoder) spanOf(s *source) (span Span, ok bool) {
	if !s.coverage.hasKnownLine && len(s.servers) == 0 {
		return span, false // The dates of another program may be of anything.
	}
	covered := d.coverageOf(s)
	span = Span{
		hasZone: !covered.IsZoneAssumed, printedOffset: s.calendar.beside.printed,
		number: s.coverage.number, firstHeader: s.coverage.firstHeader, calendar: s.calendar,
		isYearGuessed: covered.IsYearGuessed, needsZone: d.needsZone(s),
	}
	span.first, span.last = s.coverage.bounds()
	if span.number != 0 && s.calendar.year != 0 {
		span.first, span.last = covered.First, covered.Last
	} else if span.number != 0 {
		span.calendar.guessYear(d)
	}
	return span, span.number != 0 || span.isDated()
}

// Witnesses returns those of the spans that can date another log.
func Witnesses(witnesses, spans []Span) []Span {
	for _, span := range spans {
		if span.isDated() && len(witnesses) < maxWitnesses {
			witnesses = append(witnesses, span)
		}
	}
	return witnesses
}

// Review compares an input's spans with each other, and with groups of Witnesses from other logs, the
// nearest group first. It reports whether a Decoder that expects c would now date some line better.
func (c *Clues) Review(spans []Span, others ...[]Span) (isBetter bool) {
	own := Witnesses(nil, spans)
	c.corrections = map[int]correction{}
	for i := range spans {
		span := &spans[i]
		if span.number == 0 {
			continue
		}
		var found correction
		found.year = span.reviewYear(own, others)
		if guess := span.calendar.guessedFirstYear; found.year != 0 && guess != 0 && (found.year != guess || span.isYearGuessed) {
			isBetter = true
		} else if span.calendar.year == 0 {
			found.year = 0 // Line by line, the guesses are no worse.
		}
		if beside := &span.calendar.beside; span.needsZone && beside.isShown {
			found.offset, found.hasOffset = span.calendar.offset, true
			if beside.isProven {
				found.offset = beside.provenOffset
			}
			isBetter = isBetter || found.offset != beside.firstOffset
		} else if year := max(found.year, span.calendar.guessedFirstYear); span.needsZone && year > 0 {
			found.offset, found.hasOffset = span.reviewZone(year, own, others)
			isBetter = isBetter || found.hasOffset
		}
		c.corrections[span.number] = found
	}
	return isBetter
}

// walls returns the clocks of the first and last header, if the first is in that year.
func (s *Span) walls(year int) (first, last time.Time) {
	return s.firstHeader.In(year), s.calendar.latest.In(year + s.calendar.yearsPassed)
}

// reviewYear returns the year of the first header, or 0 if nothing shows it.
func (s *Span) reviewYear(own []Span, others [][]Span) int {
	switch {
	case s.calendar.year != 0:
		return s.calendar.firstYear
	case s.isDated() && !s.calendar.isSection:
		return 0 // Its own lines have dated the headers around them.
	case len(own) > 0:
		others = [][]Span{own}
	}
	for _, witnesses := range others {
		if year, distance := s.nearestYear(witnesses); distance <= closeDates {
			return year
		}
	}
	// A bundle is saved at one moment. A section that ends months from any date had gone quiet before it.
	if len(own) > 0 && s.calendar.isSection {
		const grace = 3 * closeDates
		end := slices.MaxFunc(own, func(a, b Span) int { return a.last.Compare(b.last) }).last
		return latestYear(s.calendar.latest, end.Add(grace)) - s.calendar.yearsPassed
	}
	return 0
}

// nearestYear finds the year in which the source ends, or else begins, nearest to a witness. Of equals it takes the latest.
func (s *Span) nearestYear(witnesses []Span) (year int, distance time.Duration) {
	distance = 2 * halfYear
	for i := range witnesses {
		w := &witnesses[i]
		apart := func(at time.Time) time.Duration { return max(0, w.first.Sub(at)-widestZone, at.Sub(w.last)-widestZone) }
		ending := nearestYear(s.calendar.latest, w.last) - s.calendar.yearsPassed
		for _, y := range [...]int{ending, ending - 1, nearestYear(s.firstHeader, w.first)} {
			first, last := s.walls(y)
			if d := min(apart(last), apart(first)+day); d < distance || (d == distance && y > year) {
				year, distance = y, d
			}
		}
	}
	return year, distance
}

// reviewZone looks for a log with a zone that this one runs beside in some zone, but not in UTC.
func (s *Span) reviewZone(year int, own []Span, others [][]Span) (offset time.Duration, isFound bool) {
	first, last := s.walls(year)
	for group, witnesses := range append([][]Span{own}, others...) {
		for i := range witnesses {
			w := &witnesses[i]
			if !w.hasZone {
				continue
			}
			beginsWith := func(offset time.Duration) bool { return (first.Sub(w.first) - offset).Abs() < nearby }
			endsWith := func(offset time.Duration) bool { return (last.Sub(w.last) - offset).Abs() < nearby }
			overlaps := func(offset time.Duration) bool {
				return first.Sub(w.last)-offset < nearby && w.first.Sub(last)+offset < nearby
			}
			twin, isZone := nearestZone(last.Sub(w.last))
			switch printed := w.printedOffset; {
			case beginsWith(0) || endsWith(0):
				return 0, false
			case isFound:
			case printed != 0 && (beginsWith(printed) || endsWith(printed) || (overlaps(printed) && !overlaps(0))):
				offset, isFound = printed, true
			case group > 0 && isZone && beginsWith(twin) && endsWith(twin) && last.Sub(first) >= minTwinLength:
				offset, isFound = twin, true // In one bundle, these may be two lives of a program.
			}
		}
	}
	return offset, isFound
}
