package incident

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file puts all hosts on one clock, so that a difference of seconds neither splits
// an incident nor puts an effect before its cause. Incidents are by that clock. Traces,
// events and stalls leave with the times of their own logs.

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
