package input

import (
	"bytes"
	"cmp"
	"io"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
)

// maxRecordSize bounds a row of CSV or a value of JSON, which is held whole to be parsed.
const maxRecordSize = 8 << 20

// textDecoder gives a file to a Decoder, as lines or as the records of an export.
type textDecoder struct {
	decoder *stream.Decoder
	out     *model.Batch
	// decoded is called after each chunk of text. Its error ends the reading.
	decoded func() error
	pending int
	path    string
	// passWaiting passes on the text that has been read but waits for more. It may be nil.
	passWaiting func() error
}

func newTextDecoder(options stream.Options, origin envelope.Origin, decoded func() error) *textDecoder {
	return &textDecoder{decoder: stream.NewDecoder(options, origin), out: &model.Batch{}, decoded: decoded}
}

func (t *textDecoder) setPath(path string) {
	t.path = path
	t.decoder.SetPath(path)
}

// take returns what has been decoded since it was last called.
func (t *textDecoder) take() *model.Batch {
	out := t.out
	t.out, t.pending = batchLike(out), 0
	return out
}

// read decodes one file. hasMore is set for a pipe.
func (t *textDecoder) read(raw io.Reader, hasMore func() bool) error {
	defer func() { t.passWaiting = nil }()
	text, err := asText(raw, hasMore)
	if err != nil {
		return err
	}
	head, text, err := readHead(text, chunkSize, hasMore)
	if err != nil {
		return err
	}
	layout, isCSV := sniffCSV(head)
	if !isCSV {
		layout, isCSV = sniffOneColumn(head)
	}
	// A cell of CSV may hold indented JSON.
	if beginsAsJSON := bytes.IndexAny(bytes.TrimSpace(head), "{[") == 0; (beginsAsJSON || !isCSV) && isJSONExport(head) {
		return t.readJSON(text)
	}
	if isCSV {
		records := t.newRecords()
		err = layout.read(text, head, records)
		return cmp.Or(records.finish(), err)
	}
	return t.readLines(text, 1)
}

func (t *textDecoder) readLines(text io.Reader, firstLine int64) error {
	printed := printedJSON{use: t.decodeLines, line: firstLine}
	lines := chunker{use: func(lines []byte) error {
		printed.add(lines)
		return t.decoded()
	}}
	t.passWaiting = lines.passWholeLines
	err := lines.readAll(text)
	printed.finish()
	return err
}

func (t *textDecoder) decodeLines(lines []byte, firstLine int64) {
	if len(lines) > 0 {
		t.decoder.SetLine(firstLine)
		t.decoder.Decode(lines, t.out)
	}
}

// readJSON goes on line by line if a log follows the JSON, as in a cluster-info dump.
func (t *textDecoder) readJSON(text io.Reader) error {
	records := t.newRecords()
	export := newJSONExport(text, records)
	isLogNext, err := export.read()
	if err = cmp.Or(records.finish(), err); err == nil && isLogNext {
		err = t.readLines(export.in.Reader, export.in.line)
	}
	return cmp.Or(err, export.firstDamage)
}

func (t *textDecoder) newRecords() *oldestFirst {
	records := &oldestFirst{use: t.decodeRecord, skip: t.skip}
	t.passWaiting = records.decideEarly
	return records
}

func (t *textDecoder) decodeRecord(record *envelope.Record, line int64) error {
	size := len(record.Text())
	switch {
	case size > envelope.MaxLineSize && (format.Syntax{}).FilterFor(record.Text()) == nil:
		t.skip(model.LineTooLong, line)
	case size == 0 && !record.HasText():
		t.skip(model.NotKlog, line)
	default:
		t.decoder.SetLine(line)
		t.decoder.DecodeRecord(record, t.out)
	}
	if t.pending += size + 1; t.pending < chunkSize {
		return nil
	}
	return t.decoded()
}

func (t *textDecoder) skip(reason model.SkipReason, line int64) {
	t.out.Stats.Lines++
	t.out.Stats.Skip(reason, 1, model.Place{Path: t.path, Line: line})
}

// decodeWaiting decodes the whole lines or records that a slow pipe has given.
func (t *textDecoder) decodeWaiting() error {
	if t.passWaiting == nil {
		return nil
	}
	return t.passWaiting()
}
