package traffic

import (
	"math/bits"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file finds a server that is at its CPU limit. The kernel gives it a quota at the
// start of each period, and stops it once that is used up. So all that it does, also
// taking a new request, falls into the same short part of each period.

// periods are the kernel's default and one that it does not divide. Their multiples keep the same beat.
var periods = [...]time.Duration{100 * time.Millisecond, 250 * time.Millisecond}

const (
	// The ticks of a beat lie within this share of its period.
	beatShare = 5
	// Each of minNewcomers arrivals of independent clients keeps the beat by chance less than one time in three.
	minNewcomers      = 12
	minBeatClients    = 3
	newcomersPerStray = 4
	// Slow requests end in minSlowTurns periods. Those that a stall held up end together.
	minSlowTurns = 4
)

// beat follows a series of ticks that lie at the same place in their periods.
type beat struct {
	model.Interval
	// earliest and latest bound those places, counted from that of the first tick.
	earliest, latest time.Duration
	// turn is the number of the latest period, and answered holds the clients that got an answer in it.
	turn     int64
	answered uint64
	// newcomers counts the periods in which a client arrived that had not just been answered.
	newcomers, slowTurns    int
	hasNewcomer, isSlowTurn bool
	clients                 uint64
	// strays counts the ticks off the beat. A server that has not used up its quota runs at any time.
	strays int
	// heldUp is for how much of it some request was waiting.
	heldUp time.Duration
}

// add takes the next tick, and reports whether the series is that of a throttled server.
func (b *beat) add(period time.Duration, next tick, inFlightUntil model.Instant) (isThrottled bool) {
	since := next.at - b.Start
	turn := int64((since + period/2) / period)
	place := since - time.Duration(turn)*period
	earliest, latest := min(b.earliest, place), max(b.latest, place)
	isWaitedFor := inFlightUntil >= next.at
	isOffBeat := latest-earliest > period/beatShare
	if isOffBeat && b.strays < b.newcomers/newcomersPerStray {
		b.strays++
		return false
	}
	// Until a request is slow, nothing shows that the server was stopped in between.
	if b.Start == 0 || isOffBeat || next.at-b.End > model.LongestRequest || (b.heldUp == 0 && !isWaitedFor) {
		*b = beat{Interval: model.Interval{Start: next.at, End: next.at}}
		turn, earliest, latest = 0, 0, 0
	}
	if turn != b.turn {
		b.turn, b.answered, b.hasNewcomer, b.isSlowTurn = turn, 0, false, false
		if isWaitedFor {
			b.heldUp += next.at - b.End
		}
	}
	b.End, b.earliest, b.latest = next.at+tickLength, earliest, latest
	b.answered, b.clients = b.answered|next.answered, b.clients|next.clients
	if next.clients&^b.answered != 0 && !b.hasNewcomer {
		b.newcomers, b.hasNewcomer = b.newcomers+1, true
	}
	if next.answered != 0 && !b.isSlowTurn {
		b.slowTurns, b.isSlowTurn = b.slowTurns+1, true
	}
	return b.newcomers >= minNewcomers+2*b.strays && b.slowTurns >= minSlowTurns && bits.OnesCount64(b.clients) >= minBeatClients &&
		b.Length() >= minStarvation && 2*b.heldUp > b.Length()
}
