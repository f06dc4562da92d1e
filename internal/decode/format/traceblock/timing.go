package traceblock

import "time"

const (
	day = 24 * time.Hour
	// rounding is how far apart two readings of one moment can be, when clocks
	// and durations are each cut to the millisecond.
	rounding = 3 * time.Millisecond
)

// placeByClock turns the printed times of day into offsets from the block's start.
func (b *Block) placeByClock() {
	startClock := b.Started.Wall.Sub(b.Started.Wall.Truncate(day))
	total, zeroed := b.Duration(), b.secondsAreZeroed()
	for i := 1; i < len(b.Items); i++ {
		it := &b.Items[i]
		// The earliest that the item's clock can be. A nested trace's printed
		// duration reaches the end of the block; a step's begins after the
		// previous item's clock.
		earliest := max(0, total-it.Printed)
		if it.Kind == Step {
			previous := &b.Items[i-1]
			earliest = previous.Start
			if previous.Kind == Step && previous.Parent == it.Parent {
				earliest = previous.End
			} else if previous.Kind == Step {
				earliest = b.Items[it.Parent].Start
			}
			earliest += max(0, it.Printed)
		}
		at := sinceStart(it.clock-startClock, earliest, total, zeroed)
		if it.Kind == Step {
			it.Start, it.End = at-it.Printed, at
		} else {
			it.Start, it.End = at, at+it.Printed+time.Millisecond
		}
	}
}

// secondsAreZeroed detects 1.19 to 1.21, whose layout printed "00" for the
// seconds. A later block that passes by chance is not harmed: its true clocks
// are the earliest that fit.
func (b *Block) secondsAreZeroed() bool {
	for i := 1; i < len(b.Items); i++ {
		if b.Items[i].clock%time.Minute >= time.Second {
			return false
		}
	}
	return true
}

// clockChanges are the jumps that daylight saving makes.
var clockChanges = [...]time.Duration{0, time.Hour, -time.Hour, 30 * time.Minute, -30 * time.Minute}

// sinceStart resolves a difference of two times of day, which knows nothing of
// midnight or of a change of the clocks, into an offset within the block.
func sinceStart(difference, earliest, total time.Duration, zeroed bool) time.Duration {
	const slack = time.Second
	lowest := earliest - slack
	if zeroed {
		lowest -= time.Minute
	}
	for _, change := range clockChanges {
		at := lowest + ((difference-change-lowest)%day+day)%day
		if at > total+slack {
			continue
		}
		// The earliest second that fits is the right one: steps too short to be
		// printed add up to less than a second.
		if missing := earliest - rounding - at; zeroed && missing > 0 {
			at += min((missing + time.Second - 1).Truncate(time.Second), 59*time.Second)
		}
		return at
	}
	// The clock contradicts the durations, as after a step of the system clock.
	if at := (difference%day + day) % day; at <= total {
		return at
	}
	return earliest
}
