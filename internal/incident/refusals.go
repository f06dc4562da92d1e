package incident

import (
	"math"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file takes the answers 401 and 403, which are too quick to give a trace.

// AddRefusals takes a stretch in which a server refused most requests, or those of one client.
func (t *Timeline) AddRefusals(found model.Refusals) {
	found.Interval = found.Moved(-t.members.Ahead(found.Server))
	if found.Client == "" {
		part := newGroup(keyOf(problem.MostRequestsRefused, found.Server, ""), found.Server, found.Interval)
		part.Count = found.Count
		t.place(part)
		return
	}
	// The server's own log says why they were refused, and has its place by then.
	t.schedule(&t.parts.late, found.End, func() {
		g := t.rejectionsLike(&found)
		if g == nil {
			p := problem.Find(model.ProblemID{Kind: problem.AuthenticationFailure})
			part := newGroup(keyOf(p, found.Server, ""), found.Server, found.Interval)
			part.Count = found.Count
			g = t.place(part)
			g.isOfStatuses = true
		}
		g.Subjects.Add(kept(found.Client), found.Count)
	})
}

// rejectionsLike returns the open incident that tells of the same requests, or nil. Of several, it is the one with the most similar rate.
func (t *Timeline) rejectionsLike(found *model.Refusals) (best *group) {
	rate := func(count int, length time.Duration) float64 {
		return float64(count) / (length + time.Second).Seconds()
	}
	bestMisfit := math.Inf(1)
	for _, g := range t.open {
		if !problem.IsRejection(g.key.problem) || g.isOfStatuses || g.Overlap(found.Interval) < -runLength {
			continue
		}
		if misfit := math.Abs(math.Log(rate(g.Count, g.Length()) / rate(found.Count, found.Length()))); misfit < bestMisfit {
			best, bestMisfit = g, misfit
		}
	}
	return best
}
