package traffic

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// tickLength is how finely a log's activity is kept. It bounds the memory, however busy the server is.
	tickLength = 10 * time.Millisecond

	// A frozen server leaves one hole in its log: at least minFreeze long, and
	// holeOverUsual times the longest silence among the usualSilences before it.
	minFreeze     = time.Second
	holeOverUsual = 3
	usualSilences = 64
	longestFreeze = time.Hour
	// wakeUp is how long a server takes, once it runs again, to accept the requests that have piled up.
	wakeUp = 300 * time.Millisecond
)

// tick is what a log shows of one tickLength in which its server did anything.
type tick struct {
	at       model.Instant
	arrivals int
	// clients holds those whose requests arrived, one bit each.
	clients uint64
	// lastEnd is the latest end of those requests. slowClients are the clients of those that outlasted minFreeze.
	lastEnd     model.Instant
	slowClients uint64
	// answered holds the clients whose requests ended, after at least minStarvedHole.
	answered uint64
}

// pause is a stretch in which a server did not run.
type pause struct {
	model.Interval
	isStarved bool
}

// pauseFinder finds pauses in the times of all requests of one log. A server
// that waits for storage goes on receiving requests, and one that does not run
// receives none. A request's arrival is logged only when it ends, so a tick is
// judged once it is model.LongestRequest old.
type pauseFinder struct {
	// ticks holds those that are not judged yet, in order, and judged the latest of the others.
	ticks  []tick
	judged []tick
	// silences is a ring of the latest silences that were no pause.
	silences [usualSilences]time.Duration
	counted  int
	// inFlightUntil is the latest end of any request that has arrived by now.
	inFlightUntil model.Instant
	starvation    starvation
	beats         [len(periods)]beat
}

func (f *pauseFinder) add(served *model.Served, client uint64) {
	// A request that seems to outlast every timeout has a wrong stamp, and did not live through all those holes.
	isRequest := served.IsComplete && !served.IsStream && served.Length() <= longestFreeze
	if end := f.tickAt(served.End); end != nil && isRequest && served.Length() >= minStarvedHole {
		end.answered |= client
	}
	arrival := f.tickAt(served.Start)
	if arrival == nil || !isRequest {
		return
	}
	arrival.arrivals++
	arrival.clients |= client
	arrival.lastEnd = max(arrival.lastEnd, served.End)
	if served.Length() >= minFreeze {
		arrival.slowClients |= client
	}
}

// tickAt returns the tick of a time, or nil if that has been judged.
func (f *pauseFinder) tickAt(at model.Instant) *tick {
	at = at.Truncate(tickLength)
	// Most requests are fast, so they began in one of the latest ticks.
	for i := len(f.ticks) - 1; i >= max(0, len(f.ticks)-4); i-- {
		if f.ticks[i].at == at {
			return &f.ticks[i]
		}
	}
	if len(f.judged) > 0 && at <= f.judged[len(f.judged)-1].at {
		return nil
	}
	i, known := slices.BinarySearchFunc(f.ticks, at, func(t tick, at model.Instant) int { return cmp.Compare(t.at, at) })
	if !known {
		f.ticks = slices.Insert(f.ticks, i, tick{at: at})
	}
	return &f.ticks[i]
}

// advance judges the ticks before a time. It may give one pause several times, as that grows.
func (f *pauseFinder) advance(until model.Instant, found func(pause)) {
	for len(f.ticks) > 0 && f.ticks[0].at < until {
		now := f.ticks[0]
		if len(f.judged) > 0 {
			silence := model.Interval{Start: f.judged[len(f.judged)-1].at + tickLength, End: now.at}
			if f.isFreeze(silence) {
				found(pause{Interval: silence})
			} else {
				f.silences[f.counted%usualSilences] = silence.Length()
				f.counted++
			}
			if f.starvation.add(silence, now, f.inFlightUntil) {
				found(pause{f.starvation.Interval, true})
			}
		}
		for i, period := range periods {
			if f.beats[i].add(period, now, f.inFlightUntil) {
				found(pause{f.beats[i].Interval, true})
			}
		}
		f.inFlightUntil = max(f.inFlightUntil, now.lastEnd)
		f.ticks, f.judged = f.ticks[1:], append(f.judged[max(0, len(f.judged)+1-usualSilences):], now)
	}
}

// isFreeze reports whether the server did not run during a silence. A restart
// or a missing part of the log leaves a hole too, but no request lives through
// it. So does a stall on a quiet server, once all its clients wait; but then no
// other client's request has piled up by the end.
func (f *pauseFinder) isFreeze(silence model.Interval) bool {
	if silence.Length() < minFreeze || f.inFlightUntil < silence.End || f.counted < usualSilences/4 ||
		silence.Length() < holeOverUsual*slices.Max(f.silences[:]) {
		return false
	}
	var waiting, arriving uint64
	for _, t := range f.judged {
		if t.lastEnd >= silence.End {
			waiting |= t.slowClients
		}
	}
	for _, t := range f.ticks {
		if t.at > silence.End+wakeUp {
			break
		}
		arriving |= t.clients
	}
	return bits.OnesCount64(arriving&^waiting) >= 2
}
