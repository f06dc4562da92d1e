package traceblock

import (
	"bytes"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Every line of a block begins with Marker, and its last one ends with EndMark.
const (
	Marker  = "Trace["
	EndMark = "s] END"
)

// Role says which part of a block a line is.
type Role uint8

// The roles of a line.
const (
	NotInBlock Role = iota
	HeaderLine
	ItemLine
	EndLine
)

// Line is a first look at one line.
type Line struct {
	Role   Role
	Number int64
	// Len is where an end line stops. More text may be glued to it, when a file
	// without a final new line was joined with another.
	Len int
}

// Classify finds the role of a line without allocating.
func Classify(line []byte) Line {
	number, n := readPrefix(line)
	if n == 0 {
		return Line{}
	}
	rest := line[n:]
	if scan.HasPrefix(rest, `"`) {
		return Line{Role: HeaderLine, Number: number}
	}
	if len(rest) > 1 && rest[0] == '[' && scan.IsDigit(rest[1]) {
		if i := bytes.Index(rest, []byte(EndMark)); i >= 0 {
			return Line{Role: EndLine, Number: number, Len: n + i + len(EndMark)}
		}
	}
	return Line{Role: ItemLine, Number: number}
}

// Index returns the offset of the first "Trace[N]:" in line, or -1.
func Index(line []byte) int {
	for from := 0; ; from += len(Marker) {
		i := bytes.Index(line[from:], []byte(Marker))
		if i < 0 {
			return -1
		}
		from += i
		if _, n := readPrefix(line[from:]); n > 0 {
			return from
		}
	}
}

// Finished reports whether line ends a header or an item. If not, a value has
// a new line in it, and the next line goes on with that value.
func Finished(line []byte) bool {
	line = scan.TrimRight(line)
	if _, ok := readTail(line); ok || scan.HasSuffix(line, "s):") {
		return true
	}
	_, n := readPrefix(line)
	return n > 0 && len(line) > n+1 && line[n] == '[' && scan.IsDigit(line[n+1])
}

// readPrefix reads "Trace[N]: ". The length is 0 if s does not begin with it.
func readPrefix[T scan.Text](s T) (number int64, length int) {
	if !scan.HasPrefix(s, Marker) {
		return 0, 0
	}
	number, n := scan.Number(s[len(Marker):])
	length = len(Marker) + n
	if n == 0 || !scan.HasPrefix(s[length:], "]:") {
		return 0, 0
	}
	length += len("]:")
	if length < len(s) && s[length] == ' ' {
		length++
	}
	return number, length
}

// tail is the end of an item: " 12ms (15:04:05.000)]]".
type tail struct {
	// at is the offset of the tail's leading space.
	at       int
	duration time.Duration
	clock    time.Duration
	closes   int
}

// maxDuration keeps sums of durations, and the times made from them, in range.
const maxDuration = 10 * 365 * 24 * time.Hour

func readTail[T scan.Text](s T) (t tail, ok bool) {
	const unit, clockLen = "ms (", len("15:04:05.000")
	end := len(s)
	for end > 0 && s[end-1] == ']' {
		end--
	}
	t.closes = len(s) - end
	clockAt := end - len(")") - clockLen
	if clockAt < len(unit)+1 || s[end-1] != ')' || !scan.HasSuffix(s[:clockAt], unit) {
		return t, false
	}
	var n int
	if t.clock, n = scan.Clock(s[clockAt:]); n != clockLen {
		return t, false
	}
	i := clockAt - len(unit)
	for i > 0 && scan.IsDigit(s[i-1]) {
		i--
	}
	ms, n := scan.Number(s[i:])
	if n == 0 || ms > int64(maxDuration/time.Millisecond) {
		return t, false
	}
	t.duration = time.Duration(ms) * time.Millisecond
	if i > 0 && s[i-1] == '-' {
		t.duration = -t.duration
		i--
	}
	// A tail alone on its line has lost its space if the line was trimmed.
	if t.at = i; i > 0 && s[i-1] == ' ' {
		t.at--
	} else if i > 0 && s[i-1] != '\n' {
		return t, false
	}
	return t, true
}
