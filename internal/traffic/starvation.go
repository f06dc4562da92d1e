package traffic

import (
	"math"
	"math/bits"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// A starved server leaves many short holes, and runs only for moments in between.
	minStarvedHole = 100 * time.Millisecond
	maxStarvedTurn = 40 * time.Millisecond
	minStarvation  = 2 * time.Second
	// It has minPileUps, and independent clients would meet as often with at most maxChance.
	minPileUps = 3
	maxChance  = 1e-5
)

// turn is the activity between two holes.
type turn struct {
	model.Interval
	arrivals int
	// arriving and answered are sets of clients, as in a tick.
	arriving, answered uint64
}

// meetings counts the clients that arrived just when another was served. One
// that got an answer may have asked again at once, which is no coincidence.
func (t *turn) meetings() int {
	newcomers := bits.OnesCount64(t.arriving &^ t.answered)
	if t.answered == 0 {
		return max(0, newcomers-1)
	}
	return newcomers
}

// bunching sums up how the requests of some turns arrived.
type bunching struct {
	arrivals int
	// A pile-up is a turn with a meeting. piledUp counts the arrivals in those.
	pileUps, piledUp, meetings int
	// exposed is the time in which an arrival would have fallen into one of the turns.
	exposed time.Duration
}

func (b *bunching) add(t *turn) {
	b.arrivals, b.exposed = b.arrivals+t.arrivals, b.exposed+t.Length()
	if meetings := t.meetings(); meetings > 0 {
		b.pileUps, b.piledUp, b.meetings = b.pileUps+1, b.piledUp+t.arrivals, b.meetings+meetings
	}
}

// chance is at least the probability of so many meetings among requests that
// arrive at random within length. It scales the rule to the log's own rate.
func (b *bunching) chance(length time.Duration) float64 {
	expected, meetings := float64(b.arrivals)*float64(b.exposed)/float64(length), float64(b.meetings)
	logFactorial, _ := math.Lgamma(meetings + 1)
	return math.Exp(meetings*math.Log(expected) - logFactorial)
}

// starvation follows a series of short holes with only moments in between.
// Independent clients rarely send within the same few milliseconds. If most
// requests arrive that way, they were waiting for the server to run.
type starvation struct {
	model.Interval
	// turn is the one since the latest hole.
	turn     turn
	bunching bunching
	// heldUp is the length of the holes that a request lived through.
	heldUp time.Duration
}

// add takes the next tick and the silence before it, and reports whether the
// series has grown and is a starvation.
func (s *starvation) add(silence model.Interval, next tick, inFlightUntil model.Instant) (isStarved bool) {
	if silence.Length() >= minStarvedHole {
		s.addHole(silence, inFlightUntil >= silence.End)
		b := &s.bunching
		isStarved = s.Length() >= minStarvation && s.heldUp > s.Length()/2 &&
			b.pileUps >= minPileUps && 4*b.piledUp >= 3*b.arrivals && b.chance(s.Length()) <= maxChance
	}
	t := &s.turn
	t.End, t.arrivals = next.at+tickLength, t.arrivals+next.arrivals
	t.arriving, t.answered = t.arriving|next.clients, t.answered|next.answered
	return isStarved
}

func (s *starvation) addHole(hole model.Interval, isLivedThrough bool) {
	if s.turn.Length() > maxStarvedTurn || s.Length() == 0 || hole.Length() > model.LongestRequest {
		*s = starvation{Interval: hole}
	}
	s.bunching.add(&s.turn)
	if isLivedThrough {
		s.heldUp += hole.Length()
	} else if s.heldUp == 0 {
		// Nothing has been slow yet, so the series can begin only with the next turn.
		s.Start, s.bunching = hole.End-tickLength, bunching{}
	}
	s.End, s.turn = hole.End, turn{Interval: model.Interval{Start: hole.End}}
}
