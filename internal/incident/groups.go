package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file keeps the open incidents: what joins them, and when they close.

const (
	// maxOpen is how many incidents may be open. Past it, the one that has been quiet longest closes.
	maxOpen = 1024
	// An incident of at least denseSigns over denseLength has shown its rhythm. It
	// ends after gapsToEnd times its longest gap, but not before shortestCalm.
	denseSigns   = 5
	denseLength  = 3 * time.Second
	gapsToEnd    = 4
	shortestCalm = 10 * time.Second
	// lingering is how long an incident stays open after its calm, for its effects to be placed.
	lingering = aftermath + 10*layerWait
	// longestDown is how long an incident waits for its program to come back. The next line in a bundle's tails may be weeks later.
	longestDown = 30 * 24 * time.Hour
	// lastWords is how long before the end of the logs a single sign may lie, if it is to be going on.
	lastWords = 2 * time.Second
)

// group is an incident that is being put together, or a part that has yet to join one.
type group struct {
	*model.Incident
	key groupKey
	// longestGap is the longest time between two of its parts.
	longestGap time.Duration
	// touched is the Timeline's settled time when it last grew. Late input stays together by it.
	touched model.Instant
	// effectHarm is the gravest harm among its effects that have closed.
	effectHarm model.Harm
	// hasFailedRequests is set if it, or an effect, counts answers to requests.
	hasFailedRequests bool
	// hasUnlinked is set for stalls with more requests than links.
	hasUnlinked bool
	isAnnounced bool
	// fault is the latest word on a fault of etcd's members.
	fault    *members.Fault
	suspects suspects
	// wasAskedFor is set for an election that the leader asked for.
	wasAskedFor bool
	// isOfStatuses is set for failures to authenticate that only the statuses of requests show.
	isOfStatuses bool
}

// groupKey is equal for parts that are one incident if they lie close together and have one cause.
type groupKey struct {
	problem *problem.Problem
	subject string
	server  model.ServerKey
	// host is set for what cannot spread from one host to another.
	host string
	// isEvidence is false for the trouble of a program that says nothing about the control plane.
	isEvidence bool
}

func keyOf(p *problem.Problem, server *model.Server, subject string) groupKey {
	role := server.Role()
	key := groupKey{problem: p, isEvidence: role == model.RoleControlPlane || (role == model.RoleNode && p.IsSeenFromNodes) || p.IsFromTool}
	switch p.Apart {
	case problem.BySubject:
		key.subject = logtext.Shorten(subject, maxText)
	case problem.ByServer:
		key.server = server.Key()
	}
	return key
}

func newGroup(key groupKey, server *model.Server, during model.Interval) *group {
	key.subject = strings.Clone(key.subject)
	return &group{key: key, Incident: &model.Incident{Problem: key.problem.ID(), Interval: during, Servers: []*model.Server{server}}}
}

// newTimedGroup returns a part with one member that lasted.
func newTimedGroup(key groupKey, server *model.Server, during model.Interval, id model.TraceID) *group {
	g := newGroup(key, server, during)
	g.Count, g.Total, g.Longest, g.LongestTrace = 1, during.Length(), during.Length(), id
	return g
}

func (g *group) isOn(server *model.Server) bool {
	return slices.ContainsFunc(g.Servers, func(s *model.Server) bool { return s == server || s.Key() == server.Key() })
}

// calm returns how long the incident must be quiet to be over. One that was failing
// many times a second is over long before a slow retry would be due.
func (g *group) calm() time.Duration {
	calm := g.key.problem.Calm
	if g.Count >= denseSigns && g.Length() >= denseLength && !g.key.problem.EndsProcess {
		calm = min(calm, max(shortestCalm, gapsToEnd*g.longestGap))
	}
	return calm
}

// findOpen returns the latest open incident that is wanted, or nil.
func (t *Timeline) findOpen(wanted func(*group) bool) *group {
	for _, g := range slices.Backward(t.open) {
		if wanted(g) {
			return g
		}
	}
	return nil
}

// place gives a part its cause and its incident, which it returns.
func (t *Timeline) place(part *group) *group {
	if part.CausedBy == nil {
		part.CausedBy = t.causeOf(part)
	}
	return t.join(part)
}

// join gives a part the incident with its key and its cause, which it returns.
func (t *Timeline) join(part *group) *group {
	var whole *group
	// A part that comes late, or lasted long, can join two incidents. The earlier one stays.
	t.open = slices.DeleteFunc(t.open, func(g *group) bool {
		if g.key != part.key || g.Cause() != part.Cause() || g.Overlap(part.Interval) <= -g.calm() {
			return false
		}
		if whole == nil {
			whole = g
			return false
		}
		t.merge(whole, g)
		return true
	})
	if whole != nil {
		t.merge(whole, part)
	} else {
		whole = part
		t.openGroup(part)
	}
	whole.touched = t.settled
	if whole.Failed > 0 {
		for g := whole; g != nil; g = t.groups[g.Cause()] {
			g.hasFailedRequests = true
		}
	}
	return whole
}

func (t *Timeline) merge(whole, part *group) {
	whole.longestGap = max(whole.longestGap, part.longestGap, -whole.Overlap(part.Interval))
	whole.effectHarm, whole.hasUnlinked = max(whole.effectHarm, part.effectHarm), whole.hasUnlinked || part.hasUnlinked
	whole.hasFailedRequests = whole.hasFailedRequests || part.hasFailedRequests
	whole.wasAskedFor, whole.fault = whole.wasAskedFor && part.wasAskedFor, cmp.Or(part.fault, whole.fault)
	whole.suspects.slowRequests.Merge(&part.suspects.slowRequests)
	whole.suspects.lateHeartbeats.Merge(&part.suspects.lateHeartbeats)
	whole.Add(part.Incident)
	delete(t.groups, part.Incident)
	if part.isAnnounced {
		part.MergedInto = whole.Incident
		t.out.Closed = append(t.out.Closed, part.Incident)
	} else {
		// Its members may be kept for long, and need only the way to the whole.
		*part.Incident = model.Incident{MergedInto: whole.Incident}
	}
}

func (t *Timeline) openGroup(g *group) {
	if len(t.open) >= maxOpen {
		t.closeEarly(g.Cause())
	}
	g.ID = ids.OfIncident(g.Servers[0], g.Problem, g.key.subject, g.key.server.Instance+g.key.host, g.Start)
	t.open, t.groups[g.Incident] = append(t.open, g), g
}

// closeEarly makes room, but not by closing the incident that is needed.
func (t *Timeline) closeEarly(needed *model.Incident) {
	byQuiet := slices.Clone(t.open)
	slices.SortStableFunc(byQuiet, func(a, b *group) int { return int(min(max(a.touched-b.touched, -1), 1)) })
	quiet := map[*group]bool{}
	for _, g := range byQuiet[:maxOpen/4] {
		quiet[g] = g.Incident != needed
	}
	before := len(t.open)
	// If all of those are causes, their effects go instead.
	if t.close(func(g *group) bool { return quiet[g] }); len(t.open) == before {
		t.close(func(g *group) bool { return g.Incident != needed })
	}
	t.out.Forgotten.ClosedEarly += int64(before - len(t.open))
}

// announce tells of the incidents whose causes and first effects are known by now.
func (t *Timeline) announce() {
	isDue := func(g *group) bool { return !g.isAnnounced && g.Start+aftermath < t.settled }
	var roots []*model.Incident
	for _, g := range t.open {
		if isDue(g) {
			roots = append(roots, g.Root())
		}
	}
	if roots == nil {
		return
	}
	// Severities pass from effects to causes, and advice the other way.
	related := slices.DeleteFunc(slices.Clone(t.open), func(g *group) bool { return !slices.Contains(roots, g.Root()) })
	t.assess(related)
	for _, g := range related {
		if isDue(g) {
			t.announceOne(g)
		}
	}
}

func (t *Timeline) announceOne(g *group) {
	if !g.isAnnounced {
		g.isAnnounced, t.out.Opened = true, append(t.out.Opened, g.Incident)
	}
}

func (t *Timeline) closeQuiet() {
	if t.mayHaveSlept() {
		return
	}
	t.close(func(g *group) bool {
		quiet := t.settled - max(g.End, g.touched)
		return quiet > g.calm()+lingering && (quiet > longestDown || !t.isDown(g)) && !t.awaitsStart(g)
	})
}

func (t *Timeline) closeAll() {
	// By the laptop's zone, the log of minikube may seem to be hours ahead of the others.
	if last, hasMinikube := t.lives.lastSeen(); hasMinikube && last > 0 {
		t.logsEnd = last
	}
	leaderless := t.members.LeaderlessSince(t.logsEnd)
	for _, g := range t.open {
		// A member says once that it has lost its quorum, and then only campaigns.
		stillCampaigns := g.Problem.Kind == problem.EtcdPeerFailure && g.key.problem.Shows&problem.Datastore != 0 && g.End+noticing >= leaderless
		// The logs end before its next sign would be overdue.
		g.IsOngoing = stillCampaigns || t.isDown(g) || (g.fault != nil && g.fault.IsOpen) || t.logsEnd-g.End <= min(g.calm(), max(lastWords, 2*g.longestGap))
		if p := g.key.problem; p.IsFromTool {
			g.IsOngoing = p.IsAtEnd || t.isDown(g)
		}
	}
	t.close(func(*group) bool { return true })
}

// close closes the incidents that are over, each after its effects. One whose effect goes on stays open.
func (t *Timeline) close(isOver func(*group) bool) {
	if !slices.ContainsFunc(t.open, isOver) {
		return
	}
	// A cause opens before its effects, so going backwards meets the effects first.
	var over []*group
	stays := map[*model.Incident]bool{}
	for _, g := range slices.Backward(t.open) {
		if stays[g.Incident] || !isOver(g) {
			stays[g.Incident], stays[g.Cause()] = true, true
		} else {
			over = append(over, g)
		}
	}
	slices.Reverse(over)
	t.assess(over)
	for _, g := range over {
		t.announceOne(g)
	}
	for _, g := range slices.Backward(over) {
		if cause := t.groups[g.Cause()]; cause != nil {
			cause.effectHarm = max(cause.effectHarm, g.Harm)
		}
		delete(t.groups, g.Incident)
		t.out.Closed = append(t.out.Closed, g.Incident)
	}
	t.open = slices.DeleteFunc(t.open, func(g *group) bool { return !stays[g.Incident] })
}

// assess sets the severities of some open incidents, which are in order of opening. A cause is as grave as its gravest effect.
func (t *Timeline) assess(groups []*group) {
	for _, g := range groups {
		g.IsDown, g.Stop, g.UsualAt = t.isDown(g), t.stopBefore(g), t.usualAt(g)
		t.nameSuspect(g)
		g.Harm = model.HarmNote
		if g.UsualAt == 0 && g.key.isEvidence {
			g.Harm = max(min(g.key.problem.HarmOf(g.Incident), t.mostHarm(g)), g.effectHarm)
		}
	}
	for _, g := range slices.Backward(groups) {
		if cause := g.Cause(); t.groups[cause] != nil && cause.UsualAt == 0 {
			cause.Harm = max(cause.Harm, g.Harm)
		}
	}
}
