// Package waiting puts what comes from the live logs of a cluster into the order of time. A backlog
// can be hours of a storm, so what waits is packed into about a tenth of its size.
package waiting

import "github.com/klogtrace/klogtrace/internal/model"

// Item is one thing that a log gave. Exactly one pointer is set.
type Item struct {
	Trace    *model.Trace
	Event    *model.Event
	Pause    *model.Pause
	Client   *model.HeavyClient
	Refusals *model.Refusals
	// At is the log's time by which it is put in order.
	At model.Instant
}

// Server returns the server whose log gave the item.
func (it *Item) Server() *model.Server {
	switch {
	case it.Trace != nil:
		return it.Trace.Server
	case it.Event != nil:
		return it.Event.Server
	case it.Pause != nil:
		return it.Pause.Server
	case it.Client != nil:
		return it.Client.Server
	}
	return it.Refusals.Server
}

// isPacked reports whether the item is of the kinds that come in floods.
func (it *Item) isPacked() bool { return it.Trace != nil || it.Event != nil }

// Clone returns a copy that outlasts the Arena that the item is from.
func (it Item) Clone() Item {
	if !it.isPacked() {
		return it
	}
	var writer coder
	writer.item(&it)
	reader := coder{isReading: true, in: string(writer.out)}
	return reader.newItem(it.At, it.Server(), it.Trace != nil)
}
