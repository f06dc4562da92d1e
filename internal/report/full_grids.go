package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxFullRows is how many rows a table has on a page.
const maxFullRows = 1000

// FullGrid is a table with all its rows, of which a page shows those of one server or of all.
type FullGrid struct {
	Columns []Column  `json:"columns"`
	Rows    []GridRow `json:"-"`
	// Footnote says if the counts are not exact.
	Footnote string `json:"footnote,omitempty"`
}

// GridRow is one row of a FullGrid.
type GridRow struct {
	Cells  []string `json:"cells"`
	Server string   `json:"server"`
	// Search is the text that finds the row's requests and records, and Cause their cause.
	Search string `json:"search,omitempty"`
	Cause  string `json:"cause,omitempty"`
	// Example is the text of the row's first error.
	Example string `json:"example,omitempty"`
}

// fullGrids returns the tables of the text, and those for which only a page has room.
func (b *Builder) fullGrids(r *Report) (grids []FullGrid) {
	isWebhook := func(key *Key) bool { return key.Cause == string(model.CauseWebhook) }
	for _, l := range []struct {
		*layout
		counter *counter
		wanted  func(*Key) bool
	}{
		{causesLayout, &b.causes, everyRow},
		{clientsLayout, &b.clients, everyRow},
		{namesLayout("Slow webhooks", "requests"), &b.culprits, isWebhook},
		{leasesLayout, &b.leases, everyRow},
		{namesLayout("Operations other than requests", "count"), &b.operations, everyRow},
		{webhooksLayout, &b.webhooks, everyRow},
		{leaseFailuresLayout, &b.leaseFailures, everyRow},
		{messagesLayout, &b.messages, everyRow},
		{storageWarningsLayout, &b.storageWarnings, everyRow},
	} {
		if rows := l.counter.sorted(l.wanted); len(rows) > 0 {
			grids = append(grids, r.fullGrid(l.layout, rows, l.counter))
		}
	}
	return grids
}

func (r *Report) fullGrid(l *layout, rows []*Row, c *counter) FullGrid {
	g := FullGrid{Columns: r.columns(l.labels, l.figureTitles())}
	for _, row := range rows[:min(len(rows), maxFullRows)] {
		shown := GridRow{Cells: r.cells(l.cells(row), row.Server, l.figures(&row.Tally)), Server: row.Server}
		if !slices.Contains(shown.Cells, row.Example) {
			shown.Search, shown.Example = row.Name, row.Example
		}
		if row.Name == "" {
			shown.Cause = row.Cause
		}
		g.Rows = append(g.Rows, shown)
	}
	switch {
	case c.isApproximate():
		g.Footnote = fmt.Sprintf("The log has over %s different rows. These are the weightiest, and their counts may be too low.", number(maxCounted))
	case len(rows) > maxFullRows:
		g.Footnote = fmt.Sprintf("These are the weightiest %s of %s rows.", number(maxFullRows), number(len(rows)))
	}
	return g
}
