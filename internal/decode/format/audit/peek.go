package audit

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Stage is the moment of a request at which an event was written.
type Stage uint8

// The stages. The zero value is a stage that is missing or not known.
const (
	RequestReceived Stage = iota + 1
	// ResponseStarted is written for streams, and is the only event of a
	// request that failed to authenticate.
	ResponseStarted
	ResponseComplete
	Panic
)

func stageOf(name []byte) Stage {
	switch string(name) {
	case "RequestReceived":
		return RequestReceived
	case "ResponseStarted":
		return ResponseStarted
	case "ResponseComplete":
		return ResponseComplete
	case "Panic":
		return Panic
	}
	return 0
}

// Summary is what is needed of every event. Its values are JSON strings, or
// nil, and point into the event.
type Summary struct {
	Stage Stage
	// Code is the HTTP status, or 0.
	Code int
	// Received is when the request arrived, and StageTime when it reached its stage.
	Received, StageTime time.Time

	ID, Verb, URI, User, UserAgent jsonscan.Value

	// minute is that of the latest time. With a Summary that is used again, few events need a date to be read.
	minute minute
}

// Peek fills s from an event, and reports whether that has a stage and both
// times. It stops as soon as it has everything, and allocates only for an
// object that stands in a string.
func Peek(event []byte, s *Summary) bool {
	if !s.readAsServerWrites(event) {
		*s = Summary{}
		s.readMembers(jsonscan.Iterate(event), memberID)
	}
	return s.Stage != 0 && !s.Received.IsZero() && !s.StageTime.IsZero()
}

// readMembers reads members in any order, until it has all from the first wanted on.
func (s *Summary) readMembers(it jsonscan.Iterator, firstWanted member) {
	for wanted := 1<<(memberStageTime+1) - 1<<firstWanted; wanted != 0 && it.Next(); {
		member := memberOf(it.Key)
		wanted &^= 1 << member
		s.set(member, it.Value)
	}
}

func (s *Summary) set(member member, value jsonscan.Value) {
	switch member {
	case memberID:
		s.ID = onlyString(value)
	case memberStage:
		s.Stage = stageOf(value.Raw())
	case memberURI:
		s.URI = onlyString(value)
	case memberVerb:
		s.Verb = onlyString(value)
	case memberUser:
		s.User = onlyString(find(value, "username"))
	case memberUserAgent:
		s.UserAgent = onlyString(value)
	case memberStatus:
		s.Code = statusCode(codeOf(value))
	case memberReceived:
		s.Received = instant(value)
	case memberStageTime:
		s.StageTime = instant(value)
	}
}

// codeOf looks at the end of a status first, where the server writes the code.
func codeOf(status jsonscan.Value) jsonscan.Value {
	if end := status[max(0, len(status)-len(`,"code":200}`)):]; status.IsObject() && scan.HasPrefix(end, `,"code":`) {
		return end[len(`,"code":`):]
	}
	return find(status, "code")
}

func statusCode(value jsonscan.Value) int {
	if code, digits := scan.Number(value.Raw()); digits == 3 {
		return int(code)
	}
	return 0
}

func instant(value jsonscan.Value) time.Time {
	written, n := scan.ReadDateTime(value.Raw())
	// Times are later held as nanoseconds since 1970.
	const year2200 = 7_258_118_400
	if seconds := written.Wall.Unix(); n == 0 || seconds < 0 || seconds > year2200 {
		return time.Time{}
	}
	if written.Offset == 0 {
		return written.Wall
	}
	return written.Instant()
}
