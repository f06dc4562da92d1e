package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file takes stalls. One that lasts comes again and again as it grows, and opens its incident the first time.

// longestHandOver is how long a planned change of leader may hold up requests: half of a lease's deadline.
const longestHandOver = 5 * time.Second

// toldStall is the latest word on a stall.
type toldStall struct {
	*model.Stall
	// during is by the cluster's clock.
	during model.Interval
	// requests is how many it has added to its incident, and counted holds those of them that it links to.
	requests int
	counted  []model.Ref
}

func (t *Timeline) takeStalls() {
	// The first stall gives an incident its ID, so their order must not depend on how the clock has moved.
	stalls := t.engine.TakeStalls()
	slices.SortStableFunc(stalls, func(a, b *model.Stall) int { return cmp.Compare(a.KnownAt, b.KnownAt) })
	for _, stall := range stalls {
		earlier := t.holdUps.takeLasting(stall)
		if len(earlier) == 0 && t.prolongsStarvation(stall) {
			continue
		}
		t.placeStall(stall, earlier)
		if !stall.IsLasting {
			stall.Interval = stall.Moved(t.members.Ahead(stall.Server))
			t.out.Stalls = append(t.out.Stalls, stall)
		}
	}
	for _, told := range t.holdUps.lasting {
		if g := t.groups[told.Member.Incident()]; g != nil {
			g.touched = t.settled
		}
	}
}

// takeLasting returns the earlier words that a stall replaces, and forgets them.
func (h *holdUps) takeLasting(stall *model.Stall) (earlier []*toldStall) {
	h.lasting = slices.DeleteFunc(h.lasting, func(told *toldStall) bool {
		isReplaced := slices.Contains(stall.Replaces, told.Stall)
		if isReplaced {
			earlier = append(earlier, told)
		}
		return isReplaced
	})
	stall.Replaces = nil
	return earlier
}

// unknownFrom returns from when on a wait that began at some time can show anything new. Within a stall that lasts, it cannot.
func (h *holdUps) unknownFrom(start model.Instant) model.Instant {
	for {
		i := slices.IndexFunc(h.lasting, func(told *toldStall) bool { return start >= told.during.Start-aftermath && start < told.during.End })
		if i < 0 {
			return start
		}
		start = h.lasting[i].during.End
	}
}

// prolongsStarvation takes a stall without a reason for more of a starvation that it
// overlaps. A server that lacks CPU is slow to read what storage has answered.
func (t *Timeline) prolongsStarvation(stall *model.Stall) bool {
	pause := t.findOpen(func(g *group) bool {
		return g.IsStarved && g.Overlap(stall.Interval) > 0 && stall.Length() <= 3*g.Length() && !g.isApartFrom(stall.Server)
	})
	if pause == nil || stall.Reason != model.ReasonUnknown || t.faultAt(stall.Server, stall.Start, 0) != nil {
		return false
	}
	pause.Interval = pause.Union(stall.Interval)
	pause.Longest, pause.Total = pause.Length(), pause.Length()
	return true
}

// partOfStall also corrects the stall's reason by what is known of etcd's members.
func (t *Timeline) partOfStall(stall *model.Stall) *group {
	// Load makes storage slow, but closes no connection to it.
	if stall.Reason == model.ReasonLoad && t.members.LostConnection(model.Interval{Start: stall.Start - noticing, End: stall.End}) {
		stall.Reason, stall.Client = model.ReasonUnknown, nil
	}
	fault := t.blameFault(stall)
	p := problem.Find(model.ProblemID{Kind: problem.StorageStall, Reason: stall.Reason})
	part := newTimedGroup(keyOf(p, stall.Server, ""), stall.Server, stall.Interval, stall.Ref.Trace)
	part.Work, part.Client = stall.Work, stall.Client
	// The server beside a leader that stops waits until that is back.
	part.wasAskedFor = stall.Reason == model.ReasonElection && stall.Length() < longestHandOver && t.members.WasHandedOver(stall.Work.Interval)
	switch {
	case fault != nil:
		part.CausedBy, part.IsOfMembers = fault.Incident, true
		part.Subjects.Merge(&fault.Subjects)
	case stall.Client != nil:
		part.CausedBy = t.placeHeavyClient(stall.Client).Incident
	case stall.Work != nil && stall.Work.Kind != model.WorkElection:
		t.nameMember(part, stall.Work.Server)
	}
	return part
}

func (t *Timeline) placeStall(stall *model.Stall, earlier []*toldStall) {
	part, told := t.partOfStall(stall), &toldStall{Stall: stall, during: stall.Interval}
	if whole := t.takeBack(earlier); whole == nil || !whole.goesOnWith(part) {
		t.findCauseOfStall(part)
	}
	whole := t.join(part)
	stall.Member = &model.Member{}
	stall.Member.Accompany(whole.Incident)
	if stall.IsLasting {
		t.holdUps.lasting = append(t.holdUps.lasting, told)
	}
	for _, lease := range told.Leases {
		if !slices.ContainsFunc(earlier, func(e *toldStall) bool { return slices.Contains(e.Leases, lease) }) {
			whole.Names.Add(lease, 1)
		}
	}
	// A request that waited in two stalls of an incident counts once, as far as their links show that.
	told.requests = told.Requests
	for _, request := range told.Links {
		isOwn := slices.ContainsFunc(earlier, func(e *toldStall) bool { return slices.Contains(e.counted, request) })
		if holder, _ := t.holdUps.byStall.Get(request.Span); holder.Whole() == whole.Incident && !isOwn {
			told.requests--
		} else if told.IsLasting {
			told.counted = append(told.counted, request)
		}
		t.holdUps.byStall.Add(request.Span, whole.Incident)
	}
	whole.Requests += told.requests
	whole.hasUnlinked = whole.hasUnlinked || told.Requests > len(told.Links)
	whole.IsApproximate = whole.hasUnlinked && whole.Count > 1
}

// takeBack takes the earlier words on a stall out of the figures of their incident, and returns that, or nil.
func (t *Timeline) takeBack(earlier []*toldStall) (whole *group) {
	var holders []*group
	for _, told := range earlier {
		if g := t.groups[told.Member.Incident()]; g != nil {
			g.Count, g.Total, g.Requests = g.Count-1, g.Total-told.during.Length(), g.Requests-told.requests
			holders = append(holders, g)
		}
	}
	// A long wait can show that two stalls were one. The earlier incident stays.
	t.open = slices.DeleteFunc(t.open, func(g *group) bool {
		if !slices.Contains(holders, g) {
			return false
		}
		if whole = cmp.Or(whole, g); g == whole || g.Count > 0 {
			return false
		}
		t.merge(whole, g)
		return true
	})
	return whole
}

// goesOnWith makes a stall that has grown fit the incident that it had, and reports whether it could.
// etcd logs a sync or a defragmentation only at its end, so the reason can still change.
func (g *group) goesOnWith(part *group) bool {
	switch {
	case g.key == part.key:
	case g.Start < part.Start-aftermath && g.Count > 0:
		return false // Its earlier stalls keep their reason.
	case part.CausedBy == nil || part.Cause() == g.Cause():
		g.key, g.Problem, g.Work, g.Client = part.key, part.Problem, nil, nil
		g.Subjects, g.IsOfMembers = model.Counts{}, false
	default:
		part.key, part.Client, part.Subjects, part.IsOfMembers = g.key, nil, model.Counts{}, false
	}
	part.CausedBy = g.CausedBy
	return true
}

func (t *Timeline) findCauseOfStall(part *group) {
	if part.CausedBy = cmp.Or(part.CausedBy, t.failuresBefore(part)); part.CausedBy != nil {
		return
	}
	// A stall and a fault of members have a sharp end, so they explain no stall that begins after their aftermath.
	cause := t.groups[t.causeOf(part)]
	if cause != nil && (cause.Problem.Kind != problem.StorageStall && cause.fault == nil || cause.Overlap(part.Interval) > -aftermath) {
		part.CausedBy = cause.Incident
	} else if part.key.problem.Shows != 0 {
		stall := part.Incident
		t.schedule(&t.parts.late, part.Start+aftermath-1, func() { t.findLateCause(t.groups[stall]) })
	}
}

// findLateCause gives a new stall the cause that was logged as it began, like a
// connection that etcd refused. Such signs wait for the stalls of their time.
func (t *Timeline) findLateCause(stall *group) {
	if stall == nil || stall.isAnnounced {
		return
	}
	cause := t.findOpen(func(g *group) bool {
		return g.CausedBy == nil && g.Problem.Kind != problem.StorageStall && g.Problem.Kind != problem.SlowStorage && g.Start >= stall.Start-lead &&
			g.breaks()&stall.key.problem.Shows != 0 && g.canExplain(stall, problem.Datastore) && t.isInReach(g, stall, problem.Datastore)
	})
	if cause == nil {
		return
	}
	stall.CausedBy = cause.Incident
	// A cause stands before its effects.
	if from, to := slices.Index(t.open, cause), slices.Index(t.open, stall); from > to {
		t.open = slices.Insert(slices.Delete(t.open, from, from+1), to, cause)
	}
}

// failuresBefore returns the incident that has told of an outage already, or nil. On a quiet
// cluster one client's calls can fail for minutes before a second waits beside it.
func (t *Timeline) failuresBefore(stall *group) *model.Incident {
	for _, g := range t.open {
		if g.Problem.Kind == problem.EtcdFailure && g.CausedBy == nil && g.key.isEvidence && g.Overlap(stall.Interval) > aftermath {
			return g.Incident
		}
	}
	return nil
}
