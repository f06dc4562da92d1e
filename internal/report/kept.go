package report

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// kept holds the single requests, stalls and records that a report shows beside its sums.
type kept struct {
	requests longest[Request]
	stalls   longest[Stall]
	calls    *simplelru.LRU[model.SpanID, Waterfall]
	marks    marks
}

func newKept(options Options) (k kept) {
	k.requests.limit = maxSlowest
	k.calls, _ = simplelru.NewLRU[model.SpanID, Waterfall](maxCalls, nil) // Only a size below 1 fails.
	if options.Timeline {
		k.requests.limit, k.stalls.limit = maxTimelineRequests, maxTimelineStalls
	}
	return k
}

// keepOperation takes a trace that is no request.
func (b *Builder) keepOperation(_ *server, t *model.Trace, _ *Tally) {
	if b.options.Timeline && t.Call != nil {
		b.kept.calls.Add(t.Root().ID, newWaterfall(t, callBudget))
	}
}

// keepEvent takes every event, with the kind of finding that it was counted under, or "".
func (b *Builder) keepEvent(_ *server, e *model.Event, kind trouble.Kind) {
	if b.options.Timeline && kind != "" && e.Time.Unix() > 0 {
		b.kept.marks.add(kind, e.Time.In(b.options.Zone))
	}
}

// keepStall takes every stall.
func (b *Builder) keepStall(s *server, stall *model.Stall) {
	length := Millis(stall.Length())
	b.kept.stalls.add(length, &Stall{Server: s.Name, Start: b.timeOf(stall.Start), Duration: length, Requests: stall.Requests})
}

// addKept completes a report that has its findings.
func (b *Builder) addKept(r *Report) {
	r.Slowest = b.kept.requests.first(maxSlowest)
	for i := range r.Slowest {
		r.Slowest[i].Waterfall = Waterfall{}
	}
	if b.options.Timeline {
		r.Timeline = b.timeline()
	}
}
