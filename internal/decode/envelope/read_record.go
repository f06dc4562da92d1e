package envelope

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// ReadRecord unwraps a record from an export or a pipeline. Its text may be one
// line or many, and may still be in any wrapper that ReadLine knows.
func (r *Reader) ReadRecord(rec *Record, h Handler) {
	r.line, r.outerKey = Line{Source: Source{Origin: r.section}}, r.outerKey[:0]
	r.describe(rec)
	r.outerKey = append(r.outerKey, r.key...)
	text, described := rec.Text(), r.line
	if described.Caller != nil || rec.continues() || len(text) == 0 {
		r.emitText(rec, h)
		return
	}
	if scan.HasPrefix(text, "{\n") && r.readJSON(text, h) {
		return
	}
	for line := range bytes.Lines(text) {
		r.line = described
		r.unwrap(r.clean(bytes.TrimSuffix(line, []byte("\n"))), h)
	}
}

// readJSON reads an object that is a record or holds a list of them.
func (r *Reader) readJSON(object []byte, h Handler) bool {
	if scan.HasPrefix(object, `{"kind":`) {
		return false // An audit event. They are long and can be most of a stream.
	}
	if r.record == nil {
		r.record, r.element = &Record{}, &Record{}
	}
	r.record.Reset()
	list, ok := r.record.SetJSON(object)
	if !ok || (list == nil && !r.record.HasText()) {
		return false
	}
	if list == nil {
		r.describe(r.record)
		r.emitText(r.record, h)
		return true
	}
	outer := r.line
	for it := jsonscan.Iterate(list); it.Next(); {
		r.line = outer
		r.element.CopyFrom(r.record)
		r.element.SetJSON(it.Value)
		r.describe(r.element)
		r.emitText(r.element, h)
	}
	return true
}

// describe gives the current line the record's source, time and caller.
func (r *Reader) describe(rec *Record) {
	if r.key = rec.AppendIdentity(append(r.key[:0], r.outerKey...)); len(r.key) > len(r.outerKey) && !r.useOrigin() {
		r.addOrigin(rec.Origin())
	}
	if when := rec.Time(); len(when.text) > 0 || when.unixNano != 0 {
		r.line.Time = when
	}
	_, r.line.IsAboutProcess = rec.tag()
	r.line.Source.Stdout = string(rec.get(slotIOStream)) == "stdout"

	// A severity alone does not make a klog entry: any program's record has one.
	severity, file := model.ParseSeverity(rec.get(slotSeverity)), rec.get(slotFile)
	isKlog := scan.HasSuffix(file, ".go") || (severity != 0 && componentIn(r.line.Source.Origin.Component) != "")
	if isKlog && !scan.HasPrefix(rec.Text(), "{") && r.indexText(rec.Text()) <= 0 {
		line, _ := scan.Number(rec.get(slotLine))
		r.caller = Caller{Severity: max(severity, model.Info), File: file, Line: int(line)}
		r.line.Caller = &r.caller
	}
}

func (r *Reader) emitText(rec *Record, h Handler) {
	text := r.clean(bytes.TrimSuffix(rec.Text(), []byte("\n")))
	switch {
	case bytes.IndexByte(text, '\n') >= 0:
		r.emitLines(text, h)
	case !rec.continues() && r.readCRI(text, h): // From a shipper that did not parse it.
	default:
		r.emitPiece(text, rec.continues(), h)
	}
}
