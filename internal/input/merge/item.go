package merge

import (
	"github.com/klogtrace/klogtrace/internal/model"
)

// Item is one thing that a log gave. Exactly one pointer is set. The fields are exported for gob.
type Item struct {
	Trace    *model.Trace
	Event    *model.Event
	Served   *model.Served
	Coverage *model.Coverage
	// At orders the item among the others.
	At model.Instant
	// Size is about how much memory it takes.
	Size int
}

// AddTo appends the item to its list in the batch.
func (it *Item) AddTo(batch *model.Batch) {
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
func (it *Item) server() **model.Server {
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
