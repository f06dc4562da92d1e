package input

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

// isJSONExport recognises JSON that cannot be read line by line: an array, an
// object that holds a list, several objects on one line, or anything that is indented.
func isJSONExport(head []byte) bool {
	if beginsWithTwoObjects(head) {
		return true
	}
	isIndented := false
	for line := range bytes.Lines(head) {
		if isLogLine(line) {
			return false // A log, with some JSON pasted above it or quoted in it.
		}
		isIndented = isIndented || opensDocument(line)
		if !isIndented && (format.Syntax{}).Begins(line) && !holdsList(line) {
			return false
		}
	}
	head = bytes.TrimSpace(head)
	if inside, isArray := bytes.CutPrefix(head, []byte("[")); isArray && !isIndented {
		inside = bytes.TrimSpace(inside)
		return bytes.HasPrefix(inside, []byte("{")) || string(inside) == "]"
	}
	return isIndented || holdsList(head)
}

// beginsWithTwoObjects recognises lines of JSON that have lost their line breaks.
func beginsWithTwoObjects(head []byte) bool {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if !bytes.HasPrefix(line, []byte(`{"`)) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	return decoder.Decode(&json.RawMessage{}) == nil && bytes.HasPrefix(bytes.TrimSpace(line[decoder.InputOffset():]), []byte(`{"`))
}

// holdsList looks at the beginning of an object.
func holdsList(object []byte) bool {
	if !bytes.HasPrefix(object, []byte("{")) {
		return false
	}
	it := jsonscan.Iterate(object)
	for it.Next() {
		if (isListKey(string(it.Key)) && it.Value.IsArray()) || string(it.Key) == "awslogs" {
			return true
		}
	}
	// The member that the head ends in, which is likely if it is the list.
	return !it.Complete() && isListKey(string(it.Key))
}

func isListKey(key string) bool { return envelope.IsList(key) || key == itemsKey }

// isLogLine reports whether a line has the text of a log outside any JSON string.
func isLogLine(line []byte) bool {
	at := indexLogText(line)
	return at >= 0 && !bytes.Contains(line[:at], []byte(`"`))
}

// isQuotedLogLine is the same for a line that jq has printed as a string.
func isQuotedLogLine(line []byte) bool {
	_, ok := unquoteLogText(line, false)
	return ok
}

func opensDocument(line []byte) bool {
	line = bytes.TrimRight(line, " \r\n")
	return string(line) == "{" || string(line) == "["
}

// jsonExport streams one or more JSON documents. Each value in them is a record
// that holds a text, or else is itself a line of a log.
type jsonExport struct {
	in      jsonText
	records *oldestFirst
	// firstDamage is the first fault in the JSON. Reading goes on after it.
	firstDamage error
	isNested    bool

	value  []byte
	record envelope.Record
	class  format.Line
}

func newJSONExport(r io.Reader, records *oldestFirst) *jsonExport {
	return &jsonExport{in: jsonText{Reader: bufio.NewReaderSize(r, chunkSize), line: 1}, records: records}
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
			e.records.skip(model.NotKlog, e.in.line) // The rest of a damaged document.
		default:
			e.record.Reset()
			e.record.SetText(string(line))
			if err := e.records.add(&e.record, e.in.line); err != nil {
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
		e.records.skip(model.RecordTooLarge, line)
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
			e.records.skip(model.RecordTooLarge, line)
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
	if (format.Syntax{}).Begins(value) {
		return e.logLine(shared, value, line)
	}
	list, _ := e.record.SetJSON(value)
	switch {
	case list == nil && e.record.HasText():
		return e.records.add(&e.record, line)
	case list == nil:
		return e.logLine(shared, value, line)
	}
	var payload envelope.Record
	payload.CopyFrom(&e.record)
	for it := jsonscan.Iterate(list); it.Next(); {
		e.record.CopyFrom(&payload)
		e.record.SetJSON(it.Value)
		if err := e.records.add(&e.record, line); err != nil {
			return err
		}
	}
	return nil
}

// logLine passes on a value as a line. One of no known format must not be taken for the rest of the entry before it.
func (e *jsonExport) logLine(shared *envelope.Record, value []byte, line int64) error {
	if format.Classify(value, &e.class); e.class.Kind == format.Plain {
		e.records.skip(model.NotKlog, line)
		return nil
	}
	e.record.CopyFrom(shared)
	e.record.SetText(string(value))
	return e.records.add(&e.record, line)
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
	return e.records.add(&e.record, line)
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
	nested := newJSONExport(payload, e.records)
	nested.isNested, nested.in.line = true, e.in.line
	_, err = nested.read()
	e.firstDamage = cmp.Or(e.firstDamage, nested.firstDamage)
	return err
}
