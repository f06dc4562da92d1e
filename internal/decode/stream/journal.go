package stream

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// journalClock dates the lines that have no time but the journal's, which lacks
// year and zone. It remembers the latest line that had both clocks.
type journalClock struct {
	clock [len(time.Stamp)]byte
	// at is that line's own time, or zero if it is the latest klog header's.
	at time.Time
}

func (j *journalClock) note(line *envelope.Line, at time.Time) {
	if len(line.Clock) > 0 {
		copy(j.clock[:], line.Clock)
		j.at = at
	}
}
