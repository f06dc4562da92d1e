package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

// maxFullRows is how many rows a table has on a page.
const maxFullRows = 1000

// FullGrid is a table with all its rows, of which a page shows those of one server or of all.
type FullGrid struct {
	Columns []Column  `json:"columns"`
	Rows    []GridRow `json:"-"`
	// IsOfMessages is set if the first cell of each row is a message.
	IsOfMessages bool `json:"is_of_messages,omitempty"`
	// Footnote says if the counts are not exact.
	Footnote string `json:"footnote,omitempty"`
}

// GridRow is one row of a FullGrid.
type GridRow struct {
	// ID is among those that RowsOfTrace or RowsOfEvent gives for each thing that it counts.
	ID     string   `json:"id"`
	Cells  []string `json:"cells"`
	Server string   `json:"server"`
	table.Tally
}

var fullLayouts = [tableCount]*layout{
	causesTable: causesLayout, clientsTable: clientsLayout, leasesTable: leasesLayout, slowWebhooksTable: slowWebhooksLayout,
	operationsTable: namesLayout("Background operations", "count"), webhooksTable: webhooksLayout, leaseFailuresTable: leaseFailuresLayout,
	messagesTable: messagesLayout, storageWarningsTable: storageWarningsLayout,
}

// FullGrids returns the tables of the text, and those for which only a page has room.
func (b *Builder) FullGrids() (grids []FullGrid) {
	for id := range tableCount {
		if g := fullGrid(id, &b.tables.counters[id]); len(g.Rows) > 0 {
			grids = append(grids, g)
		}
	}
	return grids
}

func fullGrid(id tableID, c *table.Counter) FullGrid {
	l, rows := fullLayouts[id], c.Sorted(table.Every)
	// A page adds the column of the server itself.
	g := FullGrid{Columns: new(Report).columns(l.labels, l.figureTitles()), IsOfMessages: id == messagesTable || id == storageWarningsTable}
	for _, row := range rows[:min(len(rows), maxFullRows)] {
		shown := GridRow{ID: rowID(id, row.Key), Cells: append(l.cells(row), l.figures(&row.Tally)...), Server: row.Server, Tally: row.Tally}
		if g.IsOfMessages {
			shown.Example = ""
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

func rowID(in tableID, key table.Key) string { return fmt.Sprintf("row-%d-%x", in, key.Hash()>>16) }

// RowsOfTrace returns the IDs of the rows that count a trace.
func (b *Builder) RowsOfTrace(t *model.Trace) (ids []string) {
	rowsOfTrace(b.NameOf(t.Owner()), t, func(in tableID, key table.Key, _ model.Interval) { ids = append(ids, rowID(in, key)) })
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// RowsOfEvent returns the IDs of the rows that count an event.
func (b *Builder) RowsOfEvent(e *model.Event) []string {
	if in, key, hasRow := rowOfEvent(b.NameOf(e.Server), e); hasRow {
		return []string{rowID(in, key)}
	}
	return nil
}
