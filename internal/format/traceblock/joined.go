package traceblock

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/scan"
)

// This file finds the lines of a block whose new lines were lost, as in a web form.

// IsJoined reports whether one line holds several lines of the block that it begins or ends with.
// A client cannot imitate that, because it does not know the block's number.
func IsJoined(message []byte) bool {
	if prefix := Prefix(message); prefix != nil && bytes.Contains(message[len(prefix):], prefix) {
		return true
	}
	if !scan.HasSuffix(scan.TrimRight(message), EndMark) {
		return false
	}
	last := max(0, bytes.LastIndex(message, []byte(Marker)))
	prefix := Prefix(message[last:])
	return prefix != nil && bytes.Contains(message[:last], prefix)
}

// Prefix returns the "Trace[N]:" that line begins with, or nil.
func Prefix(line []byte) []byte {
	if _, n := readPrefix(line); n > 0 {
		return bytes.TrimSuffix(line[:n], []byte(" "))
	}
	return nil
}

// OwnLen returns where a block's line ends, in a text that goes on with the
// wrapper of the next line. It returns 0 if the line has no mark at its end.
func OwnLen(text []byte) int {
	if line := Classify(text); line.Role == EndLine {
		return line.Len
	}
	for end := len(text); end > 0; end-- {
		switch text[end-1] {
		case ':':
			if scan.HasSuffix(text[:end], "s):") {
				return end
			}
		case ')':
			if _, ok := readTail(text[:end]); ok {
				return len(text) - len(bytes.TrimLeft(text[end:], "]"))
			}
		}
	}
	return 0
}
