package exports

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// The tables AKSAudit and AKSAuditAdmin have no column for a text: each member
// of the event is a column. A row of their CSV is given on as a JSON object.

func isAKSAuditHeader(columns []string) bool {
	return slices.Contains(columns, "AuditId") && slices.Contains(columns, "Stage")
}

func setAKSAuditText(record *envelope.Record, columns, cells []string, dates dateOrder) {
	row := map[string]string{}
	for i, cell := range cells[:min(len(cells), len(columns))] {
		switch name := strings.TrimSuffix(columns[i], " [UTC]"); name {
		case "RequestObject", "ResponseObject":
		case "RequestReceivedTime", "StageReceivedTime":
			row[name] = dates.standardForm(cell)
		default:
			row[name] = cell
		}
	}
	text, _ := json.Marshal(row) // Strings always marshal.
	record.SetText(string(text))
}
