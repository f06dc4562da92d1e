package incident

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file puts all hosts on one clock, so that a difference of seconds neither splits
// an incident nor puts an effect before its cause. Incidents are by that clock. Traces,
// events and stalls leave with the times of their own logs.

// lookBack is how much of the latest input is moved when a clock is found to be off. Often
// it is the first stall that shows an API server's clock, and all of that stall must move.
const lookBack = 30 * time.Second

// compareClocks puts in force what the logs have shown of the clocks, and moves the latest traces that wait.
func (t *Timeline) compareClocks() {
	change, hasChanged := t.members.SetClocks(t.now)
	if !hasChanged {
		return
	}
	since := t.now - lookBack
	t.engine.Move(since, change.Moves)
	for _, q := range [...]*queue{&t.traces.brief, &t.traces.slow, &t.traces.ahead} {
		for _, item := range q.items {
			if len(item.Traces) > 0 && item.Traces[0].Trace().Root().End >= since {
				t.moveWaiting(item, change.Moves(item.Traces[0].Trace().Server))
			}
		}
	}
}

func (t *Timeline) moveWaiting(item *waitingRequest, by time.Duration) {
	if by == 0 {
		return
	}
	item.Traces[0].MoveRequest(by)
	for _, o := range item.Traces {
		move(o.Trace(), by)
		t.moved[o.Trace()] -= by
	}
	if item.start != model.Never {
		item.start += by
	}
}

// moveRun moves a run of events that was among the latest input when a clock was found to be off. It returns by how much.
func (t *Timeline) moveRun(run *group) (moved time.Duration) {
	server := run.Servers[0]
	for _, change := range t.members.ClockChanges() {
		if run.Start >= change.At-lookBack && run.Start+max(change.Before.Ahead(server), change.After.Ahead(server)) <= change.At+stepLength {
			run.Interval, moved = run.Moved(change.Moves(server)), moved+change.Moves(server)
		}
	}
	for i := range run.Clues {
		run.Clues[i].Interval = run.Clues[i].Moved(moved)
	}
	return moved
}

// onOneClock returns the event, or a copy with another time.
func (t *Timeline) onOneClock(e *model.Event) *model.Event {
	ahead := t.members.Ahead(e.Server)
	if ahead == 0 || e.At() == 0 {
		return e
	}
	moved := *e
	moved.Time = e.Time.Add(-ahead)
	return &moved
}

// borrowClock moves a trace until returnClock moves it back.
func (t *Timeline) borrowClock(trace *model.Trace) {
	if ahead := t.members.Ahead(trace.Server); ahead != 0 {
		move(trace, -ahead)
		t.moved[trace] += ahead
	}
}

func (t *Timeline) returnClock(trace *model.Trace) {
	if ahead, isMoved := t.moved[trace]; isMoved {
		move(trace, ahead)
		delete(t.moved, trace)
	}
}

func move(trace *model.Trace, by time.Duration) {
	for i := range trace.Items {
		trace.Items[i].Interval = trace.Items[i].Moved(by)
	}
}
