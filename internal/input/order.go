package input

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/envelope"
	"github.com/klogtrace/klogtrace/internal/format"
	"github.com/klogtrace/klogtrace/internal/format/traceblock"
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
	use func(*envelope.Record) error

	// held is first the sample, and then the records of one time.
	held               [][]byte
	heldSize           int
	previous           time.Time
	previousLine       traceblock.Line
	rises, risesInTies int
	isDecided          bool
	spool              *os.File
	spoolWriter        *bufio.Writer
	spoolSize          int64
	record             envelope.Record
}

func (o *oldestFirst) add(record *envelope.Record) error {
	switch {
	case o.spool != nil:
		return o.enqueue(record)
	case o.isDecided:
		return o.use(record)
	}
	o.observe(record)
	encoded := record.AppendEncoded(nil)
	o.held, o.heldSize = append(o.held, encoded), o.heldSize+len(encoded)
	if len(o.held) < sampleRecords && o.heldSize < sampleBytes {
		return nil
	}
	return o.decide()
}

// observe counts the signs of the order: in the times, and where those are
// equal, in the lines of a block.
func (o *oldestFirst) observe(record *envelope.Record) {
	text := record.Text()
	var class format.Line
	format.Classify(text[max(0, indexLogText(text)):], &class)
	line := class.Block
	if change := o.advance(record); change != 0 {
		o.rises += change
	} else if line.Number == o.previousLine.Number {
		o.risesInTies += cmp.Compare(line.Role, o.previousLine.Role)
	}
	o.previousLine = line
}

// advance compares the record's time with that of the one before.
func (o *oldestFirst) advance(record *envelope.Record) (change int) {
	if written, ok := record.Time().Read(); ok {
		if !o.previous.IsZero() {
			change = written.Instant().Compare(o.previous)
		}
		o.previous = written.Instant()
	}
	return change
}

func (o *oldestFirst) decide() (err error) {
	sample := o.held
	o.isDecided, o.held, o.heldSize = true, nil, 0
	if o.rises < 0 {
		if o.spool, err = os.CreateTemp("", "klogtrace-"); err != nil {
			return err
		}
		o.spoolWriter = bufio.NewWriter(o.spool)
	}
	for _, encoded := range sample {
		o.record.Decode(encoded)
		if err := o.add(&o.record); err != nil {
			return err
		}
	}
	return nil
}

// enqueue spools a record. A sort by time may have left equal times in their
// written order; those are turned round here, and so back again by finish.
func (o *oldestFirst) enqueue(record *envelope.Record) error {
	if o.advance(record) != 0 || o.risesInTies <= 0 || o.heldSize >= sampleBytes {
		if err := o.writeHeld(); err != nil {
			return err
		}
	}
	encoded := record.AppendEncoded(nil)
	o.held, o.heldSize = append(o.held, encoded), o.heldSize+len(encoded)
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

// finish passes on what is still held, and removes the temporary file.
func (o *oldestFirst) finish() (err error) {
	if !o.isDecided {
		err = o.decide()
	}
	if o.spool == nil {
		return err
	}
	defer func() { err = errors.Join(err, o.spool.Close(), os.Remove(o.spool.Name())) }()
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
		o.record.Decode(encoded)
		if err := o.use(&o.record); err != nil {
			return err
		}
	}
	return nil
}
