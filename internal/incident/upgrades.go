package incident

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file tells a rolling restart from an outage where the logs that would show its stops and starts are missing.

const (
	// upgradeStep is how soon after its member of etcd is back an upgrade stops the API server.
	upgradeStep = 90 * time.Second
	// briefOutage is for how long an upgrade may cut off an API server, if no other is seen to have served meanwhile.
	briefOutage = 10 * time.Second
	// briefStart is for how long an API server that starts well answers that it is not ready.
	briefStart = 10 * time.Second
)

// isPartOfUpgrade reports whether an outage that no fault explains is only the planned restart of members.
func (t *Timeline) isPartOfUpgrade(g *group) bool {
	isOutage := g.key.problem == failedCalls || (g.Problem.Kind == problem.StorageStall && !g.IsOfMembers &&
		(g.Problem.Reason == model.ReasonUnknown || g.Problem.Reason == model.ReasonElection))
	if !isOutage || g.IsOngoing {
		return false
	}
	longest := briefOutage
	if t.lives.hasSeveralAPIServers() {
		longest = etcdDowntime
	}
	breaks := t.members.BreaksOfAPIServers(model.Interval{Start: g.Start - noticing, End: g.End})
	if len(breaks) == 0 || breaks[0].Start > g.Start+noticing || t.stallsElsewhere(g) {
		return false
	}
	for i, broken := range breaks {
		isLast := i == len(breaks)-1
		if isLast {
			broken.End = max(broken.End, g.End)
		}
		if broken.Length() > longest || (!isLast && broken.End >= breaks[i+1].Start) || (!t.stopsAfter(broken) && !t.isBesidePlannedFault(broken)) {
			return false
		}
	}
	// All that suffered must have lost their connections.
	return !slices.ContainsFunc(g.Servers, func(s *model.Server) bool {
		return s.IsStorage() || !slices.ContainsFunc(breaks, func(broken members.LoggedTime) bool { return !model.AreApart(broken.Server, s) })
	})
}

// stopsAfter tells a planned restart without the member's log. An upgrade goes host by host: one
// API server loses its connections to etcd, gets them back, and is then told to stop itself.
func (t *Timeline) stopsAfter(broken members.LoggedTime) bool {
	return !t.members.HasLogFor(broken.Server) && slices.ContainsFunc(t.lives.since(broken.End), func(c change) bool {
		return c.stage == stopped && c.server.Key() == broken.Server.Key() && c.at >= broken.End && c.at-broken.End <= upgradeStep
	})
}

// isBesidePlannedFault allows for a clock that is off. One restart is too little to show that.
func (t *Timeline) isBesidePlannedFault(broken members.LoggedTime) bool {
	faults := t.members.Faults(model.Interval{Start: broken.Start - members.Slack, End: broken.End + members.Slack})
	if len(faults) != 1 {
		return false
	}
	f := faults[0]
	return f.Reason == model.ReasonMemberDown && f.IsPlanned && !f.IsOpen && (f.Start-broken.Start).Abs() <= members.Slack && broken.Length() <= f.Length()+noticing
}

// stallsElsewhere reports whether requests waited on another host meanwhile.
func (t *Timeline) stallsElsewhere(g *group) bool {
	return t.findOpen(func(other *group) bool {
		return other != g && other.Problem.Kind == problem.StorageStall && other.Overlap(g.Interval) > noticing && g.isApartFrom(other.Servers[0])
	}) != nil
}

// isStartInAuditLog reports whether failed requests are just the health checks of one of several API servers after another,
// each for a moment. That is all that an audit log shows of a start.
func (t *Timeline) isStartInAuditLog(g *group) bool {
	if g.Problem.Kind != problem.ServerErrors || g.CausedBy != nil || g.IsOngoing || !t.lives.hasSeveralAPIServers() ||
		slices.ContainsFunc(g.Names.Sorted(), func(path string) bool { return !(&model.Request{Path: path}).IsHealthCheck() }) {
		return false
	}
	stretches, starts := t.members.Unready(g.Interval), map[model.ServerKey]int{}
	for i, unready := range stretches {
		starts[unready.Server.Key()]++
		isAlone := !slices.ContainsFunc(stretches[:i], func(other members.LoggedTime) bool {
			return model.AreApart(other.Server, unready.Server) && other.Overlap(unready.Interval) > 0
		})
		if !isAlone || unready.Length() > briefStart || starts[unready.Server.Key()] > usualExits {
			return false
		}
	}
	return len(stretches) > 0
}
