package audit

import (
	"bytes"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// This file is the quick way through an event that is just as the server wrote it. It
// expects each member at its place, and jumps over those that Peek does not need.

// readAsServerWrites is Peek for such an event. It reports false for any other.
func (s *Summary) readAsServerWrites(event []byte) bool {
	c := cursor{text: event}
	c.stringAfter(serverStart + `v1","level":"`)
	s.ID = c.stringAfter(`,"auditID":"`)
	s.Stage = stageOf(c.stringAfter(`,"stage":"`).Raw())
	s.URI = c.stringAfter(`,"requestURI":"`)
	s.Verb = c.stringAfter(`,"verb":"`)
	if s.Verb == nil {
		return false
	}
	// The groups, the addresses and the object lie before the status, and the bodies after it.
	start, next := c.at, statusKey
	if s.Stage == RequestReceived {
		next = receivedKey
	}
	end := next.in(event, start)
	if end < 0 || !isBalanced(event[start:end]) {
		return false
	}
	if s.User = nil; !c.isAt(`,"user":{}`) {
		s.User = c.stringAfter(`,"user":{"username":"`)
	}
	if c.text == nil {
		return false
	}
	c.at = userAgentKey.in(event[:end], c.at)
	if s.UserAgent = c.stringAfter(userAgentKey.text); s.UserAgent == nil {
		return false
	}
	c.at, s.Code = end, 0
	const usualStatus, usualLen = `,"responseStatus":{"metadata":{},"code":`, len(`,"responseStatus":{"metadata":{},"code":200}`)
	if c.isAt(usualStatus) && end+usualLen < len(event) && event[end+usualLen-1] == '}' {
		s.Code, c.at = statusCode(event[end+len(usualStatus):]), end+usualLen
	}
	end = c.at
	s.Received = s.minute.timeAfter(&c, receivedKey.text)
	if s.StageTime = s.minute.timeAfter(&c, `,"stageTimestamp":"`); c.text == nil {
		firstWanted := memberStatus
		if s.Code != 0 {
			firstWanted = memberReceived
		}
		s.Received = time.Time{}
		s.readMembers(jsonscan.Resume(event[end:]), firstWanted)
	}
	// A program that has rewritten the event may have put the times among what was jumped over.
	return !s.Received.IsZero() && !s.StageTime.IsZero()
}

// isBalanced is false for the members of an event that was cut off and joined with another.
func isBalanced(members []byte) bool {
	return bytes.Count(members, []byte{'{'}) == bytes.Count(members, []byte{'}'})
}

// key is the text before a value. No string holds it, since its quotes would be escaped there.
type key struct {
	text string
	// capitalAt is the place of a letter that is rare in an event, and so quick to search for.
	capitalAt int
}

var (
	userAgentKey = key{`,"userAgent":"`, len(`,"user`)}
	statusKey    = key{`,"responseStatus":{`, len(`,"response`)}
	receivedKey  = key{`,"requestReceivedTimestamp":"`, len(`,"request`)}
)

// in returns the key's first place in an event from an offset on, or -1.
func (k key) in(event []byte, from int) int {
	for ; from+k.capitalAt < len(event); from++ {
		i := bytes.IndexByte(event[from+k.capitalAt:], k.text[k.capitalAt])
		if i < 0 {
			break
		}
		if from += i; scan.HasPrefix(event[from:], k.text) {
			return from
		}
	}
	return -1
}

// cursor is a place in an event. Once it has not found what was expected, it has no text.
type cursor struct {
	text []byte
	at   int
}

func (c *cursor) isAt(text string) bool {
	end := c.at + len(text)
	return c.at >= 0 && end <= len(c.text) && string(c.text[c.at:end]) == text
}

// stringAfter takes a text that ends with the opening quote of a string, and returns that string.
func (c *cursor) stringAfter(before string) jsonscan.Value {
	if c.isAt(before) {
		start := c.at + len(before)
		if length := bytes.IndexByte(c.text[start:], '"'); length >= 0 && c.text[start+length-1] != '\\' {
			c.at = start + length + 1
			return c.text[start-1 : c.at]
		}
	}
	c.text = nil
	return nil
}

// minute is the beginning of a time, up to its seconds.
type minute struct {
	text [len("2006-01-02T15:04:")]byte
	unix int64
}

// timeAfter is stringAfter for a time.
func (m *minute) timeAfter(c *cursor, before string) time.Time {
	const length = len(`2006-01-02T15:04:05.000000Z"`)
	start := c.at + len(before)
	if !c.isAt(before) || start+length > len(c.text) {
		c.text = nil
		return time.Time{}
	}
	text := (*[length]byte)(c.text[start:])
	second := int64(scan.Pair(text[:], len(m.text)))
	micros, digits := scan.Number(text[length-len(`000000Z"`):])
	if second < 0 || second > 59 || text[len(m.text)+2] != '.' || digits != 6 || string(text[length-2:]) != `Z"` {
		c.text = nil
		return time.Time{}
	}
	if beginning := [len(m.text)]byte(text[:]); beginning != m.text || m.unix == 0 {
		*m = minute{beginning, instant(text[:length-1]).Unix() - second}
	}
	if m.unix <= 0 {
		c.text = nil
		return time.Time{}
	}
	c.at = start + length
	return time.Unix(m.unix+second, micros*1000).UTC()
}
