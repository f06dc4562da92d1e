package verdict

import "github.com/klogtrace/klogtrace/internal/model"

// Trim forgets the traces that came before the previous call of Trim, and the slow moments before a time of the log.
func (e *Engine) Trim(before model.Instant) {
	e.requests.Trim()
	e.verdicts.Trim()
	for _, s := range e.servers.Values() {
		s.moments.trim(before)
	}
	for _, plane := range e.planes.Values() {
		plane.moments.trim(before)
	}
}

func (s *slowMoments) trim(before model.Instant) {
	if s.pages == nil {
		return
	}
	for _, page := range s.pages.Keys() {
		if page < int64(before/momentLength/momentsPerPage) {
			s.pages.Remove(page)
		}
	}
}
