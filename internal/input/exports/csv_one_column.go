package exports

import (
	"bytes"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// noDelimiter is in no log, so a row stays one cell whatever delimiter its writer had in mind.
const noDelimiter = '\x1f'

// sniffOneColumn recognises an export of the text alone. No delimiter shows it, so
// it takes a cell in quotes, in which the log's own quotes are doubled.
func sniffOneColumn(head []byte) (layout csvLayout, isCSV bool) {
	layout = csvLayout{delimiter: noDelimiter, columns: []string{"message"}}
	at := 0
	for line := range bytes.Lines(head) {
		switch {
		case at == 0 && envelope.IsText(columnName(strings.Trim(string(line), "\"\r\n"))):
			layout.skip = len(line)
		case bytes.Contains(bytes.Trim(line, "\"\r\n"), []byte(`"`)):
			reader := layout.reader(bytes.NewReader(head[at:]))
			reader.LazyQuotes = false
			cells, err := reader.Read()
			return layout, err == nil && (indexLogText([]byte(cells[0])) >= 0 || beginsLogText([]byte(cells[0])))
		}
		at += len(line)
	}
	return layout, false
}
