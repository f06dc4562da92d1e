package incident

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// IsIdle reports whether nothing waits and nothing is open.
func (t *Timeline) IsIdle() bool {
	waiting := len(t.traces.slow.items) + len(t.traces.brief.items) + len(t.traces.ahead.items) + len(t.parts.early.tasks) + len(t.parts.late.tasks)
	return waiting == 0 && len(t.open) == 0 && t.settled >= t.stepped-model.LookAhead
}

// LastSign returns until when an open incident is known to have lasted. A program
// that has ended logs nothing, so its incident lasts until it is back.
func (t *Timeline) LastSign(i *model.Incident) model.Instant {
	if g := t.groups[i]; g != nil && t.isDown(g) {
		return max(i.End, t.settled)
	}
	return i.End
}

// TrimInterval is how often a live Timeline should be trimmed. No request or stall lasts so long.
const TrimInterval = 10 * time.Minute

// Trim frees what was noted of the input before the previous call. Without it, the
// few slow requests of a healthy cluster fill all the room that an incident may take.
func (t *Timeline) Trim() {
	t.engine.Trim(t.settled - TrimInterval)
	t.seen.Trim()
	t.signs.answers.Trim()
	t.holdUps.byStall.Trim()
}
