package input

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/tempfile"
)

// The order of an export is judged by its first records.
const (
	sampleRecords = 1000
	sampleBytes   = 4 << 20
)

// oldestFirst passes on the records of an export in the order of their times.
// gcloud and Logs Insights list the newest first; those are turned round
// through a temporary file, and any other export streams through.
type oldestFirst struct {
	// use and skip take the number of the line at which a record begins.
	use  func(record *envelope.Record, line int64) error
	skip func(reason model.SkipReason, line int64)

	// held is first the sample, and then the records of one time.
	held               [][]byte
	heldSize           int
	previous           time.Time
	hasTimes           bool
	class              format.Line
	previousLine       traceblock.Line
	rises, risesInTies int
	isDecided          bool
	spool              *os.File
	spoolWriter        *bufio.Writer
	spoolSize          int64
	record             envelope.Record
}

func (o *oldestFirst) add(record *envelope.Record, line int64) error {
	switch {
	case o.spool != nil:
		return o.enqueue(record, line)
	case o.isDecided:
		return o.use(record, line)
	}
	o.observe(record)
	o.hold(record, line)
	if len(o.held) < sampleRecords && o.heldSize < sampleBytes {
		return nil
	}
	return o.decide()
}

// observe counts the signs of the order: in the times, and where those are
// equal, in the lines of a block.
func (o *oldestFirst) observe(record *envelope.Record) {
	line := o.classify(record).Block
	if change := o.advance(record); change != 0 {
		o.rises += change
	} else if line.Number == o.previousLine.Number {
		o.risesInTies += cmp.Compare(line.Role, o.previousLine.Role)
	}
	o.previousLine = line
}

func (o *oldestFirst) classify(record *envelope.Record) *format.Line {
	text := record.Text()
	format.Classify(text[max(0, indexLogText(text)):], &o.class)
	return &o.class
}

// advance compares the record's time with that of the one before.
func (o *oldestFirst) advance(record *envelope.Record) (change int) {
	at := o.timeOf(record)
	if at.IsZero() {
		return 0
	}
	if !o.previous.IsZero() {
		change = at.Compare(o.previous)
	}
	o.previous = at
	return change
}

// timeOf falls back on the klog header, for an export whose times a spreadsheet has spoiled.
func (o *oldestFirst) timeOf(record *envelope.Record) time.Time {
	if written, ok := record.Time().Read(); ok {
		o.hasTimes = true
		return written.Instant()
	}
	if o.hasTimes || o.classify(record).Kind != format.KlogText {
		return time.Time{}
	}
	const leapYear = 2000
	return o.class.Header.Stamp.In(leapYear)
}

func (o *oldestFirst) hold(record *envelope.Record, line int64) {
	encoded := record.AppendEncoded(binary.AppendVarint(nil, line))
	o.held, o.heldSize = append(o.held, encoded), o.heldSize+len(encoded)
}

func (o *oldestFirst) restore(encoded []byte) (record *envelope.Record, line int64) {
	line, n := binary.Varint(encoded)
	o.record.Decode(encoded[n:])
	return &o.record, line
}

// decideEarly is for a live pipe, which may take hours to fill the sample.
func (o *oldestFirst) decideEarly() error {
	if o.isDecided || len(o.held) == 0 {
		return nil
	}
	return o.decide()
}

func (o *oldestFirst) decide() (err error) {
	sample := o.held
	o.isDecided, o.held, o.heldSize = true, nil, 0
	if cmp.Or(o.rises, o.risesInTies) < 0 {
		if o.spool, err = tempfile.Create(os.TempDir()); err != nil {
			return err
		}
		o.spoolWriter = bufio.NewWriter(o.spool)
	}
	for _, encoded := range sample {
		if err := o.add(o.restore(encoded)); err != nil {
			return err
		}
	}
	return nil
}

// enqueue spools a record. A sort by time may have left equal times in their
// written order; those are turned round here, and so back again by finish.
func (o *oldestFirst) enqueue(record *envelope.Record, line int64) error {
	if o.advance(record) != 0 || o.risesInTies <= 0 || o.heldSize >= sampleBytes {
		if err := o.writeHeld(); err != nil {
			return err
		}
	}
	o.hold(record, line)
	return nil
}

const sizeLen = 8

// writeHeld puts each size after its record, where a reader going backwards finds it.
func (o *oldestFirst) writeHeld() error {
	for _, encoded := range slices.Backward(o.held) {
		n, err := o.spoolWriter.Write(binary.BigEndian.AppendUint64(encoded, uint64(len(encoded))))
		if o.spoolSize += int64(n); err != nil {
			return err
		}
	}
	o.held, o.heldSize = o.held[:0], 0
	return nil
}

// finish passes on what is still held.
func (o *oldestFirst) finish() (err error) {
	if !o.isDecided {
		err = o.decide()
	}
	if o.spool == nil {
		return err
	}
	defer func() { err = errors.Join(err, o.spool.Close()) }()
	if err = errors.Join(err, o.writeHeld(), o.spoolWriter.Flush()); err != nil {
		return err
	}
	var size [sizeLen]byte
	for end := o.spoolSize; end > 0; {
		if _, err := o.spool.ReadAt(size[:], end-sizeLen); err != nil {
			return err
		}
		encoded := make([]byte, binary.BigEndian.Uint64(size[:]))
		end -= sizeLen + int64(len(encoded))
		if _, err := o.spool.ReadAt(encoded, end); err != nil {
			return err
		}
		if err := o.use(o.restore(encoded)); err != nil {
			return err
		}
	}
	return nil
}
