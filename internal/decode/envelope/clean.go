package envelope

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

const (
	escape        = 0x1b
	byteOrderMark = "\uFEFF"
	noBreakSpace  = "\u00a0"
	// boxSide is the frame that k9s draws around a log.
	boxSide = "│"
	// paddingZone covers a klog header, and the indent after "Trace[N]:".
	paddingZone = 64
)

// clean removes what saving a file adds to a line: a byte-order mark, colour
// codes, no-break spaces, a frame and carriage returns.
func (r *Reader) clean(raw []byte) []byte {
	if scan.HasPrefix(raw, byteOrderMark) {
		raw = raw[len(byteOrderMark):]
	}
	raw = trimZeros(raw)
	if bytes.IndexByte(raw, escape) >= 0 {
		r.plain = AppendWithoutColour(r.plain[:0], raw)
		raw = r.plain
	}
	// A web page pads with no-break spaces. One further on is a value's own.
	if head := raw[:min(len(raw), paddingZone)]; bytes.IndexByte(head, noBreakSpace[0]) >= 0 && bytes.Contains(head, []byte(noBreakSpace)) {
		raw = bytes.ReplaceAll(raw, []byte(noBreakSpace), []byte(" "))
	}
	if scan.HasPrefix(raw, boxSide) {
		return scan.TrimRight(bytes.TrimSuffix(scan.TrimRight(bytes.TrimPrefix(raw[len(boxSide):], []byte(" "))), []byte(boxSide)))
	}
	return trimCarriageReturns(raw)
}

// trimZeros drops the zeros that a crash leaves where a file had grown but not been written.
func trimZeros(line []byte) []byte {
	for len(line) > 0 && line[0] == 0 {
		line = line[1:]
	}
	return line
}

func trimCarriageReturns(line []byte) []byte {
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line
}

// AppendWithoutColour drops the sequences that set a colour (ESC [ ... m) and
// the one that grep puts behind them (ESC [ K). It works in place, too.
func AppendWithoutColour(dst, src []byte) []byte {
	for {
		i := bytes.IndexByte(src, escape)
		if i < 0 {
			return append(dst, src...)
		}
		dst, src = append(dst, src[:i]...), src[i:]
		end := len("\x1b[")
		for end < len(src) && (scan.IsDigit(src[end]) || src[end] == ';') {
			end++
		}
		if end < len(src) && src[1] == '[' && (src[end] == 'm' || src[end] == 'K') {
			src = src[end+1:]
		} else {
			dst, src = append(dst, escape), src[1:]
		}
	}
}

// syslogEscapes are the control characters that rsyslog writes as octal numbers.
var syslogEscapes = map[string]byte{"#012": '\n', "#011": '\t', "#015": '\r'}

func appendWithoutSyslogEscapes(dst, src []byte) []byte {
	for {
		i := bytes.IndexByte(src, '#')
		if i < 0 || i+4 > len(src) {
			return append(dst, src...)
		}
		if c, ok := syslogEscapes[string(src[i:i+4])]; ok {
			dst, src = append(append(dst, src[:i]...), c), src[i+4:]
		} else {
			dst, src = append(dst, src[:i+1]...), src[i+1:]
		}
	}
}
