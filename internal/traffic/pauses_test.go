package traffic

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/model"
)

// simulate gives a pauseFinder 20 clients who together send that many requests a
// second, whether or not they get answers, and returns the paused time that it finds.
func simulate(seed uint64, rate float64, length time.Duration, serve func(*rand.Rand, model.Instant) model.Interval) (paused time.Duration) {
	random := rand.New(rand.NewPCG(seed, 0))
	var finder pauseFinder
	for sent := model.Instant(0); sent < length; sent += time.Duration(random.ExpFloat64() / rate * float64(time.Second)) {
		finder.add(&model.Served{Interval: serve(random, sent), IsComplete: true}, bitOf(random.Uint64N(20)))
	}
	byStart := map[model.Instant]time.Duration{}
	finder.advance(model.Never, func(found pause) { byStart[found.Start] = found.Length() })
	for _, length := range byStart {
		paused += length
	}
	return paused
}

func TestRandomArrivalsInAStallAreNoStarvation(t *testing.T) {
	// Storage answers once in 20 seconds, for ten minutes.
	stalled := func(_ *rand.Rand, sent model.Instant) model.Interval {
		return model.Interval{Start: sent, End: sent.Truncate(20*time.Second) + 20*time.Second}
	}
	// Chance does pile requests up now and then: docs/accuracy.md states this bound.
	var mistaken int
	for _, rate := range []float64{0.5, 2, 4, 7, 11, 20} {
		for seed := range uint64(20) {
			if simulate(seed, rate, 10*time.Minute, stalled) > 0 {
				mistaken++
			}
		}
	}
	assert.LessOrEqual(t, mistaken, 1, "in 20 hours")
}

func TestStarvationIsFound(t *testing.T) {
	const from, to = 30 * time.Second, 36 * time.Second
	var foundWhenQuiet int
	for _, period := range []time.Duration{300, 500, 800} {
		period *= time.Millisecond
		starved := func(random *rand.Rand, sent model.Instant) model.Interval {
			if sent < from || sent >= to {
				return model.Interval{Start: sent, End: sent + 5*time.Millisecond}
			}
			// The server runs for 8 ms in each period, and needs one to four such turns for a request.
			turn := func(n int) model.Instant {
				return from + (sent - from).Truncate(period) + time.Duration(n)*period + time.Duration(random.Int64N(int64(8*time.Millisecond)))
			}
			start := turn(1)
			return model.Interval{Start: start, End: max(start, turn(1+random.IntN(4)))}
		}
		for seed := range uint64(50) {
			assert.Greater(t, simulate(seed, 11, time.Minute, starved), (to-from)*2/3, "period %s, seed %d", period, seed)
			if simulate(seed, 4, time.Minute, starved) > (to-from)/2 {
				foundWhenQuiet++
			}
		}
	}
	assert.GreaterOrEqual(t, foundWhenQuiet, 140, "of 150, at four requests a second")
}
