// Package model holds what klogtrace knows, as plain typed values. Decoders
// make them, diagnosis judges them, and the report and OTLP only show them.
// It imports the standard library alone.
package model

import (
	"encoding/hex"
	"time"
)

// Batch is what some stretch of log gave. Its strings may point into long
// texts, so whatever keeps one for long must copy it.
type Batch struct {
	Traces []*Trace
	Events []*Event
	// Served is empty unless the decoder was asked to count requests.
	Served []Served
	// Coverage comes when a source has been read to its end.
	Coverage []Coverage
	// Stalls is empty until diagnosis has found some.
	Stalls []*Stall
	// Opened and Closed hold the incidents that a Timeline has just opened and closed.
	// One that is open goes on changing. An effect closes before its cause.
	Opened, Closed []*Incident
	Forgotten      Forgotten
	// Gaps comes when a Timeline has finished.
	Gaps  Gaps
	Stats Stats
	// Arena, if set, is where the decoder takes the memory for blocks from.
	Arena *Arena
}

// Instant is a moment, as the time since 1970. Unlike time.Time, it can be
// compared and subtracted with operators.
type Instant = time.Duration

// Never lies after every time of a log, and leaves room to add to it.
const Never Instant = 1 << 62

// InstantOf converts a time between the years 1678 and 2262.
func InstantOf(t time.Time) Instant { return Instant(t.UnixNano()) }

// TimeOf converts an instant to a time in UTC.
func TimeOf(at Instant) time.Time { return time.Unix(0, int64(at)).UTC() }

// Interval is a stretch of the log's own time.
type Interval struct{ Start, End Instant }

// Length returns how long the interval lasts.
func (i Interval) Length() time.Duration { return i.End - i.Start }

// Overlap returns how long both last. It is negative if they lie apart.
func (i Interval) Overlap(other Interval) time.Duration {
	return min(i.End, other.End) - max(i.Start, other.Start)
}

// Union returns the shortest interval that covers both.
func (i Interval) Union(other Interval) Interval {
	return Interval{min(i.Start, other.Start), max(i.End, other.End)}
}

// Moved returns the interval that lies so much later.
func (i Interval) Moved(by time.Duration) Interval { return Interval{i.Start + by, i.End + by} }

// TraceID is an OpenTelemetry trace ID. All zeros means none.
type TraceID [16]byte

// SpanID is an OpenTelemetry span ID. All zeros means none.
type SpanID [8]byte

func (id TraceID) String() string { return hex.EncodeToString(id[:]) }

func (id SpanID) String() string { return hex.EncodeToString(id[:]) }

// Ref names a span. The span's ID comes first, where a comparison fails soonest.
type Ref struct {
	Span  SpanID
	Trace TraceID
}

// Field is a printed key and value that has no place of its own in the model.
// Empty values are never kept, so a field without Text is a Number.
type Field struct {
	Key, Text string
	Number    int64
}

// Fields is a list of fields in printed order.
type Fields []Field

// Text returns the text of the field with that key, or "".
func (f Fields) Text(key string) string {
	for i := range f {
		if f[i].Key == key {
			return f[i].Text
		}
	}
	return ""
}
