// Package filter picks parts of a diagnosed log: by time and attribute, or by ID.
package filter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Flags are the filters as the user wrote them.
type Flags struct {
	Since, Until string
	Where        []string
}

// Filter keeps what passes all its flags, and counts it. The zero Filter keeps everything.
type Filter struct {
	window window
	where  conditions
	// shift is how far the times that it is given were moved from the log's own.
	shift time.Duration
	// seen and kept count requests, other traces and events.
	seen, kept int
	// hasIncident is set if an incident has passed. One such as a pause may have no members.
	hasIncident bool
	// hasServed is set if a request has passed that is only counted.
	hasServed bool
	// logTime covers all that was seen.
	logTime model.Stats
}

// New checks the flags. zone is that of times without one; nil is UTC.
func New(flags Flags, zone *time.Location) (*Filter, error) {
	window, err := newWindow(flags.Since, flags.Until, zone)
	if err != nil {
		return nil, err
	}
	where, err := parseConditions(flags.Where)
	return &Filter{window: window, where: where}, err
}

// IsSet reports whether any flag was given.
func (f *Filter) IsSet() bool { return f.window.isSet() || len(f.where) > 0 }

// SetShift says that all times have been moved by so much. The flags still mean the log's own.
func (f *Filter) SetShift(by time.Duration) { f.shift = by }

// End returns the end of what can pass, of a log that has been read once: --until, or else the log's own end.
func (f *Filter) End(log *model.Stats) time.Time {
	f.window.setDay(log.First)
	if until := f.window.until; until.isKnown() && until.at.After(log.First) && until.at.Before(log.Last) {
		return until.at
	}
	return log.Last
}

// Apply takes out of a batch what does not pass. A request passes or fails
// together with what other logs tell of it.
func (f *Filter) Apply(batch *model.Batch) {
	if !f.IsSet() {
		return
	}
	f.NoteTimes(batch)
	passes := map[*model.Trace]bool{}
	for _, t := range batch.Traces {
		if t.Verdict.IsSecondary {
			continue
		}
		if passes[t] = f.count(f.admits(t)); passes[t] {
			t.Member.Mark()
			t.Answer.Mark()
		}
		for _, other := range t.Others {
			passes[other] = passes[t]
		}
	}
	batch.Traces = slices.DeleteFunc(batch.Traces, func(t *model.Trace) bool {
		if isKept, isDecided := passes[t]; isDecided {
			return !isKept
		}
		return !f.count(f.admits(t)) // Its request came out of another log, long before.
	})
	batch.Events = slices.DeleteFunc(batch.Events, func(e *model.Event) bool {
		at := model.InstantOf(e.Time)
		isInTime := !f.window.isSet() || (!e.Time.IsZero() && f.overlaps(model.Interval{Start: at, End: at}))
		passes := f.count(isInTime && f.where.match(func(to *probe) { to.event(e) }))
		if passes {
			e.Member.Mark()
		}
		return !passes
	})
	batch.Stalls = slices.DeleteFunc(batch.Stalls, func(s *model.Stall) bool {
		return !f.count(f.overlaps(s.Interval) && f.where.match(func(to *probe) { to.stall(s) }))
	})
	// An incident closes after all its members have come, so their marks are on it by then.
	batch.Closed = slices.DeleteFunc(batch.Closed, func(i *model.Incident) bool {
		return !f.overlaps(i.Interval) || (!i.IsMarked && !f.where.match(func(to *probe) { to.incident(i) }))
	})
	f.hasIncident = f.hasIncident || len(batch.Closed) > 0
}

func (f *Filter) admits(t *model.Trace) bool {
	return f.overlaps(t.Whole()) && f.where.match(func(to *probe) { to.trace(t) })
}

func (f *Filter) count(passes bool) bool {
	f.seen++
	if passes {
		f.kept++
	}
	return passes
}

func (f *Filter) overlaps(during model.Interval) bool {
	return f.window.overlaps(model.TimeOf(during.Start-f.shift), model.TimeOf(during.End-f.shift))
}

// NoteTimes finds the day of clock times. It goes by the ends of requests, because a stream may have begun days before the log did.
func (f *Filter) NoteTimes(batch *model.Batch) {
	if !f.window.isSet() {
		return
	}
	if n := len(batch.Served); n > 0 {
		f.logTime.Cover(model.TimeOf(batch.Served[0].End-f.shift), model.TimeOf(batch.Served[n-1].End-f.shift))
	}
	for _, t := range batch.Traces {
		end := model.TimeOf(t.Root().End - f.shift)
		f.logTime.Cover(end, end)
	}
	for _, e := range batch.Events {
		if !e.Time.IsZero() {
			f.logTime.Cover(e.Time.Add(-f.shift), e.Time.Add(-f.shift))
		}
	}
	f.window.setDay(f.logTime.First)
}

// String returns the flags, with the days that clock times were taken to be on.
func (f *Filter) String() string {
	parts := f.window.flags()
	for _, c := range f.where {
		for _, pattern := range c.patterns {
			parts = append(parts, "--where "+c.key+"="+pattern)
		}
	}
	return strings.Join(parts, " ")
}

// MatchedNothing reports whether there is a filter, and nothing has passed it.
func (f *Filter) MatchedNothing() bool {
	return f.IsSet() && f.kept == 0 && !f.hasIncident && !f.hasServed
}

// Outcome says in a few sentences how much has passed, and if nothing has, what there is.
func (f *Filter) Outcome() []string {
	if !f.MatchedNothing() {
		return []string{fmt.Sprintf("kept %d of %d traces and records: %s", f.kept, f.seen, f)}
	}
	lines := []string{"nothing matches " + f.String()}
	if first, last := f.logTime.First, f.logTime.Last; f.window.isSet() && !first.IsZero() {
		zone := f.window.zone
		lines = append(lines, fmt.Sprintf("the log has traces and records from %s to %s %s", first.In(zone).Format(time.DateTime), last.In(zone).Format(time.DateTime), zone))
	}
	for _, c := range f.where {
		if hint := c.hint(); hint != "" {
			lines = append(lines, hint)
		}
	}
	return lines
}
