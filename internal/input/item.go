package input

import (
	"math"

	"github.com/klogtrace/klogtrace/internal/model"
)

// item is one thing that a log gave. Exactly one pointer is set. The fields are exported for gob.
type item struct {
	Trace    *model.Trace
	Event    *model.Event
	Served   *model.Served
	Coverage *model.Coverage
	// At orders the item among those of other logs.
	At model.Instant
	// Size is about how much memory it takes.
	Size int
}

// itemsOf puts a batch into one sequence, by time as far as the order of each kind allows.
func itemsOf(batch *model.Batch) []item {
	traces, events, served := make([]item, 0, len(batch.Traces)), make([]item, 0, len(batch.Events)), make([]item, 0, len(batch.Served))
	for _, t := range batch.Traces {
		traces = append(traces, item{Trace: t, At: t.Root().End, Size: t.Size()})
	}
	for _, e := range batch.Events {
		it := item{Event: e, Size: e.Size()}
		if !e.Time.IsZero() {
			it.At = model.InstantOf(e.Time)
		}
		events = append(events, it)
	}
	for i := range batch.Served {
		served = append(served, item{Served: &batch.Served[i], At: batch.Served[i].End, Size: model.ServedSize})
	}
	items := interleave(interleave(traces, events), served)
	for i := range batch.Coverage {
		items = append(items, item{Coverage: &batch.Coverage[i], At: math.MinInt64, Size: model.CoverageSize})
	}
	return items
}

func interleave(a, b []item) []item {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	both := make([]item, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].At < a[0].At {
			both, b = append(both, b[0]), b[1:]
		} else {
			both, a = append(both, a[0]), a[1:]
		}
	}
	return append(append(both, a...), b...)
}

func (it *item) addTo(batch *model.Batch) {
	switch {
	case it.Trace != nil:
		batch.Traces = append(batch.Traces, it.Trace)
	case it.Event != nil:
		batch.Events = append(batch.Events, it.Event)
	case it.Served != nil:
		batch.Served = append(batch.Served, *it.Served)
	default:
		batch.Coverage = append(batch.Coverage, *it.Coverage)
	}
}

// server returns the field that points to the item's server.
func (it *item) server() **model.Server {
	switch {
	case it.Trace != nil:
		return &it.Trace.Server
	case it.Event != nil:
		return &it.Event.Server
	case it.Served != nil:
		return &it.Served.Server
	}
	return &it.Coverage.Server
}
