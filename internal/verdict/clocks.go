package verdict

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file is for a caller that finds a clock to be off after it has had that host's traces observed.

// Move moves what has been observed of each server from some time on.
func (e *Engine) Move(since model.Instant, by func(*model.Server) time.Duration) {
	for _, s := range e.servers.Values() {
		s.moments.move(since, by(s.latest))
	}
	for _, plane := range e.planes.Values() {
		for i := range plane.work {
			if work := &plane.work[i]; work.End >= since && by(work.Server) != 0 {
				work.Interval = work.Moved(by(work.Server))
				plane.moments.mark(work.Interval, moment{isBlocked: true})
			}
		}
	}
}

// MoveRequest moves the request that a trace tells of, if any. Other traces may share it.
func (o Observed) MoveRequest(by time.Duration) {
	if r := o.request; r != nil {
		r.Interval, r.execution = r.Moved(by), r.execution.Moved(by)
	}
}

func (s *slowMoments) move(since model.Instant, by time.Duration) {
	old := s.pages
	if old == nil || by == 0 {
		return
	}
	s.pages = nil
	for _, number := range old.Keys() {
		page, _ := old.Peek(number)
		for i, m := range page {
			start := time.Duration(number*momentsPerPage+int64(i)) * momentLength
			if start >= since {
				start += by
			}
			s.mark(model.Interval{Start: start, End: start + momentLength}, m)
		}
	}
}
