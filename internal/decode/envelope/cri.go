package envelope

import (
	"bytes"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// criPrefix is "TIME stdout|stderr F|P ".
type criPrefix struct {
	// timeLen and length are 0 if a line has no such prefix.
	timeLen, length   int
	stdout, isPartial bool
}

func readCRIPrefix(raw []byte) (p criPrefix) {
	const shortestTime = len("2006-01-02T15:04:05Z")
	if len(raw) <= shortestTime || raw[4] != '-' || raw[10] != 'T' {
		return p
	}
	if end := bytes.IndexByte(raw, ' '); end >= shortestTime {
		var n int
		if p.stdout, p.isPartial, n = readCRITags(raw[end+1:]); n > 0 {
			p.timeLen, p.length = end, end+1+n
		}
	}
	return p
}

func readCRITags(s []byte) (stdout, isPartial bool, length int) {
	const flagAt = len("stderr ")
	stdout = scan.HasPrefix(s, "stdout ")
	if (!stdout && !scan.HasPrefix(s, "stderr ")) || len(s) == flagAt || (s[flagAt] != 'F' && s[flagAt] != 'P') {
		return false, false, 0
	}
	if len(s) > flagAt+1 && s[flagAt+1] != ' ' {
		return false, false, 0
	}
	return stdout, s[flagAt] == 'P', min(len(s), flagAt+2)
}

// WithoutCRI returns a line without the prefix that a container runtime gives to standard error.
func WithoutCRI(line []byte) []byte {
	if p := readCRIPrefix(line); !p.stdout {
		return line[p.length:]
	}
	return line
}

func (r *Reader) readCRI(raw []byte, h Handler) bool {
	p := readCRIPrefix(raw)
	if p.length > 0 {
		r.line.Time.text, r.line.Source.Stdout = raw[:p.timeLen], p.stdout
		r.emitPiece(raw[p.length:], p.isPartial, h)
	}
	return p.length > 0
}

// partial is the beginning of a line that the container runtime cut into pieces.
type partial struct {
	source Source
	text   []byte
	// number is that of the line with its first piece.
	number int64
	// filter is set once the line is over the limit, if it can be shortened.
	filter Filter
}

// emitPiece passes on a line, or keeps a piece of one until its last piece comes.
func (r *Reader) emitPiece(text []byte, isPartial bool, h Handler) {
	if len(r.partials) == 0 && !isPartial {
		if !mayBeVCluster(text) || !r.readVCluster(text, h) {
			r.emit(text, h)
		}
		return
	}
	i := slices.IndexFunc(r.partials, func(p partial) bool { return p.source == r.line.Source })
	if i < 0 {
		i, r.partials = len(r.partials), append(r.partials, partial{source: r.line.Source, number: r.Number})
	}
	held := &r.partials[i]
	if len(held.text) > 0 && r.syntax.Interrupts(held.text, text) {
		// The end of the held line was lost, or a shipper dropped the new lines
		// by which Docker marks whole ones.
		r.emitJoined(held.text, held.number, h)
		held.text, held.filter, held.number = nil, nil, r.Number
	}
	held.add(text, r.syntax)
	if !isPartial {
		whole := *held
		r.partials = slices.Delete(r.partials, i, i+1)
		r.emitJoined(whole.text, whole.number, h)
	}
}

func (r *Reader) emitJoined(text []byte, firstPiece int64, h Handler) {
	r.line.FirstPiece = firstPiece
	r.emit(text, h)
	r.line.FirstPiece = 0
}
