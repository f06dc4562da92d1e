package incident

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file joins an effect to its cause. A part can follow only from an incident
// that was open before it, so no cause leads back to itself.

const (
	// aftermath is how long effects outlast their cause: etcd's timeout for a request.
	aftermath = 7 * time.Second
	// lead is how long before its cause an effect may be logged.
	lead = 2 * time.Second
	// beforeRestart is how long a program that was killed is taken to have been down.
	beforeRestart = 30 * time.Second
	// lastRenewals is how long a leader fails to renew its lease before it ends, by default.
	lastRenewals = 12 * time.Second
	// maxChain bounds the causes behind one effect.
	maxChain = 8
)

// causeOf returns the open incident that best explains a part, or nil.
func (t *Timeline) causeOf(part *group) *model.Incident {
	shows := part.key.problem.Shows
	if shows == 0 {
		return nil
	}
	var best *group
	var bestDistance time.Duration
	for _, g := range t.open {
		broken := g.breaks() & shows
		if broken == 0 || !g.canExplain(part, broken) || !t.isInReach(g, part, broken) {
			continue
		}
		// A member that is gone fails requests for certain, and a heavy client only may.
		if g.Problem.Kind == problem.HeavyClient && best != nil && bestDistance == 0 && t.followsFromFault(best) {
			continue
		}
		// Of two that go on at that time, the later one is the nearer link in the chain.
		if distance := max(0, -g.Overlap(part.Interval)); best == nil || distance <= bestDistance {
			best, bestDistance = g, distance
		}
	}
	if best == nil {
		return nil
	}
	// Symptoms of one fault come in any order. Hung on one another, each would be many incidents.
	for cause := t.groups[best.Cause()]; cause != nil && isSymptom(best) && cause.breaks()&shows != 0 && cause.key.problem != part.key.problem; cause = t.groups[best.Cause()] {
		best = cause
	}
	return best.Incident
}

func (t *Timeline) followsFromFault(g *group) bool {
	root := t.groups[g.Root()]
	return root != nil && root.fault != nil
}

// isSymptom reports whether an incident only says in other words that storage failed.
func isSymptom(g *group) bool {
	switch g.Problem.Kind {
	case problem.EtcdFailure, problem.EtcdPeerFailure, problem.SlowStorage:
		return g.fault == nil
	case problem.StorageStall:
		return g.Problem.Reason != model.ReasonLoad && g.IsOfMembers
	}
	return false
}

func (g *group) breaks() problem.Service {
	switch p := g.key.problem; {
	case g.fault != nil:
		return p.Breaks | problem.Peers
	case p.Kind == problem.Restart && g.Servers[0].IsStorage() && g.CausedBy != nil && g.Cause().IsOfMembers:
		return 0 // It ends a fault whose time is known.
	case p.EndsProcess:
		return p.Breaks | problem.OwnProcess | problem.ProvidedBy(g.Servers[0])
	default:
		return p.Breaks
	}
}

// isApartFrom reports whether all of an incident's servers are known to be on other hosts than this one.
func (g *group) isApartFrom(server *model.Server) bool {
	return !slices.ContainsFunc(g.Servers, func(s *model.Server) bool { return !model.AreApart(s, server) })
}

// canExplain leaves out what is too slight to be felt, and what is another program's own affair.
func (g *group) canExplain(part *group, broken problem.Service) bool {
	const own = problem.OwnLease | problem.OwnProcess
	chain := 0
	for i := g.Incident; i != nil; i = i.Cause() {
		chain++
	}
	switch isSameProcess := isOneProcess(g.Servers[0], part.Servers[0]); {
	case chain >= maxChain, g.key.problem == part.key.problem:
		return false
	case part.fault != nil && (g.fault != nil || g.Problem.Kind == problem.Restart || (g.key.problem.EndsProcess && !isSameProcess)):
		return false
	case part.Servers[0].Role() == model.RoleControlPlane && problem.ProvidedBy(part.Servers[0]) != 0 && g.isOfOneAPIServer() && g.isApartFrom(part.Servers[0]):
		return false // API servers do not need each other, and storage needs none of them.
	case broken&^own == 0:
		return isSameProcess
	case isSameProcess && g.key.problem.EndsProcess && part.key.problem.EndsProcess:
		return false // One end of a process does not cause the next.
	}
	return g.key.isEvidence && g.key.problem.HarmOf(g.Incident) > model.HarmNote
}

func (g *group) isOfLoad() bool {
	return g.Problem.Kind == problem.HeavyClient || g.Problem.Reason == model.ReasonLoad
}

func (g *group) isOfOneAPIServer() bool {
	return g.Servers[0].Program() == model.APIServer && (g.key.problem == problem.Pause || g.key.problem.EndsProcess)
}

// isInReach reports whether the times of two groups fit cause and effect.
func (t *Timeline) isInReach(cause, effect *group, broken problem.Service) bool {
	during := cause.Interval
	switch {
	case cause.isOfLoad() && effect.Problem.Kind == problem.EtcdFailure && t.members.LostConnection(model.Interval{Start: effect.Start - aftermath, End: effect.End}):
		return false // Load closes no connection, and calls fail for a while after one has closed.
	case cause.fault != nil:
		isOfStorage := effect.Problem.Kind == problem.EtcdFailure || broken&problem.Peers != 0
		// A stall that follows from it has been given it as its cause.
		if effect.Problem.Kind == problem.StorageStall || (!isOfStorage && !t.reaches(cause, effect.Servers[0], effect.Start)) {
			return false
		}
		during.Start -= noticing
	case broken == problem.OwnLease:
		during.Start -= lastRenewals
	case cause.Problem.Kind == problem.Restart && cause.Servers[0].IsStorage() && len(t.members.Missing()) > 0:
		// Only its peers can say since when a member was down. Its start may just as well be the recovery.
		if effect.Start < cause.Start-noticing {
			return false
		}
	case cause.Problem.Kind == problem.Restart:
		during.Start -= beforeRestart
	case cause.key.problem.EndsProcess:
		during.End = t.lives.backAt(cause.Servers[0], cause.End)
	}
	if deadline := effect.key.problem.Deadline; deadline > 0 && cause.Longest > 0 {
		// A short stall cannot have used up the deadline.
		return during.Overlap(model.Interval{Start: effect.Start - deadline, End: effect.Start}) >= deadline*2/3
	}
	// A fault that shows only at each retry lasts in between too.
	after := max(aftermath, min(2*cause.longestGap, cause.calm()))
	return effect.End >= during.Start-lead && effect.Start <= during.End+after && effect.Start >= during.Start-lead-effect.Length()/2
}
