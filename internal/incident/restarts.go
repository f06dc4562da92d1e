package incident

import (
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file tells one kind of restart from another.

func (t *Timeline) addRestart(start change, member *model.Member) {
	place := func(p *problem.Problem, cause *group) {
		part := newGroup(keyOf(p, start.server, ""), start.server, model.Interval{Start: start.at, End: start.at})
		part.Count = 1
		part.Subjects.Add(start.server.Program(), 1)
		if cause != nil {
			part.CausedBy = cause.Incident
		}
		member.Join(t.place(part).Incident)
	}
	if t.lives.followsExit(start) {
		t.placeLater(problem.RestartAfterExit, start.at, func() {
			exit := t.findOpen(func(g *group) bool {
				return g.key.problem.EndsProcess && g.Problem.Kind != problem.Restart && g.Start <= start.at && isOneProcess(g.Servers[0], start.server)
			})
			// After a failed start it is one more try, and the failures tell of those.
			if exit != nil && exit.Problem.Kind == problem.StartFailure {
				member.Accompany(exit.Incident)
			} else {
				place(problem.RestartAfterExit, exit)
			}
		})
		return
	}
	t.schedule(&t.parts.early, start.at+togetherWithin, func() {
		switch p := t.lives.kindOfRestart(start); p {
		case problem.RestartLoop:
			t.placeLater(p, start.at, func() { place(p, nil) })
		case problem.RestartUnannounced:
			if !t.members.WasDown(start.server, start.at) {
				place(p, nil)
				break
			}
			name := t.members.NameOf(start.server)
			t.schedule(&t.parts.late, start.at, func() {
				place(p, t.findOpen(func(g *group) bool { return g.fault != nil && g.Start <= start.at && g.Subjects.Of(name) > 0 }))
			})
		default:
			place(p, nil)
		}
	})
}

// restartsWithSupervisor reports whether a start is only part of the restart of k3s or one of its kind.
func (l *lives) restartsWithSupervisor(start change) bool {
	for _, c := range slices.Backward(l.changes) {
		switch {
		case c == start || c.stage != started:
		case c.server.Key() == start.server.Key():
			return false
		case c.server.IsSupervisor() && c.server.Instance == start.server.Instance:
			return c.previous != 0 && start.at-c.at <= longestStart
		}
	}
	return false
}

// followsExit reports whether the process of a start had ended by itself.
func (l *lives) followsExit(start change) bool {
	for _, c := range slices.Backward(l.changes) {
		switch isOwn := c.server.Key() == start.server.Key(); {
		case c == start || !isOneProcess(c.server, start.server):
		case c.stage == exited:
			return true
		case isOwn:
			return false
		}
	}
	return start.previous == exited
}

func (l *lives) kindOfRestart(start change) *problem.Problem {
	restarts, withOthers := 0, false
	for _, c := range l.since(start.at - loopWindow) {
		if c.stage != started || c.at > start.at+togetherWithin {
			continue
		}
		if c.previous != 0 && c.previous != exited && c.at <= start.at && start.at-c.at <= loopWindow && c.server.Key() == start.server.Key() {
			restarts++
		}
		// After a silence of all logs, any two programs that start together show that their host was off.
		wasOff := l.sleep.silence.End > 0 && (start.at-l.sleep.silence.End).Abs() <= waitForBoot &&
			c.previous != exited && c.server.Program() != start.server.Program() && !model.AreApart(c.server, start.server)
		withOthers = withOthers || ((c.at-start.at).Abs() <= togetherWithin && (wasOff || isVitalPair(c.server, start.server)))
	}
	switch {
	case restarts >= loopStarts:
		return problem.RestartLoop
	case start.previous == stopped:
		return problem.RestartPlanned
	case withOthers, l.sleep.wasOff(start):
		return problem.RestartOfHost
	}
	return problem.RestartUnannounced
}

// isVitalPair reports whether another program that starts together with this one shows that their host started.
// The API server and storage do not take each other down, and neither do they the kubelet.
func isVitalPair(other, own *model.Server) bool {
	return !model.AreApart(other, own) && other.Program() != own.Program() && (problem.ProvidedBy(other) != 0 || other.Program() == model.Kubelet) &&
		(problem.ProvidedBy(own) != 0 || other.IsStorage())
}
