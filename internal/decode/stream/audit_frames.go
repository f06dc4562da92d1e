package stream

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file frames the audit events that are not one whole line. An event can
// hold Secrets, so no line of one may join another entry.

// minPieceLen is less than any shipper or pipe cuts a line to.
const minPieceLen = 4000

// auditTrail is what a source has shown of audit events.
type auditTrail struct {
	hasEvents bool
	// isCut is set if the current line is an event, or a piece of one, that may
	// go on. followsCut says the same of the line before it.
	isCut, followsCut bool
}

// note takes each line that is not blank.
func (t *auditTrail) note(kind format.Kind, text []byte) {
	t.followsCut, t.isCut = t.isCut, false
	if kind == format.Audit && text[0] == '{' {
		t.hasEvents, t.isCut = true, !scan.HasSuffix(scan.TrimRight(text), "}")
	}
}

// auditText takes a line that says nothing about itself, if it belongs to an
// indented object or is a piece of an event, and reports whether it did.
func (f *framer) auditText(s *source, line *envelope.Line) bool {
	trail := &s.audit
	switch {
	case s.kind == document:
		f.documentLine(s, line)
	case string(bytes.TrimSpace(line.Text)) == "{" && !trail.followsCut && !s.isOpen():
		f.end(s)
		s.frame = frame{kind: document, inValue: true, depth: 1}
		f.to.begin(s, line, &f.class)
	case trail.followsCut && line.Caller == nil && f.class.Kind != format.Crash,
		trail.hasEvents && len(line.Text) >= minPieceLen, audit.IsPiece(line.Text):
		if !s.isInBlock() {
			f.end(s)
		}
		trail.hasEvents, trail.isCut = true, true
		f.stats.Skip(model.AuditIncomplete, 1, f.place)
	default:
		return false
	}
	return true
}

// documentLine adds a line to an indented JSON object, which ends with its last bracket.
func (f *framer) documentLine(s *source, line *envelope.Line) {
	// A string that does not end in its line is in one over the limit, so each line begins outside of one.
	nesting := jsonscan.Nesting{Depth: s.depth}
	nesting.Scan(line.Text)
	s.depth = nesting.Depth
	text := line.Text
	if line.Fault == envelope.TooLong {
		text = nil // Only a value in a body is that long.
	}
	f.to.extend(s, text)
	if s.depth <= 0 {
		f.end(s)
	}
}

// documentHead is how many lines a document has to show that it is of an audit log.
const documentHead = 256

// documentText returns what is kept of a document's next line. Other documents
// can be very long, as in a cluster-info dump, so they are given up early.
func (d *Decoder) documentText(s *source, line []byte) []byte {
	if h := &s.held; h.lines == documentHead && audit.ShapeOf(bytes.TrimSpace(h.text)) == 0 {
		d.end(s)
		h.skipReason = model.OtherText
		return nil
	}
	d.text = s.held.bodies.Append(d.text[:0], bytes.TrimSpace(line))
	return d.text
}

// emitDocument emits an indented JSON object, if it is of an audit log.
func (d *Decoder) emitDocument(s *source) {
	h := &s.held
	if object := bytes.TrimSpace(h.text); audit.ShapeOf(object) != 0 {
		s.coverage.hasKnownLine = true
		d.auditLine(s, object, h.place)
	} else {
		d.out.Stats.Skip(model.OtherText, h.lines, h.place)
	}
}
