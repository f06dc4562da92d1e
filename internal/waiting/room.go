package waiting

import (
	"container/heap"
	"iter"
	"maps"
	"reflect"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// backlogAge is how long after its time an item must come, to be part of a backlog.
	backlogAge = time.Minute
	// outOfOrder is how far the times of one log go back and forth.
	outOfOrder = time.Second
	// forgetAfter is how long a silent log is expected to speak again.
	forgetAfter = time.Hour
)

// Patience says how long items wait for earlier ones of other logs.
type Patience struct {
	// Backlog is longer than Live: after an outage, the logs come back one by one.
	Live, Backlog time.Duration
	// Longest is how long a log that stays behind can hold up what happens now.
	Longest time.Duration
	// Size is how many bytes may wait for a log that has not been heard of.
	Size int
}

// Room holds a cluster's items. Only the earliest can leave, and only once it has waited. So a log
// that is read more slowly holds back the others while it is heard. It is not safe for concurrent use.
type Room struct {
	patience Patience
	created  time.Time
	runs     runHeap
	size     int
	added    uint64
	logs     map[logKey]*log
	// live holds the first item of each second that was no backlog. All up to overdue have waited the longest.
	live    []arrival
	overdue model.Instant
}

// logKey keeps a log's traces and its events apart, since they travel apart.
type logKey struct {
	server    model.ServerKey
	hasTraces bool
}

type log struct {
	// server is how its latest batch has described it.
	server *model.Server
	// latest is the time of its latest item, and heard is when that came.
	latest model.Instant
	heard  time.Time
	// run is its latest run.
	run *run
}

type arrival struct {
	at   model.Instant
	came time.Time
}

// NewRoom returns an empty Room. now is by a clock of the caller's, here and in all methods.
func NewRoom(patience Patience, now time.Time) *Room {
	return &Room{patience: patience, created: now, logs: map[logKey]*log{}}
}

// Add takes a copy of a trace or an event, and any other item itself. age is how long after
// its time the item has come. That of a host whose clock is ahead waits for its time.
func (r *Room) Add(it Item, age time.Duration, now time.Time) {
	wait := r.patience.Backlog
	if age <= backlogAge {
		wait = r.patience.Live + max(0, -age)
		if len(r.live) == 0 || now.Sub(r.live[len(r.live)-1].came) >= time.Second {
			r.live = append(r.live, arrival{it.At + min(0, age), now})
		}
	}
	r.added++
	p := place{it.At, r.added, now.Sub(r.created) + wait}
	if it.isPacked() {
		r.pack(&it, p, now)
	} else {
		heap.Push(&r.runs, &run{first: p, server: it.Server(), left: 1, loose: new(it), size: runSize})
		r.size += runSize
	}
}

func (r *Room) pack(it *Item, p place, now time.Time) {
	server := it.Server()
	key := logKey{server.Key(), it.Trace != nil}
	l := r.logs[key]
	if l == nil {
		l = &log{}
		r.logs[key] = l
	}
	// A call is printed before its request and must stay there, though rounding can make it end later.
	if l.latest > p.at && l.latest-p.at <= outOfOrder {
		p.at, it.At = l.latest, l.latest
	}
	var spare []byte
	if before := l.run; before != nil && before.isOpen() &&
		(p.at < l.latest || len(before.coder.out) >= runLength || (server != l.server && !reflect.DeepEqual(server, l.server))) {
		r.size -= before.size
		spare = before.close()
		r.size += before.size
	}
	if l.run == nil || !l.run.isOpen() {
		l.run = &run{first: p, server: server, hasTraces: key.hasTraces, coder: coder{out: spare}}
		heap.Push(&r.runs, l.run)
	}
	r.size -= l.run.size
	l.run.write(it, p)
	l.server, l.latest, l.heard, r.size = server, p.at, now, r.size+l.run.size
}

// Due takes out the items that have waited enough, in order.
func (r *Room) Due(now time.Time) iter.Seq[Item] {
	maps.DeleteFunc(r.logs, func(_ logKey, l *log) bool { return now.Sub(l.heard) > forgetAfter })
	for ; len(r.live) > 0 && now.Sub(r.live[0].came) >= r.patience.Longest; r.live = r.live[1:] {
		r.overdue = max(r.overdue, r.live[0].at)
	}
	clock := now.Sub(r.created)
	return r.takeWhile(func(first *place) bool { return first.due <= clock || first.at <= r.overdue })
}

// Surplus takes out what no known log can precede any more, as far as there is more than Patience.Size.
func (r *Room) Surplus() iter.Seq[Item] {
	passed := model.Never
	if r.size > r.patience.Size {
		for _, l := range r.logs {
			passed = min(passed, l.latest)
		}
	}
	return r.takeWhile(func(first *place) bool { return r.size > r.patience.Size && first.at < passed })
}

// Beyond takes out the earliest items, due or not, until at most so many bytes are left.
func (r *Room) Beyond(size int) iter.Seq[Item] {
	return r.takeWhile(func(*place) bool { return r.size > size })
}

// All gives the items in order, and takes none out.
func (r *Room) All() iter.Seq[Item] {
	twin := Room{size: r.size}
	for _, waiting := range r.runs {
		twin.runs = append(twin.runs, new(*waiting))
	}
	return twin.Beyond(0)
}

func (r *Room) takeWhile(mayLeave func(first *place) bool) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for len(r.runs) > 0 && mayLeave(&r.runs[0].first) {
			if !yield(r.takeEarliest()) {
				return
			}
		}
	}
}

func (r *Room) takeEarliest() Item {
	first := r.runs[0]
	r.size -= first.size
	it := first.read()
	if first.left > 0 {
		r.size += first.size
		heap.Fix(&r.runs, 0)
		return it
	}
	// Its log may still point to it.
	first.coder.in = ""
	if heap.Pop(&r.runs); len(r.runs) == 0 {
		r.runs, r.live = nil, nil
	}
	return it
}

// Size returns about how many bytes the items take. It is 0 if none waits.
func (r *Room) Size() int { return r.size }

// Earliest returns the time of the earliest item, or Never.
func (r *Room) Earliest() model.Instant {
	if len(r.runs) == 0 {
		return model.Never
	}
	return r.runs[0].first.at
}

// Servers gives the servers of which a trace waits, some of them more than once.
func (r *Room) Servers() iter.Seq[*model.Server] {
	return func(yield func(*model.Server) bool) {
		for _, waiting := range r.runs {
			if waiting.hasTraces && !yield(waiting.server) {
				return
			}
		}
	}
}
