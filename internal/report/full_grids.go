package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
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

// FullGrids returns the tables of the text, and those for which only a page has room.
func (b *Builder) FullGrids(r *Report) (grids []FullGrid) {
	t := &b.tables
	for _, l := range []struct {
		*layout
		counter *table.Counter
	}{
		{causesLayout, &t.causes},
		{clientsLayout, &t.clients},
		{namesLayout("Slow webhooks", "requests"), &t.slowWebhooks},
		{leasesLayout, &t.leases},
		{namesLayout("Operations other than requests", "count"), &t.operations},
		{webhooksLayout, &t.webhooks},
		{leaseFailuresLayout, &t.leaseFailures},
		{messagesLayout, &t.messages},
		{storageWarningsLayout, &t.storageWarnings},
	} {
		if rows := l.counter.Sorted(table.Every); len(rows) > 0 {
			grids = append(grids, r.fullGrid(l.layout, rows, l.counter))
		}
	}
	return grids
}

func (r *Report) fullGrid(l *layout, rows []*table.Row, c *table.Counter) FullGrid {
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
	case c.IsApproximate():
		g.Footnote = fmt.Sprintf("The log has over %s different rows. These are the weightiest, and their counts may be too low.", words.Number(table.MaxRows))
	case len(rows) > maxFullRows:
		g.Footnote = fmt.Sprintf("These are the weightiest %s of %s rows.", words.Number(maxFullRows), words.Number(len(rows)))
	}
	return g
}
