package apiserverincidentsconnector

import (
	"container/heap"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// An item waits liveWait for earlier ones of other logs, and backlogWait if it came more than
	// backlogAge after its time: after an outage, the agents come back one by one.
	liveWait    = 5 * time.Second
	backlogWait = 30 * time.Second
	backlogAge  = time.Minute
	// longestWait is how long a log that stays behind can hold up what happens now.
	longestWait = time.Minute
)

// waitingRoom puts a cluster's items into the order of time. Only the earliest can leave, and
// only once it has waited. So a log that is read more slowly holds back the others while it is heard.
type waitingRoom struct {
	items itemHeap
	size  int
	added uint64
	// latest holds the time of the latest item of each log.
	latest map[logKey]model.Instant
	// live holds the first item of each second that was no backlog. All up to overdue have waited longestWait.
	live    []arrival
	overdue model.Instant
}

type logKey struct {
	server model.ServerKey
	order  sequence
}

type arrival struct {
	at   model.Instant
	wall time.Time
}

func (w *waitingRoom) add(added *item, now time.Time) {
	if key := (logKey{added.server.Key(), added.order}); added.order != 0 {
		added.at = model.InLogOrder(w.latest[key], added.at)
		if w.latest == nil {
			w.latest = map[logKey]model.Instant{}
		}
		w.latest[key] = added.at
	}
	if age := model.InstantOf(now) - added.at; age > backlogAge {
		added.due = now.Add(backlogWait)
	} else {
		// That of a host whose clock is ahead waits for its time.
		added.due = now.Add(liveWait + max(0, -age))
		if len(w.live) == 0 || now.Sub(w.live[len(w.live)-1].wall) >= time.Second {
			w.live = append(w.live, arrival{min(added.at, model.InstantOf(now)), now})
		}
	}
	w.added++
	added.number, w.size = w.added, w.size+added.size
	heap.Push(&w.items, added)
}

// hasDue reports whether the earliest item may leave.
func (w *waitingRoom) hasDue(now time.Time) bool {
	for ; len(w.live) > 0 && now.Sub(w.live[0].wall) >= longestWait; w.live = w.live[1:] {
		w.overdue = max(w.overdue, w.live[0].at)
	}
	return !w.isEmpty() && (!w.items[0].due.After(now) || w.earliest() <= w.overdue)
}

func (w *waitingRoom) isEmpty() bool { return len(w.items) == 0 }

// earliest returns the time of the earliest item, or Never.
func (w *waitingRoom) earliest() model.Instant {
	if w.isEmpty() {
		return model.Never
	}
	return w.items[0].at
}

func (w *waitingRoom) takeEarliest() *item {
	first := heap.Pop(&w.items).(*item)
	if w.size -= first.size; w.isEmpty() {
		w.items, w.latest, w.live = nil, nil, nil
	}
	return first
}

type itemHeap []*item

func (h itemHeap) Len() int      { return len(h) }
func (h itemHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h itemHeap) Less(i, j int) bool {
	return h[i].at < h[j].at || (h[i].at == h[j].at && h[i].number < h[j].number)
}
func (h *itemHeap) Push(added any) { *h = append(*h, added.(*item)) }

func (h *itemHeap) Pop() any {
	last := len(*h) - 1
	popped := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return popped
}
