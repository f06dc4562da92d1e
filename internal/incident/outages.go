package incident

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// feltWait is the shortest timeout of the control plane's own clients.
const feltWait = 5 * time.Second

var failedCalls = problem.Find(model.ProblemID{Kind: problem.EtcdFailure})

// outageBefore returns the incident that has told of a stall while it lasted, or nil. A stall is
// known only at its end, so in a long outage the failed calls are told first, and stay the one alert.
func (t *Timeline) outageBefore(stall *model.Stall) *model.Incident {
	for _, g := range t.open {
		if g.Problem.Kind == problem.EtcdFailure && g.CausedBy == nil && g.key.isEvidence && g.Overlap(stall.Interval) > aftermath {
			return g.Incident
		}
	}
	return nil
}

// goesOnWithOutage reports whether a part is only more of the failed calls that its cause follows from.
func (t *Timeline) goesOnWithOutage(part *group) bool {
	if part.CausedBy == nil || part.Problem.Kind != problem.EtcdFailure {
		return false
	}
	root := t.groups[part.Cause().Root()]
	return root != nil && root.key == part.key
}

// outageAround returns the incident of the calls that failed while a request waited on storage, or nil.
// On a quiet cluster too few requests wait for a stall.
func (t *Timeline) outageAround(slow *slowTrace, cause model.Cause) *model.Incident {
	g := t.findOpen(func(g *group) bool {
		return g.key.problem == failedCalls && g.isOn(slow.Server) && g.Overlap(slow.Interval) >= -aftermath
	})
	if g == nil || slow.Length() < feltWait || (cause != model.CauseStorage && cause != model.CauseUnknown) {
		return nil
	}
	return g.Incident
}
