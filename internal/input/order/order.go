// Package order turns a log round that is newest first, as log viewers and
// "journalctl -r" list it. Any other log streams through.
package order

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/input/scratch"
)

const (
	// The order is judged by the first entries.
	sampleEntries = 5000
	// pageSize bounds that sample, and what is held in memory while a log is turned round.
	pageSize = 4 << 20
	// minLiveFalls is how often a live pipe's time must go back. To turn it round means to wait for its end.
	minLiveFalls = 8
)

// entry is a line or an encoded record, and the number of the line at which it begins.
type entry struct {
	data []byte
	line int64
	// isTie is set if it has the time of the entry before it, or none.
	isTie bool
}

// turner holds entries until their order is known, and those that are newest first until the end.
type turner struct {
	use   func(data []byte, line int64) error
	judge *judge
	// minFalls is how often the time must go back, for a log to count as newest first.
	minFalls int

	isInOrder, isNewestFirst bool
	// held is the latest page, and stored has those before it.
	held     []entry
	heldSize int
	stored   []*io.SectionReader
	space    scratch.Space
}

// hold takes an entry that the judge has just seen.
func (t *turner) hold(data []byte, line int64) error {
	const overhead = 48
	t.held, t.heldSize = append(t.held, entry{data, line, t.judge.takeTie()}), t.heldSize+len(data)+overhead
	switch {
	case t.isNewestFirst && t.heldSize >= pageSize:
		return t.storeHeld()
	case !t.isNewestFirst && (t.judge.isSure() || len(t.held) >= sampleEntries || t.heldSize >= pageSize):
		return t.decide(t.minFalls)
	}
	return nil
}

func (t *turner) decide(minFalls int) error {
	if t.isInOrder || t.isNewestFirst {
		return nil
	}
	if t.isNewestFirst = t.judge.isNewestFirst(minFalls); t.isNewestFirst {
		return nil
	}
	sample := t.held
	t.isInOrder, t.held = true, nil
	return t.useAll(slices.All(sample))
}

// DecideNow is for a live pipe, which may take hours to fill the sample.
func (t *turner) DecideNow() error {
	if len(t.held) == 0 {
		return nil
	}
	return t.decide(minLiveFalls)
}

func (t *turner) useAll(entries func(func(int, entry) bool)) error {
	for _, e := range entries {
		if err := t.use(e.data, e.line); err != nil {
			return err
		}
	}
	return nil
}

func (t *turner) storeHeld() error {
	page := make([]byte, 0, t.heldSize)
	for _, e := range t.held {
		line := e.line
		if e.isTie {
			line = -line
		}
		page = append(binary.AppendVarint(binary.AppendVarint(page, line), int64(len(e.data))), e.data...)
	}
	stored, err := t.space.Store(bytes.NewReader(page))
	t.stored, t.held, t.heldSize = append(t.stored, stored), nil, 0
	return err
}

func load(stored *io.SectionReader) (entries []entry, err error) {
	page := make([]byte, stored.Size())
	if _, err := io.ReadFull(stored, page); err != nil {
		return nil, err
	}
	for len(page) > 0 {
		line, n := binary.Varint(page)
		size, m := binary.Varint(page[n:])
		page = page[n+m:]
		entries, page = append(entries, entry{page[:size], max(line, -line), line < 0}), page[size:]
	}
	return entries, nil
}

// Finish passes on what is still held.
func (t *turner) Finish() error {
	defer t.space.Close()
	if err := t.decide(t.minFalls); err != nil || t.isInOrder {
		return err
	}
	// A sort by time leaves the lines of one time in their written order. They are gathered in ties, last first.
	var ties []entry
	keepsTies, tiesSize := t.judge.risesInTies > 0, 0
	for page, i := t.held, len(t.stored)-1; ; i-- {
		for _, e := range slices.Backward(page) {
			if ties, tiesSize = append(ties, e), tiesSize+len(e.data)+1; keepsTies && e.isTie && tiesSize < pageSize {
				continue
			}
			if err := t.useAll(slices.Backward(ties)); err != nil {
				return err
			}
			ties, tiesSize = ties[:0], 0
		}
		if i < 0 {
			return t.useAll(slices.Backward(ties))
		}
		var err error
		if page, err = load(t.stored[i]); err != nil {
			return err
		}
	}
}

// Records passes on the records of an export, oldest first.
type Records struct {
	turner
	use func(*envelope.Record, int64) error
}

// NewRecords returns Records that give use each record, and the number of its first line.
func NewRecords(use func(record *envelope.Record, line int64) error) *Records {
	var record envelope.Record
	return &Records{use: use, turner: turner{judge: newJudge(), minFalls: 1, use: func(encoded []byte, line int64) error {
		record.Decode(encoded)
		return use(&record, line)
	}}}
}

// Add takes the next record.
func (r *Records) Add(record *envelope.Record, line int64) error {
	if r.isInOrder {
		return r.use(record, line)
	}
	r.judge.reader.ReadRecord(record, r.judge)
	return r.hold(record.AppendEncoded(nil), line)
}

// Lines passes on the lines of a log, oldest first.
type Lines struct{ turner }

// NewLines returns Lines that give use whole lines, and the number of the first.
func NewLines(use func(lines []byte, line int64) error) *Lines {
	// People paste a few lines in any order, and threads write them slightly out of it.
	const minFalls = 3
	return &Lines{turner{judge: newJudge(), minFalls: minFalls, use: use}}
}

// Add takes the next whole lines.
func (l *Lines) Add(lines []byte, line int64) error {
	for ; len(lines) > 0 && !l.isInOrder; line++ {
		var first []byte
		first, lines, _ = bytes.Cut(lines, []byte("\n"))
		l.judge.reader.ReadLine(first, l.judge)
		if err := l.hold(slices.Concat(first, []byte("\n")), line); err != nil {
			return err
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return l.use(lines, line)
}
