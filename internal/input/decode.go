package input

import (
	"cmp"
	"io"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/input/exports"
	"github.com/klogtrace/klogtrace/internal/input/order"
	"github.com/klogtrace/klogtrace/internal/input/text"
	"github.com/klogtrace/klogtrace/internal/model"
)

// textDecoder gives a file to a Decoder, as lines or as the records of an export.
type textDecoder struct {
	decoder *stream.Decoder
	out     *model.Batch
	// decoded is called after each chunk of text. Its error ends the reading.
	decoded func() error
	// size is how much text has been decoded, and pending how much of it since the latest take.
	size    int64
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
	// The list of requests is built in the same memory each time. One that grows step by step would be most of the garbage.
	t.out, t.pending = &model.Batch{Served: out.Served[:0]}, 0
	out.Served = append([]model.Served(nil), out.Served...)
	return out
}

// read decodes one file. hasMore is set for a pipe.
func (t *textDecoder) read(raw io.Reader, hasMore func() bool) error {
	defer func() { t.passWaiting = nil }()
	all, err := text.Of(raw, hasMore)
	if err != nil {
		return err
	}
	head, all, err := text.ReadHead(all, text.ChunkSize, hasMore)
	if err != nil {
		return err
	}
	readExport := exports.ReaderFor(head)
	if readExport == nil {
		return t.readLines(all, 1)
	}
	records := order.NewRecords(t.decodeRecord)
	t.passWaiting = records.DecideNow
	rest, err := readExport(all, recordSink{records, t})
	if stop := records.Finish(); stop != nil || rest == nil {
		return cmp.Or(stop, err)
	}
	return cmp.Or(t.readLines(rest.Text, rest.Line), err)
}

type recordSink struct {
	*order.Records
	*textDecoder
}

func (t *textDecoder) readLines(r io.Reader, firstLine int64) error {
	var stop error
	lines := order.NewLines(t.decodeLines)
	printed := exports.PrintedJSON{Line: firstLine, Use: func(whole []byte, line int64) {
		if stop == nil {
			stop = lines.Add(whole, line)
		}
	}}
	chunks := text.Chunker{Use: func(whole []byte) error {
		if printed.Add(whole); stop == nil && t.pending == 0 {
			return t.decoded() // A log that is being turned round can be interrupted too.
		}
		return stop
	}}
	t.passWaiting = func() error { return cmp.Or(chunks.PassWholeLines(), lines.DecideNow()) }
	err := chunks.ReadAll(r)
	printed.Finish()
	return cmp.Or(stop, lines.Finish(), err)
}

func (t *textDecoder) decodeLines(lines []byte, firstLine int64) error {
	t.decoder.SetLine(firstLine)
	t.decoder.Decode(lines, t.out)
	return t.count(len(lines))
}

func (t *textDecoder) decodeRecord(record *envelope.Record, line int64) error {
	size := len(record.Text())
	switch {
	case size > envelope.MaxLineSize && (format.Syntax{}).FilterFor(record.Text()) == nil:
		t.Skip(model.LineTooLong, line)
	case size == 0 && !record.HasText():
		t.Skip(model.NotKlog, line)
	default:
		t.decoder.SetLine(line)
		t.decoder.DecodeRecord(record, t.out)
	}
	return t.count(size + 1)
}

// count notes that so much more text has been decoded.
func (t *textDecoder) count(size int) error {
	t.size += int64(size)
	if t.pending += size; t.pending < text.ChunkSize/8*7 { // A chunk ends with a line, and so is a little short.
		return nil
	}
	return t.decoded()
}

// Skip counts a record that is not decoded.
func (t *textDecoder) Skip(reason model.SkipReason, line int64) {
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
