package model

import "time"

const (
	// LookAhead is how much of the log's time a trace waits for its verdict: until
	// the requests beside it have ended, and a pause can be told.
	LookAhead = LongestRequest + 8*time.Second
	// outOfOrder is how far the times of one log go back and forth.
	outOfOrder = time.Second
)

// InLogOrder returns the time by which to sort an item, given that of the one before it in its log.
// A call is printed before its request and must stay there, though rounding can make it end later.
func InLogOrder(before, at Instant) Instant {
	if before > at && before-at <= outOfOrder {
		return before
	}
	return at
}
