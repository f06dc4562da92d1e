package exports

import (
	"bufio"
	"io"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxColumns bounds a row, because csv.Reader spends far more on a cell than its one comma.
const maxColumns = 10_000

// rowFilter stands before a csv.Reader, which holds any row whole. It gives one
// row at a time, and leaves out those that are past a limit.
type rowFilter struct {
	in        *bufio.Reader
	delimiter byte
	skip      func(model.SkipReason, int64)
	// line is the number of the next line, and rowLine that of the latest row's first.
	line, rowLine int64

	row, rest []byte
	err       error
}

func newRowFilter(r io.Reader, delimiter byte, line int64, skip func(model.SkipReason, int64)) *rowFilter {
	return &rowFilter{in: bufio.NewReaderSize(r, bufferSize), delimiter: delimiter, line: line, skip: skip}
}

func (f *rowFilter) Read(p []byte) (int, error) {
	for len(f.rest) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		if columns := f.readRow(); columns > maxColumns || len(f.row) > maxRecordSize {
			f.skip(model.RecordTooLarge, f.rowLine)
		} else {
			f.rest = f.row
		}
	}
	n := copy(p, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

// readRow finds the end of a row as csv.Reader does with LazyQuotes.
func (f *rowFilter) readRow() (columns int) {
	f.row, f.rowLine = f.row[:0], f.line
	// mayClose is set after a quote inside a quoted cell: it ends the cell if a delimiter follows.
	isAtCellStart, isQuoted, mayClose := true, false, false
	for columns = 1; ; {
		var c byte
		if c, f.err = f.in.ReadByte(); f.err != nil {
			return columns
		}
		if len(f.row) <= maxRecordSize { // One byte past the limit shows that there was more.
			f.row = append(f.row, c)
		}
		if c == '\n' {
			f.line++
		}
		switch canEnd := !isQuoted || mayClose; {
		case c == '\n' && canEnd:
			return columns
		case c == f.delimiter && canEnd:
			columns++
			isAtCellStart, isQuoted, mayClose = true, false, false
		case isAtCellStart:
			isAtCellStart, isQuoted = false, c == '"'
		case c == '"':
			mayClose = !mayClose
		case c != '\r':
			mayClose = false
		}
	}
}
