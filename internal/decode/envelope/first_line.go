package envelope

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// A paste often begins a little early or late: with the backtick or quote of
// the text around it, or without its first characters.

// maxSlip is how many bytes too many or too few a first line may have.
const maxSlip = 3

// firstLine is what a Reader keeps until it has seen two lines of a log's own text.
type firstLine struct {
	// isPast is set after the first line that is not blank, and isDone when nothing is left to do.
	isPast, isDone bool
	// source and prefix are those of the first line that has a log's own text.
	source Source
	prefix []byte
}

// lostStarts are put before a first line, to see whether it is whole then. A klog
// header without its severity counts as a warning, as other entries without one do.
var lostStarts = []string{"W", "{", `{"`}

// mendStart returns the first line of an input as it was before it was pasted, as far as it shows.
func (r *Reader) mendStart(raw []byte) []byte {
	if len(raw) == 0 {
		return raw
	}
	r.first.isPast = true
	if raw[0] == '{' || r.beginsText(raw) {
		return raw
	}
	if stray := bytes.IndexByte(raw[:min(len(raw), maxSlip+1)], '{'); stray > 0 && scan.HasPrefix(raw[stray:], `{"`) {
		return raw[stray:]
	}
	for _, lost := range lostStarts {
		// Any text with the right members would pass for JSON, so its first key must look like one.
		if whole := append([]byte(lost), raw...); (lost == "W" || beginsWithKey(whole)) && r.beginsText(whole) {
			return whole
		}
	}
	if rest := bytes.TrimLeft(raw, "`'\""); len(raw)-len(rest) <= maxSlip && !beginsWithKey(append([]byte("{"), raw...)) {
		return rest
	}
	return raw
}

func beginsWithKey(object []byte) bool {
	key, _, isMember := bytes.Cut(object, []byte(`":`))
	return isMember && scan.HasPrefix(key, `{"`) && !bytes.ContainsAny(key[len(`{"`):], `" `)
}

// compareWithFirst gives the first line the source of the second, if only a slip tells them apart.
func (r *Reader) compareWithFirst(h Handler) {
	first := &r.first
	switch {
	case !r.syntax.Begins(r.line.Text):
	case first.source.Origin == nil:
		first.source, first.prefix = r.line.Source, bytes.Clone(r.prefix)
	default:
		first.isDone = true
		if first.source != r.line.Source && len(first.prefix) > 0 && differBySlip(first.prefix, r.prefix) {
			h.Rename(first.source, r.line.Source)
		}
	}
}

// differBySlip reports whether two prefixes name the same source, once the
// first has lost a few bytes at its start, or has been given those of the second.
func differBySlip(first, second []byte) bool {
	want := identityOf(second)
	if identityOf(first) == want {
		return false // Something else than the prefix tells them apart, as in k0s.
	}
	for n := 1; n <= maxSlip; n++ {
		if n <= len(first) && identityOf(first[n:]) == want && !scan.HasSuffix(first[:n], " ") {
			return true
		}
		if n <= len(second) && identityOf(append(second[:n:n], first...)) == want {
			return true
		}
	}
	return false
}

func identityOf(text []byte) string {
	var p prefix
	p.read(text)
	return string(p.appendIdentity(nil))
}
