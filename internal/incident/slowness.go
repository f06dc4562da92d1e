package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

// This file finds the incident of each trace: one that explains it, or else one of its own.

// edge is how far a trace may stick out of what held it up. The first request of a stall comes late, and a backlog takes time.
const edge = time.Second

// slowTrace is the little of a trace that waits to be placed.
type slowTrace struct {
	model.Clue
	member *model.Member
	// subject and name are as in an incident.
	subject, name string
	// accomplices are the other webhooks that took a good part of its time.
	accomplices []string
}

var workProblems = map[model.StorageWork]*problem.Problem{
	model.WorkSync:            problem.Find(model.ProblemID{Kind: problem.SlowStorage, Reason: model.ReasonDisk}),
	model.WorkDefragmentation: problem.Find(model.ProblemID{Kind: problem.SlowStorage, Reason: model.ReasonDefragmentation}),
	model.WorkElection:        problem.Find(model.ProblemID{Kind: problem.SlowStorage, Reason: model.ReasonElection}),
	model.WorkRequest:         problem.Find(model.ProblemID{Kind: problem.SlowStorage}),
}

func (t *Timeline) addTracePart(trace *model.Trace) {
	slow := &slowTrace{member: &model.Member{}, Clue: model.Clue{
		Server: trace.Owner(), Interval: trace.Whole(), Text: kept(trace.Root().Name), Ref: trace.Ref(), Position: trace.Position,
	}}
	switch r := trace.Request; {
	case trace.Source == model.SourceStorage && workProblems[trace.Work] != nil:
		t.addWork(trace, slow)
	case trace.Source == model.SourceStorage, r != nil && r.IsStream, trace.Verdict.IsSecondary:
		return
	case r == nil:
		t.addOperation(trace, slow)
	default:
		t.addRequest(trace, slow)
	}
	trace.Member = slow.member
}

func kept(text string) string { return strings.Clone(logtext.Shorten(text, maxText)) }

func (t *Timeline) addWork(trace *model.Trace, slow *slowTrace) {
	p, work := workProblems[trace.Work], &model.Work{Server: trace.Server, Kind: trace.Work, Interval: slow.Interval}
	// Work that has a reason goes first, since it explains the slow requests around it.
	due := slow.Start
	if p.Reason == "" {
		due = slow.End
	}
	t.placeLater(p, due+edge, func() {
		name := t.members.NameOf(slow.Server)
		if holder := t.holderOfWork(p, slow); holder != nil {
			holder.SlowInStorage++
			if p.Reason != "" || holder.Problem.Reason == model.ReasonUnknown {
				holder.AddClue(slow.Clue) // A slow request must not crowd out the work that explains it.
			}
			if p.Reason == "" {
				holder.suspects.slowRequests.Add(name, 1)
			} else if p.Reason == holder.Problem.Reason && work.Kind != model.WorkElection {
				t.nameMember(holder, slow.Server)
			}
			slow.member.Accompany(holder.Incident)
			return
		}
		part := slow.part(p)
		part.Work = work
		part.AddClue(slow.Clue)
		switch work.Kind {
		case model.WorkElection:
			part.wasAskedFor = t.members.WasHandedOver(slow.Interval)
			if fault := t.faultAt(slow.Server, slow.Start, 0); fault != nil && slow.Start <= fault.Start+aftermath {
				part.CausedBy = fault.Incident
			}
		case model.WorkRequest:
			part.suspects.slowRequests.Add(name, 1)
		default:
			t.nameMember(part, slow.Server)
		}
		slow.member.Join(t.place(part).Incident)
	})
}

// holderOfWork returns the incident that tells of some work of storage already, or nil.
func (t *Timeline) holderOfWork(p *problem.Problem, slow *slowTrace) *group {
	// Members that lack a quorum, or each other, campaign until that is over.
	fault := t.faultAt(slow.Server, slow.Start, noticing)
	isMemberDown := fault != nil && fault.Problem.Reason == model.ReasonMemberDown
	if fault != nil && !isMemberDown && p.Reason == model.ReasonElection {
		return fault
	}
	holder := t.findOpen(func(g *group) bool {
		return g.Problem.Kind == problem.StorageStall && g.Problem.Reason == p.Reason && g.Overlap(slow.Interval) > -g.key.problem.Calm
	})
	holder = cmp.Or(holder, t.holderOf(slow, ""))
	// One member that is down explains no work of the others, so that is told too.
	if holder != nil && p.Reason != "" && (holder.Problem.Kind != problem.StorageStall || (isMemberDown && holder.Problem.Reason != p.Reason)) {
		return nil
	}
	return holder
}

// addSlowSign takes a warning that something took long. It counts only if no trace has told of that.
func (t *Timeline) addSlowSign(p *problem.Problem, e *model.Event) {
	length, err := time.ParseDuration(e.Fields.Text(p.LengthField))
	if err != nil || length < model.SlowRequest || length > e.At() {
		return
	}
	slow := &slowTrace{Clue: clueOf(e, model.Interval{Start: e.At() - length, End: e.At()}), member: &model.Member{}}
	e.Member = slow.member
	t.placeLater(p, slow.End+2*edge, func() {
		holder := cmp.Or(t.holderOf(slow, ""), t.findOpen(func(g *group) bool {
			return g.key.problem == p && g.LongestTrace != model.TraceID{} && g.isOn(slow.Server) && slow.liesIn(g.Interval)
		}))
		if holder != nil {
			slow.member.Accompany(holder.Incident)
		} else {
			holder = t.place(slow.part(p))
			holder.AddClue(slow.Clue)
			slow.member.Join(holder.Incident)
		}
	})
}

// addOperation takes background work, or a call that a request may turn out to have made.
func (t *Timeline) addOperation(trace *model.Trace, slow *slowTrace) {
	if webhook := trace.Root().Webhook; webhook != nil {
		slow.subject = kept(webhook.Name)
	} else {
		slow.name = slow.Text
	}
	cause := trace.Verdict.Cause
	t.placeLater(problem.SlowOperation, slow.End, func() {
		// The slow requests around it have told of it. Most such blocks are their calls.
		holder := cmp.Or(t.stallOf(slow), t.holderOf(slow, cause), t.findOpen(func(g *group) bool {
			return g.Problem.Kind == problem.SlowRequests && g.isOn(slow.Server) && slow.liesIn(g.Interval)
		}))
		if holder != nil {
			slow.member.Accompany(holder.Incident)
		} else {
			holder = t.place(slow.part(problem.SlowOperation))
			holder.AddSlow(slow.Clue)
			slow.member.Join(holder.Incident)
		}
	})
}

func (t *Timeline) addRequest(trace *model.Trace, slow *slowTrace) {
	r, cause := trace.WholeRequest(), trace.Verdict.Cause
	p := problem.SlowRequest(cause)
	if cause == model.CauseWebhook || cause == model.CauseAggregatedAPI {
		slow.subject = kept(trace.Culprit())
	} else {
		slow.name = kept(trace.Culprit())
	}
	if cause == model.CauseWebhook {
		for _, call := range trace.WebhookCalls() {
			if name := kept(call.Webhook.Name); name != slow.subject && call.Length() >= slow.Length()/5 && !slices.Contains(slow.accomplices, name) {
				slow.accomplices = append(slow.accomplices, name)
			}
		}
	}
	// How fast a request or its answer travels is up to the client.
	if cause == model.CauseResponseWrite || cause == model.CauseRequestRead {
		slow.subject = kept(cmp.Or(r.User, r.Program))
	}
	var renewal model.Renewal
	if r.Lease == model.LeaseLeaderElection {
		renewal = model.Renewal{Lease: kept(cmp.Or(r.Name, r.Client())), Length: slow.Length()}
	}
	// All requests wait alike, so that they are placed before the calls that they made.
	t.schedule(&t.parts.late, slow.End+requestWait, func() {
		// A stall has counted the requests that it links to, and those that it had no more links for.
		holder := t.stallOf(slow)
		if holder == nil {
			if holder = t.holderOf(slow, cause); holder == nil {
				part := slow.part(p)
				part.CausedBy = t.outageAround(slow, cause)
				holder = t.place(part)
			} else if !holder.hasUnlinked {
				holder.Requests++
			}
		}
		if renewal.Length > holder.Renewal.Length {
			holder.Renewal = renewal
		}
		holder.AddSlow(slow.Clue)
		slow.member.Join(holder.Incident)
	})
	// A request with a status has an event of its own if it failed.
	if failure := trace.Root().Failure; failure != nil && r.Status == 0 {
		failed := slow.part(problem.FailedRequest)
		failed.ErrorTypes.Add(string(failure.Type), 1)
		trace.Answer = &model.Member{}
		trace.Answer.Join(failed.Incident)
		t.placeLater(problem.FailedRequest, slow.End, func() { t.place(failed) })
	}
}

// requestWait is how long a slow request waits: for the stall that ends with it, and for the failures of storage that explain it.
const requestWait = verdict.MaxLateness + edge

func (s *slowTrace) part(p *problem.Problem) *group {
	part := newTimedGroup(keyOf(p, s.Server, s.subject), s.Server, s.Interval, s.Ref.Trace)
	part.Subjects.Add(s.subject, 1)
	for _, webhook := range s.accomplices {
		part.Subjects.Add(webhook, 1)
	}
	part.Names.Add(s.name, 1)
	return part
}

// liesIn reports whether at least half of the trace lies within a stretch of time.
func (s *slowTrace) liesIn(during model.Interval) bool {
	return s.Overlap(model.Interval{Start: during.Start - edge, End: during.End + edge}) >= s.Length()/2
}

// stallOf returns the open stall that links to a trace, or nil.
func (t *Timeline) stallOf(slow *slowTrace) *group {
	stall, _ := t.holdUps.byStall.Get(slow.Ref.Span)
	return t.groups[stall.Whole()]
}

// holderOf returns the pause, the stall or the heavy client that explains a trace with that cause, or nil.
func (t *Timeline) holderOf(slow *slowTrace, cause model.Cause) *group {
	during := func(kind model.ProblemKind) *group {
		return t.findOpen(func(g *group) bool {
			return g.Problem.Kind == kind && g.key.problem != problem.HostSlept && g.key.isEvidence && slow.liesIn(g.Interval) &&
				(kind != problem.ServerPaused || !g.isApartFrom(slow.Server))
		})
	}
	// A server that lacks CPU is slow at anything, but a stall does not slow a webhook.
	holder := during(problem.ServerPaused)
	if mayBeStalled := cause == "" || cause == model.CauseStorage || cause == model.CauseQueue || cause == model.CauseUnknown; holder == nil && mayBeStalled {
		holder = during(problem.StorageStall)
	}
	return cmp.Or(holder, during(problem.HeavyClient))
}

// feltWait is the shortest timeout of the control plane's own clients.
const feltWait = 5 * time.Second

var failedCalls = problem.Find(model.ProblemID{Kind: problem.EtcdFailure})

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
