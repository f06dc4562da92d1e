package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file finds the lines of the logs that a finding can cite.

// maxLifeLines is how many starts of programs are kept.
const maxLifeLines = 1000

// spareLines holds the lines that no incident keeps as a clue.
type spareLines struct {
	// ofProblem has the first lines of each problem that has no incidents.
	ofProblem map[model.ProblemID][]model.Clue
	ofLives   []lifeLine
}

type lifeLine struct {
	model.Clue
	member *model.Member
}

func (s *spareLines) add(e *model.Event) {
	clue := func() model.Clue {
		return model.Clue{
			Interval: model.Interval{Start: e.At(), End: e.At()}, Text: logtext.Keep(e.Summary, logtext.MaxMessage),
			Position: model.Place{Path: e.LogFile, Line: e.LogLine},
		}
	}
	switch p := incident.ProblemOf(e); {
	case e.Kind == model.ProcessStart && e.Member != nil && len(s.ofLives) < maxLifeLines:
		s.ofLives = append(s.ofLives, lifeLine{clue(), e.Member})
	case p != nil && p.Calm == 0 && len(s.ofProblem[p.ID()]) < model.MaxClues:
		if s.ofProblem == nil {
			s.ofProblem = map[model.ProblemID][]model.Clue{}
		}
		s.ofProblem[p.ID()] = append(s.ofProblem[p.ID()], clue())
	}
}

// LinesOf returns up to that many lines that show a finding's gravest incident, in order of time.
// An incident that was concluded from others, as a member that was down is, cites theirs.
func (r *Report) LinesOf(f *Finding, most int) []model.Clue {
	if f.worst == nil {
		return nil
	}
	spare, shown := &r.writer.spare, model.Incident{Clues: slices.Clone(f.worst.Clues), Slowest: slices.Clone(f.worst.Slowest)}
	for _, line := range spare.ofProblem[f.Problem()] {
		shown.AddClue(line)
	}
	for _, line := range spare.ofLives {
		if line.member.Incident() == f.worst {
			shown.AddClue(line.Clue)
		}
	}
	if len(shown.Clues)+len(shown.Slowest) == 0 {
		for i := range r.Incidents {
			if effect := r.Incidents[i].Source; effect.Cause() == f.worst {
				shown.Add(effect)
			}
		}
	}
	// The slowest requests get the room that other lines leave, and at least two places.
	clues := shown.Clues[:min(len(shown.Clues), most-min(len(shown.Slowest), 2))]
	lines := slices.Concat(clues, shown.Slowest[:min(len(shown.Slowest), most-len(clues))])
	slices.SortStableFunc(lines, func(a, b model.Clue) int { return cmp.Compare(a.Start, b.Start) })
	return lines
}

// Place returns FILE:LINE, or as much of that as is known.
func Place(at model.Place) string {
	file := logtext.Keep(at.Path, logtext.MaxMessage)
	if at.Line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", cmp.Or(file, "stdin"), at.Line)
}
