package sample

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// maxStallsOfRequest is how many stalls one request names.
const maxStallsOfRequest = 32

// Stall is one stretch in which storage held up several requests.
type Stall struct {
	Membership
	Server   string       `json:"server"`
	TraceID  string       `json:"trace_id"`
	Start    time.Time    `json:"start"`
	Duration table.Millis `json:"duration_ms"`
	Requests int          `json:"requests"`
	Reason   model.Reason `json:"reason,omitempty"`

	during model.Interval
	links  []model.SpanID
	// work is the time of the work of storage that is its reason, if one is.
	work model.Interval
}

// keepStall takes every stall.
func (k *Sampler) keepStall(found *model.Stall) {
	stall := &Stall{
		Server: k.report.NameOf(found.Server), TraceID: found.Ref.Trace.String(), Start: k.report.TimeOf(found.Start), Duration: table.Millis(found.Length()),
		Requests: found.Requests, Reason: found.Reason, during: found.Interval,
	}
	stall.members = []*model.Member{found.Member}
	if found.Work != nil {
		stall.work = found.Work.Interval
	}
	for _, link := range found.Links {
		stall.links = append(stall.links, link.Span)
	}
	k.bands.add(stall.Server, problem.StorageStall, stall.Start, k.report.TimeOf(found.End))
	k.stalls.add(stall, class{server: stall.Server, kind: problem.StorageStall}, found.Member, stall.Duration, len(stall.links)*len(model.SpanID{}))
	if k.stalls.isFull() {
		k.linkStalls()
		k.stalls.shrink()
	}
}

// linkStalls tells the requests which stalls held them up. Either may have come first.
func (k *Sampler) linkStalls() {
	bySpan := make(map[model.SpanID]*pooled[Trace], len(k.requests.entries))
	for _, request := range k.requests.entries {
		for _, root := range request.item.roots {
			bySpan[root] = request
		}
	}
	for _, stall := range k.stalls.entries {
		for _, link := range stall.item.links {
			if request := bySpan[link]; request != nil {
				request.item.holdBy(stall.item)
			}
		}
	}
}

func (t *Trace) holdBy(stall *Stall) {
	if len(t.stalls) < maxStallsOfRequest && !slices.Contains(t.stalls, stall) {
		t.stalls = append(t.stalls, stall)
	}
}

// holdUnlinked finds the requests of a stall that had more of them than links:
// those of its incident that waited on storage, and mostly within it.
func (s *Stall) holdUnlinked(requests []*Trace) {
	if s.Requests == len(s.links) {
		return
	}
	for _, r := range requests {
		if r.Server == s.Server && r.members[0].Incident() == s.members[0].Incident() &&
			r.Cause == string(model.CauseStorage) && r.during.Overlap(s.during) > r.during.Length()/2 {
			r.holdBy(s)
		}
	}
}

// findWork marks the operation that is the stall's reason.
func (s *Stall) findWork(operations []*Trace) {
	for _, operation := range operations {
		if operation.Work != "" && operation.during == s.work {
			operation.reasonOf = append(operation.reasonOf, s)
		}
	}
}
