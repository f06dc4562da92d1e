package census

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// logsApart is how far apart two logs may stamp the end of one request.
	logsApart = 5 * time.Second
	// maxRecent bounds what is held if the times do not follow the clock.
	maxRecent = 100_000
)

// once passes each request on once. One that both an audit event and a request line tell
// of counts by the event, which names the user. So the lines wait a little.
type once struct {
	count func(*model.Served)
	lines queue[model.Served]
	// recent holds the latest requests. They are looked up by their IDs only from the
	// moment that a second log shows itself, so the maps are nil until then.
	recent            queue[sighting]
	ofEvents, ofLines map[uint64]known
	// audited is the end of the latest audit event.
	audited model.Instant
}

type sighting struct {
	id      uint64
	isAudit bool
	server  *model.Server
	end     model.Instant
}

// known is the latest sighting of an ID.
type known struct {
	server *model.Server
	end    model.Instant
	// unpaired counts the audit events with this ID that no line has been found for. A client may reuse an ID.
	unpaired int
}

func (o *once) indexOf(seen *sighting) map[uint64]known {
	if seen.isAudit {
		return o.ofEvents
	}
	return o.ofLines
}

func (o *once) add(request *model.Served) {
	o.release(request.End - logsApart)
	switch isAudit := request.Source == model.SourceAudit; {
	case request.ID != 0 && o.isCopy(sighting{request.ID, isAudit, request.Server, request.End}):
	case isAudit:
		o.audited = request.End
		o.count(request)
	default:
		o.lines.push(*request)
	}
}

// isCopy notes a request, and reports whether another copy of its log has had the same line.
func (o *once) isCopy(seen sighting) bool {
	if o.ofEvents == nil && o.recent.len() > 0 && (o.recent.first().server != seen.server || o.recent.first().isAudit != seen.isAudit) {
		o.ofEvents, o.ofLines = map[uint64]known{}, map[uint64]known{}
		for _, earlier := range o.recent.all() {
			o.note(earlier)
		}
	}
	for o.recent.len() > 0 && (o.recent.len() >= maxRecent || o.recent.first().end < seen.end-2*logsApart) {
		if old := o.recent.pop(); o.indexOf(old)[old.id].end == old.end {
			delete(o.indexOf(old), old.id)
		}
	}
	o.recent.push(seen)
	return o.ofEvents != nil && o.note(seen)
}

func (o *once) note(seen sighting) (isCopy bool) {
	index := o.indexOf(&seen)
	earlier, isKnown := index[seen.id]
	if isKnown && earlier.end == seen.end && earlier.server != seen.server {
		return true
	}
	index[seen.id] = known{seen.server, seen.end, earlier.unpaired + 1}
	return false
}

// release counts the lines before a time, unless an audit event has told of them.
func (o *once) release(before model.Instant) {
	for o.lines.len() > 0 && (o.lines.len() >= maxRecent || o.lines.first().End < before) {
		line := o.lines.pop()
		event := o.ofEvents[line.ID]
		switch {
		case event.unpaired > 0:
			event.unpaired--
			o.ofEvents[line.ID] = event
		case line.ID == 0 && (o.audited-line.End).Abs() <= 2*logsApart:
			// The lines of old releases have no ID, so an audit log of the same time stands for them.
		default:
			o.count(line)
		}
	}
}

// queue reuses its memory.
type queue[T any] struct {
	items []T
	head  int
}

func (q *queue[T]) len() int  { return len(q.items) - q.head }
func (q *queue[T]) all() []T  { return q.items[q.head:] }
func (q *queue[T]) first() *T { return &q.items[q.head] }

// pop returns a pointer that is valid until the next push.
func (q *queue[T]) pop() *T {
	q.head++
	return &q.items[q.head-1]
}

func (q *queue[T]) push(item T) {
	if q.head > q.len() {
		q.items, q.head = slices.Delete(q.items, 0, q.head), 0
	}
	q.items = append(q.items, item)
}
