package incident

import (
	"cmp"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file takes what minikube and its kubectl say of a cluster. Their clocks are of no use:
// one is the laptop's, and the other prints none.

// lastSeen returns the latest time of any program but those tools, or 0. hasMinikube is set if its log was given.
func (l *lives) lastSeen() (last model.Instant, hasMinikube bool) {
	for _, life := range l.byServer.Values() {
		switch life.server.Program() {
		case model.Minikube:
			hasMinikube = true
		case model.Kubectl:
		default:
			last = max(last, life.seen)
		}
	}
	return last, hasMinikube
}

// moveToEnd gives a run the time at which the logs end, once they have.
func (t *Timeline) moveToEnd(run *group) {
	last, _ := t.lives.lastSeen()
	last = cmp.Or(last, t.logsEnd)
	run.Interval = model.Interval{Start: last, End: last}
}

// isLastWordOfTool reports whether a tool has not found the API server well since an incident, and no API server's log can tell more.
func (t *Timeline) isLastWordOfTool(g *group) bool {
	return !t.lives.hasAPIServer && !g.key.problem.IsAtEnd && t.lives.of(g.Servers[0]).served <= g.End
}

// lastStop returns the signal from which the API server has not come back, or nil.
func (l *lives) lastStop() *model.Stop {
	for _, c := range slices.Backward(l.changes) {
		switch {
		case c.server.Program() != model.APIServer:
		case c.stage == stopped:
			return &model.Stop{Server: c.server, At: c.at}
		case c.stage != started:
			return nil
		}
	}
	return nil
}
