package model

import "slices"

// Arena is memory for traces and events that are all given up at one moment, and is then
// used again. A nil Arena makes new memory for each.
type Arena struct {
	traces   []Trace
	requests []Request
	items    []Item
	fields   Fields
	events   []Event
}

// NewTrace returns an empty trace with that many items.
func (a *Arena) NewTrace(items int) *Trace {
	if a == nil {
		return &Trace{Items: make([]Item, items)}
	}
	t := &take(&a.traces, 1)[0]
	t.Items = take(&a.items, items)
	return t
}

// NewRequest returns an empty request.
func (a *Arena) NewRequest() *Request {
	if a == nil {
		return &Request{}
	}
	return &take(&a.requests, 1)[0]
}

// NewEvent returns an empty event.
func (a *Arena) NewEvent() *Event {
	if a == nil {
		return &Event{}
	}
	return &take(&a.events, 1)[0]
}

// NewFields returns an empty list with room for that many fields.
func (a *Arena) NewFields(room int) Fields {
	if a == nil {
		return make(Fields, 0, room)
	}
	return take(&a.fields, room)[:0]
}

// Reset ends the life of all that the Arena has given.
func (a *Arena) Reset() {
	a.traces, a.requests, a.items, a.fields = emptied(a.traces), emptied(a.requests), emptied(a.items), emptied(a.fields)
	a.events = emptied(a.events)
}

// take cuts count zero values from the room behind a slice. If there is too
// little, it leaves the old memory to those who point into it.
func take[S ~[]E, E any](from *S, count int) S {
	if cap(*from)-len(*from) < count {
		*from = make(S, 0, max(count, 2*cap(*from)))
	}
	used := len(*from)
	*from = (*from)[:used+count]
	return slices.Clip((*from)[used:])
}

// emptied keeps the memory of a usual batch, but not that of a huge one.
func emptied[S ~[]E, E any](s S) S {
	const maxKept = 1 << 14
	if cap(s) > maxKept {
		return nil
	}
	clear(s)
	return s[:0]
}
