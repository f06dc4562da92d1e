package describe

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// maxEffects is how many kinds of effect a sentence names.
const maxEffects = 4

// Step joins an incident and its effects into one sentence, without the time.
func (t *Teller) Step(cause *model.Incident, effects []*model.Incident) string {
	first := t.Clause(cause)
	if cause.Stop != nil {
		first = t.stop(cause.Stop) + "; " + first
	}
	return t.withEffects(first, cause, effects)
}

// Headline is Step with the time, and says whether the trouble was over when the logs end.
func (t *Teller) Headline(cause *model.Incident, effects []*model.Incident) string {
	sentence := t.withEffects(t.Title(cause), cause, effects)
	if cause.Stop != nil {
		sentence += " Just before, " + t.stop(cause.Stop) + "."
	}
	hasOngoingEffect := slices.ContainsFunc(effects, func(i *model.Incident) bool { return i.IsOngoing && i.Harm > model.HarmNote })
	switch {
	case cause.IsDown:
		return sentence + " It was still down when the logs end."
	case hasOngoingEffect && !cause.IsOngoing && cause.Problem == model.ProblemID{Kind: problem.EtcdFailure, Reason: model.ReasonQuorumLost}:
		// One member that returns can restore it, while the API server beside another goes on failing.
		return sentence + " Trouble that began with it was still going on when the logs end."
	case cause.IsOngoing || hasOngoingEffect:
		return sentence + " It was still going on when the logs end."
	case cause.End > 0:
		return sentence + " It was over when the logs end."
	}
	return sentence
}

func (t *Teller) withEffects(first string, cause *model.Incident, effects []*model.Incident) string {
	var sums []*model.Incident
	for _, effect := range effects {
		if !isWorthTelling(effect) || (cause.IsOfMembers && repeatsFaultOfMembers(effect)) {
			continue
		}
		i := slices.IndexFunc(sums, func(sum *model.Incident) bool { return sum.Problem == effect.Problem })
		if i < 0 {
			i, sums = len(sums), append(sums, &model.Incident{Problem: effect.Problem, Interval: effect.Interval})
		}
		sums[i].Add(effect)
	}
	// What clients saw comes before what became of the programs.
	slices.SortStableFunc(sums, func(a, b *model.Incident) int { return orderOf(a) - orderOf(b) })
	clauses, previous := []string{first}, cause
	for _, sum := range sums[:min(len(sums), maxEffects)] {
		if isRestartAfter(sum, previous) && !strings.Contains(clauses[len(clauses)-1], ": ") {
			clauses[len(clauses)-1] += " and restarted"
		} else {
			clauses = append(clauses, t.Clause(sum))
		}
		previous = sum
	}
	return logtext.Line(strings.Join(clauses, "; ")+".", 3*logtext.MaxMessage)
}

// repeatsFaultOfMembers reports whether an effect is only what the members saw of each other, or an API server of their addresses.
func repeatsFaultOfMembers(effect *model.Incident) bool {
	isRefusal := effect.Problem == model.ProblemID{Kind: problem.EtcdFailure, Reason: model.ReasonMemberDown} && !effect.IsOfMembers
	return isRefusal || effect.Problem.Kind == problem.EtcdPeerFailure
}

// isRestartAfter reports whether an incident is the restart of a program that ended in another.
func isRestartAfter(restart, end *model.Incident) bool {
	return restart.Problem == problem.RestartAfterExit.ID() && end.Problem.Kind != problem.Restart && problem.Find(end.Problem).EndsProcess
}

// isWorthTelling leaves out the effects that only repeat their cause in other words.
func isWorthTelling(effect *model.Incident) bool { return effect.Failed > 0 || orderOf(effect) != 1 }

func orderOf(i *model.Incident) int {
	switch p := problem.Find(i.Problem); {
	case p == problem.RestartAfterExit:
		return 3
	case p.Kind == problem.Restart:
		return 4
	case p.EndsProcess:
		return 2
	case p.Kind == problem.StorageStall || (p.Breaks != 0 && p.Shows&(problem.Peers|problem.Datastore) != 0 && p.Kind != problem.SlowStorage):
		return 0
	}
	return 1
}
