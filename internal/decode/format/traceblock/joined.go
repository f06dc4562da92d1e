package traceblock

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// This file finds the lines of a block whose new lines were lost, as in a web form.

// HoldsLines reports whether a line of a block holds more lines of that block.
// A client cannot imitate that, because it does not know the block's number.
func HoldsLines(line []byte) bool {
	prefix := line[:bytes.IndexByte(line, ':')+1]
	return bytes.Contains(line[len(prefix):], prefix)
}

// EndsWithLines reports whether some other line ends with two or more lines of a block.
func EndsWithLines(line []byte) bool {
	if !scan.HasSuffix(scan.TrimRight(line), EndMark) {
		return false
	}
	last := max(0, bytes.LastIndex(line, []byte(Marker)))
	prefix := Prefix(line[last:])
	return prefix != nil && bytes.Contains(line[:last], prefix)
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
