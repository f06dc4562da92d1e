package exports

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// csvLayout says how to read a CSV export.
type csvLayout struct {
	// skip is the number of bytes before the first record: title rows and the header.
	skip      int
	delimiter rune
	columns   []string
}

// sniffCSV recognises a header that has a column for the text, and else rows
// that have one. Prose can pass for a header, so the first line of log must fit it.
func sniffCSV(head []byte) (layout csvLayout, isCSV bool) {
	const maxTitleRows = 10
	row, at := 0, 0
	for line := range bytes.Lines(head) {
		row, at = row+1, at+len(line)
		switch textAt := indexLogText(line); {
		case textAt < 0:
			// A cell that holds JSON has its quotes doubled.
			if at := bytes.Index(line, []byte(`"{""`)); !isCSV && at > 0 && line[0] != '{' {
				if guessed, ok := asRow(line, at+1); ok && slices.Contains(guessed.columns, "message") {
					return guessed, true
				}
			}
			if !isCSV && row <= maxTitleRows && !bytes.HasPrefix(line, []byte(`{"`)) {
				layout, isCSV = asHeader(line, at)
			}
		case isCSV && (layout.fits(line) || isAKSAuditHeader(layout.columns)):
			return layout, true
		case textAt == 0 || bytes.HasPrefix(line, []byte(`{"`)):
			return layout, false
		default:
			if guessed, ok := asRow(line, textAt); ok {
				return guessed, true
			}
			isCSV = false
		}
	}
	return layout, isCSV
}

const delimiters = ",;\t"

func asHeader(line []byte, end int) (layout csvLayout, ok bool) {
	for _, layout.delimiter = range delimiters {
		cells := layout.cells(line)
		for i, cell := range cells {
			cells[i] = columnName(cell)
		}
		if len(cells) > 1 && (slices.ContainsFunc(cells, envelope.IsText) || isAKSAuditHeader(cells)) {
			layout.skip, layout.columns = end, cells
			return layout, true
		}
	}
	return layout, false
}

// fits reports whether a line has its log text in the column for it. A cell
// with new lines hides the cells after it, but then it is in quotes.
func (l *csvLayout) fits(line []byte) bool {
	cells := l.cells(line)
	at := slices.IndexFunc(cells, func(cell string) bool { return indexLogText([]byte(cell)) >= 0 })
	return at >= 0 && at < len(l.columns) && envelope.IsText(l.columns[at]) &&
		(at > 0 || line[0] == '"' || len(cells) == len(l.columns))
}

// asRow recognises a row without a header. Any prefix may end in a comma: it
// takes a quote after that, or CloudWatch's time before it.
func asRow(line []byte, textAt int) (layout csvLayout, ok bool) {
	for _, layout.delimiter = range delimiters {
		if !bytes.ContainsRune(line[:textAt], layout.delimiter) {
			continue
		}
		cells := layout.cells(line)
		if len(cells) < 2 {
			continue
		}
		_, isEpoch := scan.Epoch(cells[0])
		if bytes.HasSuffix(line[:textAt], []byte(string(layout.delimiter)+`"`)) || (isEpoch && layout.delimiter != '\t') {
			layout.columns = guessColumns(cells)
			return layout, true
		}
	}
	return layout, false
}

func (l *csvLayout) cells(line []byte) []string {
	cells, _ := l.reader(bytes.NewReader(line)).Read() // What is no row has no cells.
	return cells
}

// guessColumns names the columns of a row by what is in them.
func guessColumns(cells []string) []string {
	columns := make([]string, len(cells))
	for i, cell := range cells {
		_, isEpoch := scan.Epoch(cell)
		_, dateLen := scan.ReadDateTime(cell)
		switch {
		case beginsLogText([]byte(cell)), indexLogText([]byte(cell)) == 0:
			columns[i] = "message"
		case (isEpoch || dateLen > 0 || localDate.MatchString(cell)) && !slices.Contains(columns, "timestamp"):
			columns[i] = "timestamp"
		case strings.HasPrefix(cell, "kube-apiserver-"):
			columns[i] = "pod"
		}
	}
	return columns
}

// columnName allows for a header that a spreadsheet or a person has respelled.
func columnName(cell string) string {
	cell = strings.TrimSpace(cell)
	// Cloud Logging's export names nested values by their path.
	for _, group := range []string{"jsonPayload.", "resource.labels.", "properties."} {
		if len(cell) > len(group) && strings.EqualFold(cell[:len(group)], group) {
			cell = cell[len(group):]
		}
	}
	return envelope.NameLike(cell)
}

func (l *csvLayout) reader(r io.Reader) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = l.delimiter, -1, true
	return reader
}

// read is given the head again, whose rows show how the dates are written.
func (l *csvLayout) read(r io.Reader, head []byte, records Sink) error {
	if _, err := io.CopyN(io.Discard, r, int64(l.skip)); err != nil {
		return err
	}
	rows := newRowFilter(r, byte(l.delimiter), int64(1+bytes.Count(head[:l.skip], []byte("\n"))), records.Skip)
	reader := l.reader(rows)
	reader.ReuseRecord = true
	dates := l.dateOrder(head[l.skip:])
	isAKSAudit := isAKSAuditHeader(l.columns)
	var record envelope.Record
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		record.Reset()
		for i, cell := range cells[:min(len(cells), len(l.columns))] {
			name := l.columns[i]
			if !envelope.IsText(name) {
				cell = strings.TrimSpace(cell)
			}
			if envelope.IsTime(name) {
				cell = dates.standardForm(cell)
			}
			if cell != "" {
				record.Set("", name, cell)
			}
		}
		if isAKSAudit {
			setAKSAuditText(&record, l.columns, cells, dates)
		}
		if err := records.Add(&record, rows.rowLine); err != nil {
			return err
		}
	}
}
