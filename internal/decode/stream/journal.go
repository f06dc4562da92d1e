package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
)

// journalClock dates the lines that have no time but the journal's, which lacks
// year and zone. It remembers the latest line that had both clocks.
type journalClock struct {
	clock [len(time.Stamp)]byte
	// at is that line's own time, or zero if it is the latest klog header's.
	at time.Time
}

func (j *journalClock) note(line *envelope.Line, at time.Time) {
	if len(line.Clock) > 0 {
		copy(j.clock[:], line.Clock)
		j.at = at
	}
}

// timeOfWrapper returns the time of a line that has none of its own.
func (d *Decoder) timeOfWrapper(s *source, line *envelope.Line) time.Time {
	if _, isDated := line.Time.Read(); isDated || line.Clock == nil {
		at := s.calendar.wrapperTime(d, line.Time)
		if !isDated || at.Nanosecond() != 0 {
			return at
		}
		// A stamp in whole seconds, as that of k0s, must not put a line before the one above it.
		if latest := s.calendar.latestTime(d); latest.Truncate(time.Second).Equal(at) {
			return latest
		}
		return at
	}
	clock, err := time.Parse(time.Stamp, string(line.Clock))
	if err != nil {
		return s.calendar.latestTime(d)
	}
	stamp := klog.Stamp{Month: clock.Month(), Day: clock.Day(), Clock: clock.Sub(clock.Truncate(day))}
	earlier, err := time.Parse(time.Stamp, string(s.journal.clock[:]))
	if err != nil {
		// No line has had both clocks, so the journal's is read like a header's.
		d.noteHeader(s, stamp, envelope.Timestamp{})
		return s.calendar.latestTime(d)
	}
	then := s.journal.at
	if then.IsZero() {
		then = s.calendar.latestTime(d)
	}
	passed := clock.Sub(earlier)
	switch {
	case passed < -halfYear:
		passed = clock.AddDate(1, 0, 0).Sub(earlier)
	case passed == 0:
		return then
	}
	return then.Truncate(time.Second).Add(passed)
}
