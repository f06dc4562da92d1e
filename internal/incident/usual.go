package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file tells the trouble that any start, stop or sleep brings from real trouble.
// An incident is usual only if all of it lies within such times. So a start that never
// ends, or a stop from which nothing comes back, is told like any other outage.

const (
	// warmUp is how long a program that serves may still refuse requests, while it fills its caches.
	warmUp = 30 * time.Second
	// reconnecting is how soon after that the trouble of a start begins, if nothing else has started.
	reconnecting = 10 * time.Second
	// A client may wait for a new API server for waitForBoot, or for longestStart if it is new itself.
	waitForBoot = time.Minute
	// An API server that is told to stop waits up to a minute for its requests. One that is back within
	// apiServerDowntime was restarted, as the kubelet does it for an upgrade.
	apiServerStopping = 90 * time.Second
	apiServerDowntime = 3 * time.Minute
	// When a host shuts down, its API server outlives etcd by the time that the runtime gives it.
	etcdStopping = 30 * time.Second
	etcdDowntime = 45 * time.Second
	// wakingUp is how long connections and leases take to recover after a sleep.
	wakingUp = 2 * time.Minute
	// A program that ends more often than this is not waiting for a boot.
	usualExits = 2
)

// window is a time in which some trouble is usual.
type window struct {
	model.Interval
	occasion model.Occasion
}

// usualAt returns the occasion that explains an incident, or 0.
func (t *Timeline) usualAt(g *group) model.Occasion {
	p := g.key.problem
	if p.EndsProcess && g.Count > usualExits {
		return 0
	}
	// What follows from an outage is part of it. A restart is felt only until the server is back.
	if cause := t.groups[g.Cause()]; cause != nil && (cause.Problem.Kind != problem.Restart || cause.key.problem == problem.RestartLoop) {
		return t.usualAt(cause)
	}
	usual := p.UsualAt
	switch {
	case g.wasAskedFor, g.keepsQuorum() && g.fault.IsPlanned && !g.fault.IsOpen && g.Longest <= etcdDowntime, t.wasRolledOut(g):
		return model.EtcdStops
	case g.fault != nil && g.fault.IsPlanned:
		usual = model.EtcdStops
	case g.fault != nil:
		usual = model.HostWakes
	case usual == 0:
		return 0
	}
	windows := slices.DeleteFunc(t.windowsFor(g), func(w window) bool { return w.occasion&usual == 0 })
	slices.SortFunc(windows, func(a, b window) int { return cmp.Compare(a.Start, b.Start) })
	var first model.Occasion
	covered := g.Start
	for _, w := range windows {
		if w.Start > covered || w.End < covered {
			continue
		}
		first, covered = cmp.Or(first, w.occasion), w.End
		if covered >= g.End {
			return first
		}
	}
	return 0
}

// wasRolledOut reports whether a member was away only while its pod was replaced, which takes the log of its stop with it.
func (t *Timeline) wasRolledOut(g *group) bool {
	return g.keepsQuorum() && g.fault.Reason == model.ReasonMemberDown && !g.IsOngoing && g.Longest <= apiServerDowntime &&
		slices.ContainsFunc(t.lives.rollouts, func(at model.Instant) bool { return at-lead <= g.Start && g.Start <= at+etcdStopping })
}

func (t *Timeline) windowsFor(g *group) (windows []window) {
	longestWarmUp := max(warmUp, g.key.problem.WarmUp, g.key.problem.Deadline)
	isDown := t.isDown(g)
	// A crash loop has hundreds of starts and stops, and most lie too far away.
	from := g.Start - min(time.Hour, longestSupervisorStart+apiServerDowntime+longestWarmUp)
	for _, c := range t.lives.since(from) {
		if c.at < from || (c.stage != started && c.stage != stopped) {
			continue
		}
		starts, stops := occasionsOf(c.server)
		switch longest := longestStartOf(c.server); {
		case isWaitingAtOwnStart(c, g):
			windows = append(windows, window{model.Interval{Start: c.at - lead, End: c.at + g.key.problem.WarmUp}, model.APIServerStarts})
		case starts == 0 || c.at > g.End+longest:
		case c.stage == stopped:
			windows = append(windows, window{t.lives.stopWindow(c), stops})
		case c.at+longest+longestWarmUp >= g.Start && !isDown:
			if during, isLate := t.lives.waitForStorage(c, g); isLate {
				windows = append(windows, window{during, model.APIServerStarts})
			}
			if during, isUsual := t.startWindow(c, g); isUsual {
				windows = append(windows, window{during, starts})
			}
		}
	}
	if slept := t.lives.sleep.latest; slept.End > 0 {
		after := max(wakingUp, g.key.problem.WarmUp)
		windows = append(windows, window{model.Interval{Start: slept.Start - model.LongestRequest, End: slept.End + after}, model.HostWakes})
	}
	return windows
}

// isWaitingAtOwnStart reports whether a client that has just started waited for the API server, which then came.
// That shows a boot also where the server's log was not given.
func isWaitingAtOwnStart(c change, g *group) bool {
	return g.Problem.Kind == problem.APIServerUnreachable && !g.IsOngoing && c.stage == started && c.previous != exited &&
		problem.ProvidedBy(c.server) == 0 && g.isOn(c.server)
}

// waitForStorage returns the time for which an incident's API server, which had just started, waited until storage did too.
// The kubelet starts static pods in any order, and an API server gives up after 20 s.
func (l *lives) waitForStorage(start change, g *group) (_ model.Interval, found bool) {
	if !start.server.IsStorage() || start.previous == exited || g.Servers[0].Program() != model.APIServer {
		return model.Interval{}, false
	}
	own, found := l.next(g.Servers[0], start.at-waitForBoot, started)
	next, hasNext := l.next(g.Servers[0], own.at, serving)
	ready, hasFailed := l.readyAt(start)
	return model.Interval{Start: own.at - lead, End: ready + reconnecting}, found && own.at < start.at && !hasFailed && (!hasNext || next.at > start.at)
}

func occasionsOf(server *model.Server) (starts, stops model.Occasion) {
	switch {
	case server.Program() == model.APIServer:
		return model.APIServerStarts, model.APIServerStops
	case server.IsSupervisor():
		return model.APIServerStarts | model.EtcdStarts, model.APIServerStops | model.EtcdStops
	case server.IsStorage():
		return model.EtcdStarts, model.EtcdStops
	}
	return 0, 0
}

// startWindow returns the time in which a start explains an incident. One that failed explains none.
func (t *Timeline) startWindow(start change, g *group) (_ model.Interval, isUsual bool) {
	ready, hasFailed := t.lives.readyAt(start)
	p, during := g.key.problem, model.Interval{Start: start.at - lead, End: ready + warmUp}
	mayBeginEarlier := p.EndsProcess || problem.ProvidedBy(g.Servers[0]) == 0
	if hasFailed || ready+max(warmUp, p.WarmUp, p.Deadline) < g.Start || (during.Start > g.End && !mayBeginEarlier) {
		return during, false
	}
	// Pods come up after the API server. What needs them fails from the first moment, and for longer.
	if ((g.Start <= during.End || p.EndsProcess) && !g.hasFailedRequests) || t.lives.isBoot(start) {
		during.End = ready + max(warmUp, p.WarmUp)
	}
	if p.EndsProcess || (mayBeginEarlier && t.lives.wasMeant(start)) {
		during.Start = start.at - waitForBoot
		if own, found := t.lives.next(g.Servers[0], g.Start-waitForBoot, started); found && own.at <= g.Start+waitForBoot {
			during.Start = start.at - longestStart
		}
	}
	// A server that serves takes nobody's lease away, and a leader that took the server with it is the restart's cause.
	if p.Kind == problem.LeaderElectionLost {
		if during.End = ready + p.Deadline; isOneProcess(start.server, g.Servers[0]) {
			return during, false
		}
	}
	// If only the program itself was killed, all else ran on and is back with it in seconds. Members of etcd always are.
	isQuick := (start.previous == serving && !start.server.IsSupervisor() && !t.lives.wasMeant(start)) ||
		(start.previous == stopped && start.server.IsStorage() && g.Servers[0].IsStorage())
	isNewTrouble := isQuick && g.Start > ready+reconnecting
	// Nothing shows that a start will end well which still lacks its storage when the logs end.
	isStuck := g.IsOngoing && p.Kind == problem.EtcdFailure && start.server.Program() == model.APIServer && t.lives.of(start.server).stage == started
	return during, !isNewTrouble && !isStuck
}

func (l *lives) wasMeant(start change) bool {
	return start.previous == 0 || start.previous == stopped || l.kindOfRestart(start) == problem.RestartOfHost
}

// awaitsStart reports whether an incident lies in the start of a supervisor that may yet end well.
func (t *Timeline) awaitsStart(g *group) bool {
	return slices.ContainsFunc(t.lives.since(t.settled-longestSupervisorStart), func(c change) bool {
		if c.stage != started || !c.server.IsSupervisor() || c.at > g.End || t.settled-c.at > longestStartOf(c.server) {
			return false
		}
		_, hasEnded := t.lives.next(c.server, c.at+1, started, serving, exited)
		return !hasEnded
	})
}

// isBoot reports whether a start is part of its host's: the kubelet has just started too, so no pod ran before.
func (l *lives) isBoot(start change) bool {
	return slices.ContainsFunc(l.since(start.at-waitForBoot), func(c change) bool {
		isSameHost := c.server.Host == "" || start.server.Host == "" || c.server.Host == start.server.Host
		return c.stage == started && c.server.Program() == model.Kubelet && isSameHost && c.at <= start.at && start.at-c.at <= waitForBoot
	})
}

func (l *lives) stopWindow(stop change) model.Interval {
	stopping, downtime := apiServerStopping, apiServerDowntime
	if stop.server.IsStorage() {
		stopping, downtime = etcdStopping, etcdDowntime
	}
	during := model.Interval{Start: stop.at - lead, End: stop.at + stopping}
	if start, found := l.next(stop.server, stop.at, started); found && start.at-stop.at <= downtime {
		ready, _ := l.readyAt(start)
		during.End = ready + aftermath
	}
	return during
}

// stopBefore returns the planned stop with which an incident began, if it is of a program that the incident needs.
func (t *Timeline) stopBefore(g *group) *model.Stop {
	p := g.key.problem
	if p.IsAtEnd {
		return t.lives.lastStop()
	}
	needed := p.Shows
	if p.Breaks&problem.Datastore != 0 && p.UsualAt&model.EtcdStops != 0 {
		needed |= problem.Datastore
	}
	for _, c := range slices.Backward(t.lives.since(g.Start - aftermath)) {
		if since := g.Start - c.at; c.stage == stopped && since >= -lead && since <= aftermath && problem.ProvidedBy(c.server)&needed != 0 {
			return &model.Stop{Server: c.server, At: c.at}
		}
	}
	return nil
}
