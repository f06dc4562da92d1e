// Package klog reads the two line formats of Kubernetes components.
//
// Text:
//
//	entry   = header message { "\n" more }
//	header  = ("I"|"W"|"E"|"F") mmdd " " hh:mm:ss.uuuuuu " " thread " " file ":" line "] "
//	message = free text | quoted { " " key "=" value }
//	value   = quoted | word | Go or JSON value | "<\n" { "\t" line "\n" } " >"
//
// JSON, one object a line: ts, caller, msg, v (absent on errors), and the pairs.
//
// ParseHeader and ScanJSON look at every line and do not allocate. An Entry is
// built only for a line that is kept.
package klog

import (
	"bytes"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Stamp is the time in a header: local to the server, and without a year.
type Stamp struct {
	Month time.Month
	Day   int
	Clock time.Duration
}

// In returns the stamp as a wall time of that year, labelled UTC.
func (s Stamp) In(year int) time.Time {
	return time.Date(year, s.Month, s.Day, 0, 0, 0, 0, time.UTC).Add(s.Clock)
}

// Header is the start of a text entry.
type Header struct {
	Severity model.Severity
	Stamp    Stamp
	// File points into the parsed line.
	File []byte
	Line int
	// Process is the ID of the process, or 0.
	Process int64
	// Len is the offset of the message.
	Len int
}

const (
	clockAt       = len("I0102 ")
	fractionAt    = len("I0102 15:04:05")
	shortestLen   = len("I0102 15:04:05.000000 a:1]")
	maxCallerSize = 256
)

// LooksLikeHeader is the first test of ParseHeader. No wrapper passes it.
func LooksLikeHeader(line []byte) bool {
	return len(line) >= shortestLen && line[clockAt-1] == ' ' && line[fractionAt] == '.' &&
		line[0]-'E' <= 'W'-'E' && scan.IsDigit(line[1]) && scan.IsDigit(line[4])
}

// ParseHeader reads the header at the start of line into h.
func ParseHeader(line []byte, h *Header) bool {
	if !LooksLikeHeader(line) {
		return false
	}
	switch line[0] {
	case 'I':
		h.Severity = model.Info
	case 'W':
		h.Severity = model.Warning
	case 'E':
		h.Severity = model.Error
	case 'F':
		h.Severity = model.Fatal
	default:
		return false
	}
	month, day := scan.Pair(line, 1), scan.Pair(line, 3)
	clock, n := scan.Clock(line[clockAt:])
	if month < 1 || month > 12 || day < 1 || day > 31 || n == 0 {
		return false
	}
	h.Stamp = Stamp{Month: time.Month(month), Day: day, Clock: clock}

	i := skipSpaces(line, clockAt+n)
	h.Process = 0
	if id, digits := scan.Number(line[i:]); i+digits < len(line) && line[i+digits] == ' ' {
		h.Process, i = id, skipSpaces(line, i+digits)
	}
	end := bytes.IndexByte(line[i:min(len(line), i+maxCallerSize)], ']')
	if end < 0 {
		return false
	}
	var ok bool
	if h.File, h.Line, ok = splitCaller(line[i : i+end]); !ok {
		return false
	}
	h.Len = i + end + 1
	if h.Len < len(line) && line[h.Len] == ' ' {
		h.Len++
	}
	return true
}

// IndexHeader returns the offset of the first header that begins within the
// first limit bytes of line, or -1.
func IndexHeader(line []byte, limit int) int {
	var h Header
	end := min(len(line), limit+fractionAt)
	for dot := fractionAt; dot < end; dot++ {
		i := bytes.IndexByte(line[dot:end], '.')
		if i < 0 {
			break
		}
		dot += i
		if ParseHeader(line[dot-fractionAt:], &h) {
			return dot - fractionAt
		}
	}
	return -1
}

// splitCaller reads file:line.
func splitCaller(caller []byte) (file []byte, line int, ok bool) {
	colon := len(caller) - 1
	for colon >= 0 && scan.IsDigit(caller[colon]) {
		colon--
	}
	if colon <= 0 || caller[colon] != ':' {
		return caller, 0, false
	}
	number, n := scan.Number(caller[colon+1:])
	return caller[:colon], int(number), n > 0
}

func skipSpaces(line []byte, i int) int {
	for i < len(line) && (line[i] == ' ' || line[i] == '\t') {
		i++
	}
	return i
}

// daysBefore holds the days of a leap year before each month.
var daysBefore = [...]int{time.February: 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335}

// SinceNewYear is a quick way to compare stamps.
func (s Stamp) SinceNewYear() time.Duration {
	return time.Duration(daysBefore[s.Month]+s.Day-1)*24*time.Hour + s.Clock
}
