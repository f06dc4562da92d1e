package report

import (
	"cmp"
	"fmt"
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
}

// periodText is as round as a schedule is.
func periodText(period time.Duration) string {
	switch minutes := period.Round(time.Minute); {
	case period >= 2*time.Hour && (period-period.Round(time.Hour)).Abs() <= period/50:
		return fmt.Sprintf("%.0f h", period.Hours())
	case (period - minutes).Abs() <= period/50:
		return fmt.Sprintf("%.0f min", minutes.Minutes())
	case period < 2*time.Minute:
		return fmt.Sprintf("%.0f s", period.Seconds())
	}
	return words.Duration(period)
}

// Every returns the period in words, or "" if there is none.
func (r Recurrence) Every() string {
	if r.Period == 0 {
		return ""
	}
	return periodText(time.Duration(r.Period))
}

// RecurringGrid lists the trouble that comes back.
func (r *Report) RecurringGrid() Grid {
	g := Grid{Columns: []Column{{Title: "What comes back"}, {Title: "times", Figure: true}, {Title: "every", Figure: true}}}
	for _, found := range r.Recurring {
		every := cmp.Or(found.Every(), "irregular")
		g.Cells = append(g.Cells, []string{model.ProblemID{Kind: found.Kind, Reason: found.Reason}.String(), words.Number(found.Count), every})
	}
	return g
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
			count, every := rhythm(s.starts)
			found = append(found, Recurrence{Kind: s.worst.Kind, Reason: s.worst.Reason, Count: count, Period: table.Millis(every)})
		}
	}
	return found
}

// rhythm returns how often something came, and its period or 0. One run of a job may do harm several
// times, as when it defragments one member after another. So moments far closer than the rest may be one run.
func rhythm(starts []model.Instant) (count int, every time.Duration) {
	const farCloser = 5
	if every = period(starts); every > 0 {
		return len(starts), every
	}
	gaps := sortedGaps(starts)
	for i := len(gaps) - 1; i > 0; i-- {
		if gaps[i] < farCloser*gaps[i-1] {
			continue
		}
		runs := []model.Instant{starts[0]}
		for n := 1; n < len(starts); n++ {
			if starts[n]-starts[n-1] >= gaps[i] {
				runs = append(runs, starts[n])
			}
		}
		if len(runs) >= minRecurrences && period(runs) > 0 {
			return len(runs), period(runs)
		}
	}
	return len(starts), periodOfMost(starts)
}

// periodOfMost returns the period of a job that ran in only a part of the logs' time, when one
// moment long before or after it is other trouble. The members of etcd are too few to pass for that.
func periodOfMost(starts []model.Instant) time.Duration {
	const mostMembers = 5
	if len(starts)-1 <= mostMembers {
		return 0
	}
	return cmp.Or(period(starts[1:]), period(starts[:len(starts)-1]))
}

func sortedGaps(starts []model.Instant) []time.Duration {
	gaps := make([]time.Duration, len(starts)-1)
	for i := range gaps {
		gaps[i] = starts[i+1] - starts[i]
	}
	slices.Sort(gaps)
	return gaps
}

// period returns the time after which some moments come again, or 0 if they are irregular.
//
// A job does not hurt each time that it runs, so a gap may be a few periods. Other trouble
// may come between, so some gaps may be off the beat. Few gaps agree by chance more easily
// than many, and must agree more closely.
func period(starts []model.Instant) time.Duration {
	const mostSkipped = 3
	gaps := sortedGaps(starts)
	usual := gaps[(len(gaps)-1)/2]
	slack := usual / 100 * time.Duration(min(10, len(gaps)*len(gaps)/2))
	var sum time.Duration
	exact, skipping := 0, 0
	for _, gap := range gaps {
		switch beats := gap.Round(usual); {
		case beats == 0 || beats > mostSkipped*usual || (gap-beats).Abs() > slack:
		case beats == usual:
			sum, exact = sum+gap, exact+1
		default:
			skipping++
		}
	}
	// One incident off the beat spoils two gaps.
	if offBeat := len(gaps) - exact - skipping; 2*exact <= len(gaps) || offBeat > len(gaps)/3 || (offBeat > 0 && len(gaps) < 5) {
		return 0
	}
	// A beat that fills little of the time is that within a run.
	if sum < (starts[len(starts)-1]-starts[0])/3 {
		return 0
	}
	return (sum / time.Duration(exact)).Round(time.Millisecond)
}

// periodOf returns a sentence for the verdict, with a space before it, if a problem comes at regular times.
func (r *Report) periodOf(id model.ProblemID) string {
	for _, found := range r.Recurring {
		if found.Kind == id.Kind && found.Reason == id.Reason && found.Period > 0 {
			return " It came " + words.Times(found.Count) + ", about every " + found.Every() + ": look for something that runs that often."
		}
	}
	return ""
}
