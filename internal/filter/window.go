package filter

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// window is the stretch between --since and --until, both ends included.
type window struct {
	since, until bound
	zone         *time.Location
}

type bound struct {
	// at is zero if the flag is not given. While needsDay, only its clock counts.
	at       time.Time
	needsDay bool
}

var (
	datedLayouts = []string{
		time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly,
	}
	clockLayouts = []string{time.TimeOnly, "15:04"}
)

func newWindow(since, until string, zone *time.Location) (w window, err error) {
	w.zone = cmp.Or(zone, time.UTC)
	if w.since, err = parseBound("--since", since, w.zone); err != nil {
		return w, err
	}
	if w.until, err = parseBound("--until", until, w.zone); err != nil {
		return w, err
	}
	if w.since.isKnown() && w.until.isKnown() && w.since.at.After(w.until.at) {
		return w, errors.New("--since must not be after --until")
	}
	return w, nil
}

func parseBound(flag, text string, zone *time.Location) (bound, error) {
	if text == "" {
		return bound{}, nil
	}
	for _, layout := range datedLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return bound{at: at}, nil
		}
	}
	for _, layout := range clockLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return bound{at: at, needsDay: true}, nil
		}
	}
	return bound{}, fmt.Errorf("%s must be a time such as 14:05, 14:05:30 or 2025-03-10T14:05:30Z, not %q", flag, text)
}

func (b *bound) isSet() bool   { return !b.at.IsZero() }
func (b *bound) isKnown() bool { return b.isSet() && !b.needsDay }

func (w *window) isSet() bool { return w.since.isSet() || w.until.isSet() }

// setDay puts clock times on the day on which the log begins, or on the next if
// it begins over 12 hours after them: 00:10 in a log from 23:50 is after midnight.
// With both flags, the stretch is the one that is less than a day long.
func (w *window) setDay(logStart time.Time) {
	if logStart.IsZero() {
		return
	}
	earliest := logStart.Add(-12 * time.Hour).In(w.zone)
	if day := logStart.In(w.zone); earliest.Day() != day.Day() {
		earliest = time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, w.zone)
	}
	if w.since.isKnown() {
		earliest = w.since.at.In(w.zone)
	}
	if w.until.needsDay {
		w.until.moveTo(earliest, 1)
	}
	switch {
	case w.since.needsDay && w.until.isSet():
		w.since.moveTo(w.until.at.In(w.zone), -1)
	case w.since.needsDay:
		w.since.moveTo(earliest, 1)
	}
}

// moveTo takes the first moment with the bound's clock, going from a time forwards (1) or backwards (-1).
func (b *bound) moveTo(from time.Time, direction int) {
	at := time.Date(from.Year(), from.Month(), from.Day(), b.at.Hour(), b.at.Minute(), b.at.Second(), b.at.Nanosecond(), from.Location())
	if at.Compare(from) == -direction {
		at = at.AddDate(0, 0, direction)
	}
	*b = bound{at: at}
}

func (w *window) overlaps(start, end time.Time) bool {
	return (!w.since.isSet() || !end.Before(w.since.at)) && (!w.until.isSet() || !start.After(w.until.at))
}

func (w *window) flags() (flags []string) {
	if w.since.isSet() {
		flags = append(flags, "--since "+w.since.String())
	}
	if w.until.isSet() {
		flags = append(flags, "--until "+w.until.String())
	}
	return flags
}

func (b *bound) String() string {
	if b.needsDay {
		return b.at.Format(time.TimeOnly)
	}
	return b.at.Format(time.RFC3339Nano)
}
