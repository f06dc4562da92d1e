package report

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	// minRecurrences is how often trouble must come, to be said to come back.
	minRecurrences = 3
	// minRest is the least calm between two times that it comes. Less is one bout.
	minRest = 30 * time.Second
)

// Recurrence is trouble that comes back.
type Recurrence struct {
	Kind   model.ProblemKind `json:"kind"`
	Reason model.Reason      `json:"reason,omitempty"`
	// Count is how often it came. Incidents in quick succession count as one.
	Count int `json:"count"`
	// Period is 0 unless it comes at regular times.
	Period table.Millis `json:"period_ms,omitempty"`
	// Brief tells of its gravest incident.
	Brief string `json:"-"`
}

// Text says how often it came.
func (r *Recurrence) Text() string {
	if r.Period == 0 {
		return words.Times(r.Count) + ", at no regular interval"
	}
	return words.Times(r.Count) + ", about every " + periodText(time.Duration(r.Period))
}

func periodText(period time.Duration) string {
	unit := time.Second
	if period >= 10*time.Minute {
		unit = time.Minute
	}
	return words.Duration(period.Round(unit))
}

// recurring takes incidents in order of time. An effect comes back with its cause, and is left out.
func recurring(incidents []Incident) []Recurrence {
	type series struct {
		worst  *Incident
		starts []model.Instant
		end    model.Instant
	}
	var all []*series
	byProblem := map[model.ProblemID]*series{}
	for n := range incidents {
		i := incidents[n].Source
		if i.UsualAt != 0 || i.CausedBy != nil || i.Start <= 0 {
			continue
		}
		s := byProblem[i.Problem]
		if s == nil {
			s = &series{worst: &incidents[n]}
			all, byProblem[i.Problem] = append(all, s), s
		}
		if i.Start-s.end >= minRest {
			s.starts = append(s.starts, i.Start)
		}
		if s.end = max(s.end, i.End); incident.CompareHarm(i, s.worst.Source) < 0 {
			s.worst = &incidents[n]
		}
	}
	slices.SortStableFunc(all, func(a, b *series) int { return incident.CompareHarm(a.worst.Source, b.worst.Source) })
	found := []Recurrence{}
	for _, s := range all {
		if len(s.starts) >= minRecurrences {
			found = append(found, Recurrence{
				Kind: s.worst.Kind, Reason: s.worst.Reason, Count: len(s.starts), Period: table.Millis(period(s.starts)), Brief: s.worst.Brief,
			})
		}
	}
	return found
}

// period returns the time after which some moments come again, or 0 if they are irregular.
//
// A job does not hurt each time that it runs, and other trouble may come between. So a
// quarter of the gaps may be off the beat. Few gaps agree by chance, so they must agree more closely.
func period(starts []model.Instant) time.Duration {
	gaps := make([]time.Duration, len(starts)-1)
	for i := range gaps {
		gaps[i] = starts[i+1] - starts[i]
	}
	slices.Sort(gaps)
	median := gaps[len(gaps)/2]
	slack := median / 10
	if len(gaps) <= 4 {
		slack = median / time.Duration(100/(len(gaps)*len(gaps)/2))
	}
	var sum time.Duration
	onBeat := 0
	for _, gap := range gaps {
		if (gap - median).Abs() <= slack {
			sum, onBeat = sum+gap, onBeat+1
		}
	}
	if len(gaps)-onBeat > (len(gaps)-1)/4 {
		return 0
	}
	return (sum / time.Duration(onBeat)).Round(time.Millisecond)
}

// periodOf returns a sentence for the verdict, with a space before it, if a problem comes at regular times.
func (r *Report) periodOf(id model.ProblemID) string {
	for _, found := range r.Recurring {
		if found.Kind == id.Kind && found.Reason == id.Reason && found.Period > 0 {
			return " It came " + found.Text() + ": look for something that runs that often."
		}
	}
	return ""
}
