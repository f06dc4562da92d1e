package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
)

const (
	day      = 24 * time.Hour
	halfYear = 183 * day
	// widestZone is the furthest that a zone is from UTC.
	widestZone = 14 * time.Hour
	// wrapperDelay is how much later than klog a wrapper may stamp a line, if
	// the difference of the two clocks is to count as the zone.
	wrapperDelay = 5 * time.Minute
)

// calendar supplies the year and zone that one source's clocks leave out.
type calendar struct {
	// year is that of the latest header, or 0 while it has to be guessed.
	year int
	// yearsPassed counts the New Years since the first header.
	yearsPassed int
	// firstYear is that of the first header, once a line has shown the year.
	firstYear int
	// guessedYear is the latest that was given to a line with no clue at all, or 0.
	guessedYear int
	// guessedFirstYear is what the guesses so far make of the first header's year, or -1 if they disagree.
	guessedFirstYear int
	// isSection is set for a section of a bundle, which is one log, and so never goes back by months.
	isSection bool
	// offset is the zone that the log has shown, if there is no setting.
	offset        time.Duration
	isOffsetShown bool
	// isOffsetPrinted is set if it comes from a block, and not from a wrapper.
	isOffsetPrinted bool
	// beside is what lines with a zone have shown of the headers beside them.
	beside zoneEvidence
	// latest is the latest header's stamp, kept or not, and previous the one before it.
	latest, previous klog.Stamp
	// clocksWentBack is set for the rest of a day on which they did.
	clocksWentBack bool
	// latestDated is the time of the latest line that printed its own year.
	latestDated time.Time
}

// leapYear is a year in which every stamp is a date.
const leapYear = 2000

// stepBack returns how far the time goes back from one header to another. It is below 0 if the time goes on.
func (c *calendar) stepBack(from, to klog.Stamp) time.Duration {
	switch {
	case to.Day == from.Day && to.Month == from.Month:
		return from.Clock - to.Clock
	case from.Month == 0 || c.isNewYear(from, to), c.isSection && to.Month > from.Month && to.Month-from.Month < 11:
		return -day
	}
	wall := from.In(leapYear)
	return wall.Sub(to.In(nearestYear(to, wall)))
}

func (c *calendar) isNewYear(from, to klog.Stamp) bool {
	return from.Month-to.Month >= 6 || (c.isSection && from.Month-to.Month >= 2 && to.Month != c.previous.Month)
}

// showYear takes the year of the latest header from a line that prints it.
func (c *calendar) showYear(year int) {
	if c.year == 0 {
		c.firstYear = year - c.yearsPassed
	}
	c.year = year
}

// guessYear returns the latest header's year, if no line of the source has shown it.
func (c *calendar) guessYear(d *Decoder) int {
	year := latestYear(c.latest, d.ceiling())
	if first := year - c.yearsPassed; c.guessedFirstYear == 0 {
		c.guessedFirstYear = first
	} else if c.guessedFirstYear != first {
		c.guessedFirstYear = -1
	}
	return year
}

// isZoneShown reports whether anything in the log has shown the offset.
func (c *calendar) isZoneShown() bool {
	return c.isOffsetShown || c.isOffsetPrinted || c.beside.isShown
}

// hasTime reports whether the log has shown any time of its own.
func (c *calendar) hasTime() bool { return c.latest.Month != 0 || !c.latestDated.IsZero() }

// latestTime returns the time for a text that has none: that of the entry before it, or zero.
func (c *calendar) latestTime(d *Decoder) time.Time {
	if c.latest.Month == 0 {
		return c.latestDated
	}
	return c.headerTime(d, envelope.Timestamp{})
}

// wrapperTime is latestTime for a text whose wrapper may have a time.
func (c *calendar) wrapperTime(d *Decoder, wrapper envelope.Timestamp) time.Time {
	written, ok := wrapper.Read()
	switch {
	case !ok:
		return c.latestTime(d)
	case !written.Zoned && c.beside.isShown:
		return c.instant(d.options.Zone, written.Wall, time.Time{})
	}
	return written.Instant()
}

// observe follows the headers across New Year and the end of daylight saving.
// It runs for every line.
func (c *calendar) observe(stamp klog.Stamp) {
	if stamp.Day == c.latest.Day && stamp.Month == c.latest.Month {
		if back := c.latest.Clock - stamp.Clock; back > time.Minute && back <= time.Hour {
			c.clocksWentBack = true
		}
	} else {
		c.clocksWentBack = false
		change := 0
		switch {
		case c.isNewYear(c.latest, stamp):
			change = 1
		case c.latest.Month == time.January && stamp.Month == time.December:
			change = -1 // Lines are not quite in order.
		}
		c.yearsPassed += change
		if c.year != 0 {
			c.year += change
		}
	}
	c.previous, c.latest = c.latest, stamp
}

// headerTime returns the moment of the header that was observed last.
func (c *calendar) headerTime(d *Decoder, wrapper envelope.Timestamp) time.Time {
	written, wrapped := wrapper.Read()
	year := c.year
	switch {
	case wrapped && d.options.Year == 0:
		year = nearestYear(c.latest, written.Instant())
		c.showYear(year)
	case year == 0:
		year = c.guessYear(d)
		if d.isYearGuessed() {
			c.guessedYear = year
		}
	}
	wall := c.latest.In(year)
	var near time.Time
	if wrapped && written.Zoned {
		near = written.Instant()
		c.learnOffset(c.latest.In(nearestYear(c.latest, near)), near)
	}
	return c.instant(d.options.Zone, wall, near)
}

// blockStart returns the moment at which a block began. printed is when the
// block was logged according to a wrapper or a JSON entry, if that is known.
func (c *calendar) blockStart(zone *time.Location, block *traceblock.Block, hasHeader bool, printed time.Time) time.Time {
	end := block.Started.Wall.Add(block.Duration())
	if block.Started.Zoned && zone == nil {
		c.showYear(end.Year())
		c.offset, c.isOffsetPrinted = block.Started.Offset, true
		return block.Started.Instant()
	}
	// The header's clock is the block's end. If the two differ by an hour, the
	// clocks changed while the request ran.
	if hasHeader {
		header := c.latest.In(nearestYear(c.latest, end))
		difference := header.Sub(end)
		if change := difference.Round(30 * time.Minute); change.Abs() <= time.Hour && (difference-change).Abs() < 10*time.Second {
			end = end.Add(change)
			c.clocksWentBack = c.clocksWentBack || change < 0
		}
		c.showYear(header.Year())
	}
	if !printed.IsZero() {
		c.learnOffset(end, printed)
	}
	return c.instant(zone, end, printed).Add(-block.Duration())
}

// learnOffset takes the difference of a wall time and the moment that it stood
// for as the zone, if there is such a zone.
func (c *calendar) learnOffset(wall, moment time.Time) {
	difference := wall.Sub(moment)
	// A shipper can be a quarter of an hour late.
	offset, isZone := nearestZone(difference)
	if !isZone || (difference-offset).Abs() > wrapperDelay {
		return
	}
	// Lateness lowers the difference, and daylight saving lowers it by a whole hour.
	if !c.isOffsetShown || offset > c.offset || c.offset-offset >= time.Hour {
		c.offset, c.isOffsetShown = offset, true
	}
}

// instant returns the moment that a wall time means. In the hour that occurs
// twice, near decides if it is set, and else the order of the headers.
func (c *calendar) instant(zone *time.Location, wall, near time.Time) time.Time {
	if zone == nil {
		return wall.Add(-c.offset)
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	first, second := wall.Add(-before), wall.Add(-after)
	switch {
	case before == after || offsetAt(second) != after:
		return first
	case offsetAt(first) != before:
		return second
	case !near.IsZero():
		if second.Sub(near).Abs() < first.Sub(near).Abs() {
			return second
		}
	case c.clocksWentBack:
		return second
	}
	return first
}

// nearestYear returns the year that puts the stamp closest to t.
func nearestYear(stamp klog.Stamp, t time.Time) int {
	year, month, _ := t.Date()
	switch {
	case stamp.Month-month > 6:
		return year - 1
	case month-stamp.Month > 6:
		return year + 1
	}
	return year
}

// latestYear returns the last year in which the stamp is a date, and not after
// ceiling in any zone.
func latestYear(stamp klog.Stamp, ceiling time.Time) int {
	const leapCycle = 8
	limit := ceiling.Add(widestZone)
	for year := limit.UTC().Year(); year >= limit.Year()-leapCycle; year-- {
		if wall := stamp.In(year); wall.Day() == stamp.Day && !wall.After(limit) {
			return year
		}
	}
	return ceiling.Year()
}
