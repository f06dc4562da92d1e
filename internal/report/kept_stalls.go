package report

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// maxStallsOfRequest is how many stalls one request names.
const maxStallsOfRequest = 32

// Stall is one stretch in which storage held up several requests.
type Stall struct {
	Membership
	Server   string       `json:"server"`
	TraceID  string       `json:"trace_id"`
	Start    time.Time    `json:"start"`
	Duration Millis       `json:"duration_ms"`
	Requests int          `json:"requests"`
	Reason   model.Reason `json:"reason,omitempty"`

	during model.Interval
	links  []model.SpanID
	// work is the time of the work of storage that is its reason, if one is.
	work model.Interval
}

// keepStall takes every stall.
func (b *Builder) keepStall(s *server, found *model.Stall) {
	if !b.options.Timeline {
		return
	}
	k := &b.kept
	stall := &Stall{
		Server: s.Name, TraceID: found.Ref.Trace.String(), Start: b.timeOf(found.Start), Duration: Millis(found.Length()),
		Requests: found.Requests, Reason: found.Reason, during: found.Interval,
	}
	stall.member = memberOfStall(s.Name, found)
	if found.Work != nil {
		stall.work = found.Work.Interval
	}
	for _, link := range found.Links {
		stall.links = append(stall.links, link.Span)
	}
	k.bands.add(s.Name, trouble.StorageStall, stall.Start, b.timeOf(found.End))
	k.stalls.add(stall, class{server: s.Name, kind: trouble.StorageStall}, found.Interval, len(stall.links)*len(model.SpanID{}))
	if k.stalls.isFull() {
		k.linkStalls()
		k.stalls.shrink()
	}
}

// linkStalls tells the requests which stalls held them up. From then on a request
// is kept for as long as its episode is among the worst. Either may have come first.
func (k *kept) linkStalls() {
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
				request.burst = stall.burst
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
// those that waited on storage, and mostly within it.
func (s *Stall) holdUnlinked(requests []*Trace) {
	if s.Requests == len(s.links) {
		return
	}
	for _, r := range requests {
		if r.Server == s.Server && r.Cause == string(model.CauseStorage) && r.during.Overlap(s.during) > r.during.Length()/2 {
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
