package incident

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file takes what became of etcd's members, and says which of them an incident is about.

const (
	// faultWait is how long a member's fault waits for what tells its sort: a restart, a second member that
	// goes, a way back. It is shorter than model.LookAhead, so that a fault has its place before all its effects.
	faultWait = 50 * time.Second
	// noticing is how long the members may take to notice a fault: two election timeouts, and a little.
	noticing = 2500 * time.Millisecond
	// One member is named for slowness from so many signs on. A leader logs a line for each peer.
	namingRequests, namingHeartbeats = 3, 6
)

// placeFaults places those that began before a time, and again those that have grown.
func (t *Timeline) placeFaults(until model.Instant) {
	t.compareClocks()
	for _, f := range t.members.Faults(model.Interval{Start: t.faultsFrom, End: until}) {
		p := problem.Find(model.ProblemID{Kind: problem.EtcdFailure, Reason: f.Reason})
		servers := append(f.Logs, f.Witness)[:max(1, len(f.Logs))]
		key := groupKey{problem: p, subject: strings.Join(f.Names, " "), isEvidence: true}
		// A death is no repeat of a planned stop, however soon it follows.
		if f.IsPlanned {
			key.subject += " stopped"
		}
		part := newGroup(key, servers[0], f.Interval)
		part.IsOfMembers, part.fault = true, &f
		for _, server := range servers {
			part.AddServer(server)
		}
		// It may have been given a cause that has closed since.
		earlier := t.findOpen(func(g *group) bool {
			return g.fault != nil && g.key.problem == p && slices.Equal(g.fault.Names, f.Names) && g.Overlap(f.Interval) >= 0
		})
		if earlier != nil {
			earlier.Interval, earlier.touched = earlier.Union(f.Interval), t.settled
			earlier.fault, earlier.Longest = &f, max(earlier.Longest, f.Length())
			earlier.Total = max(earlier.Total, earlier.Longest)
			continue
		}
		part.Count, part.Total, part.Longest = 1, f.Length(), f.Length()
		for _, name := range f.Names {
			part.Subjects.Add(name, 1)
		}
		t.place(part)
	}
	t.faultsFrom = max(t.faultsFrom, min(until, t.now-faultWait))
}

// keepsQuorum reports whether an incident is the fault of a member that the others can do without.
func (g *group) keepsQuorum() bool { return g.fault != nil && g.fault.Reason != model.ReasonQuorumLost }

// reaches reports whether a fault can be felt by a server at some time. The cluster
// gets over the loss of one member in seconds, but an API server that uses it does not.
func (t *Timeline) reaches(g *group, server *model.Server, at model.Instant) bool {
	if !g.keepsQuorum() || at <= g.Start+aftermath+noticing || !t.lives.hasSeveralAPIServers() {
		return true
	}
	return len(g.fault.Logs) == 0 || !model.AreApart(g.fault.Logs[0], server) || (server.Program() != model.APIServer && !server.IsStorage())
}

// faultAt returns the gravest open fault of members that a server can feel at some time, or nil.
func (t *Timeline) faultAt(server *model.Server, at model.Instant, after time.Duration) *group {
	for _, reason := range [...]model.Reason{model.ReasonQuorumLost, model.ReasonPartition, model.ReasonMemberDown} {
		if g := t.findOpen(func(g *group) bool {
			return g.fault != nil && g.fault.Reason == reason && at >= g.Start-noticing && at <= g.End+after && t.reaches(g, server, at)
		}); g != nil {
			return g
		}
	}
	return nil
}

// blameFault returns the fault of members that a stall follows from, or nil, and corrects the stall's reason.
func (t *Timeline) blameFault(stall *model.Stall) *group {
	// On a quiet server the first request to wait may come late, and a client that connects again waits first.
	g := t.faultAt(stall.Server, stall.Start, time.Second)
	if g == nil && stall.Length() > noticing {
		g = t.faultAt(stall.Server, min(stall.Start+members.Slack, stall.End-noticing), 0)
	}
	if g == nil || (g.keepsQuorum() && (stall.Reason == model.ReasonDisk || stall.Reason == model.ReasonDefragmentation)) {
		return nil
	}
	usesIt := slices.ContainsFunc(g.fault.Logs, func(log *model.Server) bool { return model.AreTogether(log, stall.Server) })
	if g.keepsQuorum() && !usesIt && stall.Start > g.Start+aftermath+noticing && stall.Reason != model.ReasonElection {
		return nil
	}
	// The servers whose own members run wait only until those have a new leader.
	if g.fault.Reason != model.ReasonMemberDown || usesIt || stall.Reason != model.ReasonElection {
		stall.Reason, stall.Work, stall.Client = g.fault.Reason, nil, nil
	}
	return g
}

// placeRun is place for a run of like events, some of which are about members.
func (t *Timeline) placeRun(run *group) {
	if t.moveRun(run) > 0 {
		t.placeLater(run.key.problem, run.Start, func() { t.placeMovedRun(run) })
	} else {
		t.placeMovedRun(run)
	}
}

func (t *Timeline) placeMovedRun(run *group) {
	// An API server's word that a member is down only repeats what the other members have said.
	if run.Problem.Reason == model.ReasonMemberDown && t.faultAt(run.Servers[0], run.Start, aftermath) != nil {
		run.Problem.Reason, run.Subjects = "", model.Counts{}
		run.key.problem = problem.Find(run.Problem)
	}
	if run.key.problem == problem.LateHeartbeat {
		run.Longest = t.members.HeartbeatDelay(run.Interval)
	}
	leader, count := t.members.NameOf(run.Servers[0]), run.Count
	whole := t.place(run)
	if cause := t.groups[whole.Cause()]; cause != nil && whole.key.problem == problem.LateHeartbeat {
		cause.suspects.lateHeartbeats.Add(leader, count)
	}
}

// nameMember makes the member that wrote a log one of an incident's subjects, if there are several to tell apart.
func (t *Timeline) nameMember(g *group, log *model.Server) {
	name := t.members.NameOf(log)
	// A member that has no trouble may log nothing for minutes.
	if name == "" && t.lives.hasSeveralAPIServers() && log.Node() != "" && log.Program() == model.Etcd {
		name = log.NameAmongHosts()
	}
	if name != "" {
		g.Subjects.Add(name, 1)
		g.IsOfMembers = true
	}
}

// suspects counts, by member, the signs of slowness in a stall that has no reason.
type suspects struct {
	slowRequests, lateHeartbeats model.Counts
}

// nameSuspect names the one member that was slow, if there was just one. A slow leader
// makes all members slow, but only it is late with its heartbeats.
func (t *Timeline) nameSuspect(g *group) {
	if g.Problem == (model.ProblemID{Kind: problem.StorageStall, Reason: model.ReasonElection}) && g.CausedBy == nil && !g.IsOfMembers {
		if name := t.members.HungLeader(g.Interval); name != "" {
			g.Subjects.Add(name, 1)
			g.IsOfMembers = true
		}
	}
	if g.Problem != (model.ProblemID{Kind: problem.StorageStall, Reason: model.ReasonUnknown}) && g.Problem != (model.ProblemID{Kind: problem.SlowStorage}) {
		return
	}
	name := nearlyAll(&g.suspects.lateHeartbeats, namingHeartbeats)
	// A member that has just lost a peer is slow for want of that.
	if name == "" && t.members.HasAllLogs() && !t.members.LostConnection(model.Interval{Start: g.Start - noticing, End: g.Start + time.Second}) {
		name = nearlyAll(&g.suspects.slowRequests, namingRequests)
	}
	g.Subjects, g.IsOfMembers = model.Counts{}, name != "" && g.CausedBy == nil
	if g.IsOfMembers {
		g.Subjects.Add(name, 1)
	}
}

// nearlyAll returns the name that has nine tenths of some signs, and at least so many, or "".
func nearlyAll(signs *model.Counts, least int) string {
	names, all := signs.Sorted(), 0
	for _, name := range names {
		all += signs.Of(name)
	}
	if all == 0 || signs.Of(names[0]) < max(least, all-all/10) {
		return ""
	}
	return names[0]
}

// mostHarm returns how grave an incident can be. While the quorum holds, clients get past
// the fault of one member by way of another API server, or the server by way of another member.
func (t *Timeline) mostHarm(g *group) model.Harm {
	// Late heartbeats in a stall are a sign of it, and no further harm that it did.
	if g.key.problem == problem.LateHeartbeat && g.CausedBy != nil {
		return model.HarmNote
	}
	root := t.groups[g.Root()]
	if root != nil && !g.IsDown && (t.isPartOfUpgrade(root) || t.isStartInAuditLog(g)) {
		return model.HarmNote
	}
	if root == nil || !root.keepsQuorum() || g.IsDown || t.doubtsQuorum(g, root.fault) {
		return model.HarmCritical
	}
	if wasFelt := g.Failed > 0 || g.Requests > 0 || g.key.problem.EndsProcess; wasFelt && !t.lives.hasSeveralAPIServers() {
		return model.HarmCritical
	}
	return model.HarmWarning
}

// doubtsQuorum reports whether an effect of one member's fault shows that the others may not have
// served either: another has no leader, or several hosts suffer and some member's log is missing.
func (t *Timeline) doubtsQuorum(effect *group, fault *members.Fault) bool {
	return slices.ContainsFunc(effect.Servers, func(s *model.Server) bool {
		isAtFault := slices.ContainsFunc(fault.Logs, func(log *model.Server) bool { return log.Key() == s.Key() })
		if effect.Problem.Reason == model.ReasonNoLeader {
			return s.IsStorage() && !isAtFault
		}
		return model.AreApart(s, effect.Servers[0]) && len(t.members.Missing()) > 0
	})
}
