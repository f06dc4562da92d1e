package exports

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// itemsKey holds the objects in a list of the Kubernetes API, such as the events of an audit log.
const itemsKey = "items"

// jsonExport streams one or more JSON documents. Each value in them is a record
// that holds a text, or else is itself a line of a log.
type jsonExport struct {
	in      jsonText
	records Sink
	// firstDamage is the first fault in the JSON. Reading goes on after it.
	firstDamage error
	// depth counts the exports around this one.
	depth int

	value  []byte
	record envelope.Record
	class  format.Line
}

func readJSON(r io.Reader, records Sink) (*Rest, error) {
	e := jsonExport{in: jsonText{Reader: bufio.NewReaderSize(r, bufferSize), line: 1}, records: records}
	isLogNext, err := e.read()
	if err != nil || !isLogNext {
		return nil, cmp.Or(err, e.firstDamage)
	}
	return &Rest{Text: e.in.Reader, Line: e.in.line}, e.firstDamage
}

// read goes to the end, or to a line of a log that is not JSON.
func (e *jsonExport) read() (isLogNext bool, err error) {
	for isAfterDamage := false; ; {
		c, err := e.in.peek()
		if _, isEnd := errors.AsType[damageError](err); isEnd {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if (c != '{' && c != '[') || isAfterDamage {
			if isLogNext, err = e.textLines(); isLogNext || err != nil {
				return isLogNext, err
			}
			isAfterDamage = false
			continue
		}
		err = e.document()
		if _, isAfterDamage = errors.AsType[damageError](err); isAfterDamage {
			e.firstDamage = cmp.Or(e.firstDamage, fmt.Errorf("the JSON is damaged at line %d: %w", e.in.line, err))
		} else if err != nil {
			return false, err
		}
	}
}

// textLines reads what stands between documents, up to the next indented one or to a log.
func (e *jsonExport) textLines() (isLogNext bool, err error) {
	for {
		line, err := e.peekLine()
		switch {
		case len(line) == 0 && errors.Is(err, io.EOF), opensDocument(line):
			return false, nil
		case len(line) == 0:
			return false, err
		case isLogLine(line), isQuotedLogLine(line), bytes.HasPrefix(line, []byte(`{"`)), bytes.HasPrefix(line, []byte("==")), line[len(line)-1] != '\n':
			return true, nil
		case len(bytes.TrimSpace(line)) == 0:
		case bytes.IndexAny(line[:1], " \t}]") == 0:
			e.records.Skip(model.NotKlog, e.in.line) // The rest of a damaged document.
		default:
			e.record.Reset()
			e.record.SetText(string(line))
			if err := e.records.Add(&e.record, e.in.line); err != nil {
				return false, err
			}
		}
		_, _ = e.in.Discard(len(line)) // It is in the buffer.
		e.in.line++
	}
}

// peekLine returns the next line, or as much of it as the buffer holds. It reads no more than it must.
func (e *jsonExport) peekLine() ([]byte, error) {
	for size := max(1, e.in.Buffered()); ; size = max(size+1, e.in.Buffered()) {
		text, err := e.in.Peek(size)
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			return text[:end+1], nil
		}
		if err != nil {
			return text, err
		}
	}
}

func (e *jsonExport) document() error {
	if e.in.accept('[') {
		return e.list(func(value []byte, line int64) error { return e.element(&envelope.Record{}, value, line) })
	}
	line := e.in.line
	e.in.accept('{')
	d := document{export: e, members: []byte("{")}
	err := e.in.each('}', d.member)
	if stop := d.passWaiting(); stop != nil || err != nil || d.isList {
		return cmp.Or(stop, err)
	}
	if d.isTooLarge {
		e.records.Skip(model.RecordTooLarge, line)
		return nil
	}
	if d.isAPIObject {
		return e.logLine(&envelope.Record{}, d.object(), line)
	}
	return e.element(&envelope.Record{}, d.object(), line)
}

// list reads the rest of an array.
func (e *jsonExport) list(use func(value []byte, line int64) error) error {
	return e.in.each(']', func() (err error) {
		if _, err = e.in.peek(); err != nil {
			return err
		}
		line := e.in.line
		if e.value, err = e.in.appendValue(e.value[:0]); errors.Is(err, errTooLarge) {
			e.records.Skip(model.RecordTooLarge, line)
			return nil
		} else if err != nil {
			return err
		}
		return use(e.value, line)
	})
}

// element passes on a record, or the records of a payload that stands in an array.
func (e *jsonExport) element(shared *envelope.Record, value []byte, line int64) error {
	e.record.CopyFrom(shared)
	if jsonscan.Value(value).IsArray() {
		return e.insightsRow(value, line)
	}
	if beginsLogText(value) {
		return e.logLine(shared, value, line)
	}
	list, _ := e.record.SetJSON(value)
	switch {
	case list == nil && e.record.HasText():
		return e.records.Add(&e.record, line)
	case list == nil, e.depth >= maxNesting:
		return e.logLine(shared, value, line)
	}
	return e.nested(bytes.NewReader(value), line)
}

// logLine passes on a value as a line. One of no known format must not be taken for the rest of the entry before it.
func (e *jsonExport) logLine(shared *envelope.Record, value []byte, line int64) error {
	if format.Classify(value, &e.class); e.class.Kind == format.Plain {
		e.records.Skip(model.NotKlog, line)
		return nil
	}
	e.record.CopyFrom(shared)
	e.record.SetText(string(value))
	return e.records.Add(&e.record, line)
}

// insightsRow reads a row of "aws logs get-query-results".
func (e *jsonExport) insightsRow(row []byte, line int64) error {
	for it := jsonscan.Iterate(row); it.Next(); {
		var cell struct{ Field, Value string }
		if json.Unmarshal(it.Value, &cell) != nil {
			break // Some other array, which then counts as a record without a text.
		}
		e.record.Set("", cell.Field, cell.Value)
	}
	return e.records.Add(&e.record, line)
}

// lambdaEvent reads a subscription payload as Lambda gets it: gzip in base64.
func (e *jsonExport) lambdaEvent(value []byte) error {
	var wrapped struct {
		Data string `json:"data"`
	}
	if err := json.Unmarshal(value, &wrapped); err != nil {
		return damageError{err}
	}
	payload, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(wrapped.Data)))
	if err != nil {
		return damageError{err}
	}
	return e.nested(payload, e.in.line)
}

// maxNesting is how many payloads may lie within each other.
const maxNesting = 2

// nested reads a payload that was a value of this export.
func (e *jsonExport) nested(payload io.Reader, line int64) error {
	inner := jsonExport{in: jsonText{Reader: bufio.NewReader(payload), line: line}, records: e.records, depth: e.depth + 1}
	_, err := inner.read()
	e.firstDamage = cmp.Or(e.firstDamage, inner.firstDamage)
	return err
}
