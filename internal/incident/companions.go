package incident

import (
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// Companions returns those of some sorted findings that must be named with the gravest: one that can cause it,
// one that stands beside it, and one further fault that a reader would else take to be absent. Each may be nil.
func Companions(findings []*Finding) (cause, beside, further *Finding) {
	gravest := findings[0]
	if gravest.Worst.CausedBy == nil {
		cause = PossibleCause(gravest.Worst, findings)
	}
	if beside = Beside(findings); beside != nil && (beside == cause || isFromTool(beside) && isFromTool(gravest)) {
		beside = nil
	}
	for _, f := range findings[1:] {
		if f != cause && f != beside && f.addsTo(gravest) && (cause == nil || !breaksDatastore(cause) || !breaksDatastore(f)) {
			return cause, beside, f
		}
	}
	return cause, beside, nil
}

func (f *Finding) addsTo(gravest *Finding) bool {
	p, first := problem.Find(f.Problem), problem.Find(gravest.Problem)
	switch standing := standingOf(f.Worst); {
	case standing <= standingOfEffect, p.Kind == problem.APIServerUnreachable && first.IsFromTool:
		return false
	case first.IsFromTool:
		// A tool sees only that the API is away. Why a start failed is the next thing to know.
		return p.Kind == problem.StartFailure || (f.Harm > model.HarmNote && standing > standingOfSymptom && f.IsOngoing)
	case f.Harm == model.HarmNote, standing == standingOfSymptom, p.Shows&(problem.Datastore|problem.Calls) != 0:
		return false
	case p.Reason == model.ReasonDisk && first.Reason == model.ReasonDisk, p.EndsProcess && first.EndsProcess:
		return false
	}
	// A slow disk is worth knowing where storage was slow, and the logs do not say why.
	return f.Harm == gravest.Harm || (p.Reason == model.ReasonDisk && first.Shows&problem.Datastore != 0)
}

func isFromTool(f *Finding) bool { return problem.Find(f.Problem).IsFromTool }

func breaksDatastore(f *Finding) bool { return problem.Find(f.Problem).Breaks&problem.Datastore != 0 }
