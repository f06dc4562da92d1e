package traffic

import (
	"cmp"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// heavyStretch is a series of seconds in which one client took the most.
type heavyStretch struct {
	client clientName
	model.Interval
	own, total usage
	// usualRate is how many requests the client sent each second before.
	usualRate float64
	// found is set once it is known to be heavy.
	found *model.HeavyClient
}

func (s *heavyStretch) report(found func(*model.HeavyClient)) {
	if s.found == nil && !s.isHeavy() {
		return
	}
	s.found = cmp.Or(s.found, &model.HeavyClient{User: s.client.user, Program: s.client.program})
	c := s.found
	c.Interval, c.Requests, c.WholeLists, c.Throttled = s.Interval, s.own.requests, s.own.wholeLists, s.own.throttled
	c.Writes, c.Bystanders = s.own.writes, s.bystanders()
	c.Share = float64(s.own.busy) / float64(max(1, s.total.busy))
	found(c)
}

// bystanders counts the requests of other clients that were slow or turned away.
func (s *heavyStretch) bystanders() int {
	return s.total.slow - s.own.slow + s.total.throttled - s.own.throttled
}

// isHeavy reports whether the client did harm, and sent more than it usually does.
// When storage is slow, a busy client's requests pile up without any change of its own.
func (s *heavyStretch) isHeavy() bool {
	own, seconds := &s.own, s.Length().Seconds()
	if s.Length() < minHeavySeconds*time.Second || (own.requests < minHeavyRequests && own.wholeLists < minHeavyLists) ||
		s.total.slow+s.total.throttled == 0 || float64(own.requests) < 2*s.usualRate*seconds {
		return false
	}
	rounds := float64(own.requests) * seconds / own.busy.Seconds()
	switch {
	case own.throttled > 0:
		return true
	case 2*own.streamedLists > own.requests:
		return rounds >= minRounds && s.bystanders() > 0
	case 2*own.writes > own.requests:
		// A slow webhook or KMS plugin holds up many writes too, but leaves the others alone.
		return s.bystanders() >= minInFlight
	}
	return rounds >= minRounds || s.bystanders() > 0 || own.busy > manyInFlight*s.Length()
}
