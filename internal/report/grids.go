package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

// Grid is a table in words, so that the terminal and the page say the same.
type Grid struct {
	// The title of the first column is also that of the table.
	Columns []Column   `json:"columns"`
	Cells   [][]string `json:"cells"`
	// Footnote says if the counts are not exact.
	Footnote string `json:"footnote,omitempty"`
}

// ServerColumn is the title of the column that has the tags of servers.
const ServerColumn = "server"

// Column is a heading, and how to set what stands below it.
type Column struct {
	Title string `json:"title"`
	// Figure is set for numbers and IDs, which are never shortened.
	Figure bool `json:"figure,omitempty"`
}

// Scope says what the report covers, in two phrases: the time, and the amount.
func (r *Report) Scope() []string {
	in := &r.Input
	amount := fmt.Sprintf("%s, %s, %s", words.Count(in.Lines, "line"), words.Count(in.Blocks, "block"), words.Count(in.Requests, "slow request"))
	if in.Streams > 0 {
		amount += fmt.Sprintf(" (%s not timed below)", words.Count(in.Streams, "long-running stream"))
	}
	if in.First.IsZero() {
		return []string{amount}
	}
	last := in.Last.Format(time.DateTime)
	if isOneDay(in.First, in.Last) {
		last = in.Last.Format(time.TimeOnly)
	}
	when := fmt.Sprintf("%s to %s %s", in.First.Format(time.DateTime), last, r.Zone)
	if assumed := in.assumptions(); assumed != "" {
		when += " (" + assumed + ")"
	}
	return []string{when, amount}
}

// layout says how one table is shown.
type layout struct {
	// labels names the columns that cells fills. The figures come after them.
	labels []string
	cells  func(*table.Row) []string
	// timed is the heading of the count if the rows have durations, and else "".
	timed string
}

var (
	causesLayout       = &layout{[]string{"Time by cause"}, func(row *table.Row) []string { return []string{words.Of(row.Cause)} }, "requests"}
	slowWebhooksLayout = namesLayout("Slow webhooks", "calls")
	clientsLayout      = namesLayout("Clients", "requests")
	leasesLayout       = &layout{[]string{"Slow leases", "kind"}, func(row *table.Row) []string { return []string{row.Name, words.Of(row.Kind)} }, "requests"}
	webhooksLayout     = &layout{labels: []string{"Webhook failures", "outcome", "error"}, cells: func(row *table.Row) []string {
		return []string{row.Name, words.Of(row.Outcome), words.Of(row.ErrorType)}
	}}
	leaseFailuresLayout = &layout{labels: []string{"Lease failures", "error"}, cells: func(row *table.Row) []string {
		return []string{cmp.Or(row.Name, "(not named)"), leaseError(&row.Key)}
	}}
	messagesLayout        = examplesLayout("Other messages")
	storageWarningsLayout = examplesLayout("Warnings of storage")
)

func examplesLayout(title string) *layout {
	return &layout{labels: []string{title + ", one example of each"}, cells: func(row *table.Row) []string { return []string{row.Example} }}
}

func namesLayout(title, counted string) *layout {
	return &layout{[]string{title}, func(row *table.Row) []string { return []string{row.Name} }, counted}
}

func (l *layout) figureTitles() []string {
	if l.timed == "" {
		return []string{"count"}
	}
	return []string{l.timed, "total", "longest"}
}

func (l *layout) figures(t *table.Tally) []string {
	if l.timed == "" {
		return []string{words.Number(t.Count)}
	}
	return []string{words.Number(t.Count), t.Total.String(), t.Longest.String()}
}

// Grids returns the tables that are not empty, with up to that many rows and one for the others.
func (r *Report) Grids(rows int) (grids []Grid) {
	for _, l := range []struct {
		*layout
		rows *table.Table
	}{
		{causesLayout, &r.Causes},
		{slowWebhooksLayout, &r.SlowWebhooks},
		{webhooksLayout, &r.Webhooks},
		{leasesLayout, &r.Leases},
		{leaseFailuresLayout, &r.LeaseFailures},
		{clientsLayout, &r.Clients},
		{messagesLayout, &r.Messages},
		{storageWarningsLayout, &r.StorageWarnings},
	} {
		if len(l.rows.Rows) > 0 {
			grids = append(grids, r.grid(l.layout, l.rows, rows))
		}
	}
	return grids
}

func (r *Report) grid(l *layout, counted *table.Table, limit int) Grid {
	g := Grid{Columns: r.columns(l.labels, l.figureTitles())}
	rows, others := counted.Rows, counted.Others
	if len(rows) == limit+1 && others.Count == 0 {
		limit++ // The row takes no more room than one for the others would.
	}
	for i := range rows {
		if row := &rows[i]; i < limit {
			g.Cells = append(g.Cells, r.cells(l.cells(row), row.Server, l.figures(&row.Tally)))
		} else {
			others.Add(&row.Tally)
		}
	}
	if others.Count > 0 {
		labels := make([]string, len(l.labels))
		labels[0] = "(others)"
		if counted.Others.Count == 0 {
			labels[0] = "(" + words.Count(len(rows)-limit, "other") + ")"
		}
		g.Cells = append(g.Cells, r.cells(labels, "", l.figures(&others)))
	}
	if counted.Approximate {
		g.Footnote = fmt.Sprintf("Over %s different rows: some of a row's count may stand under others.", words.Number(table.MaxRows))
	}
	return g
}

// SlowestGrid returns up to that many of the slowest requests.
func (r *Report) SlowestGrid(rows int) Grid {
	g := Grid{Columns: r.columns([]string{"Slowest requests", "cause"}, []string{"start", "took", "trace ID"})}
	for i := range r.Slowest[:min(rows, len(r.Slowest))] {
		request := &r.Slowest[i]
		start := request.Start.Format(layoutFor(r.Input.First, r.Input.Last))
		g.Cells = append(g.Cells, r.cells([]string{request.Name, words.Of(request.Cause)}, request.Server,
			[]string{start, request.Duration.String(), request.TraceID}))
	}
	return g
}

func (r *Report) columns(labels, figures []string) (columns []Column) {
	for _, title := range labels {
		columns = append(columns, Column{Title: title})
	}
	if len(r.Servers) > 1 {
		columns = append(columns, Column{Title: ServerColumn, Figure: true})
	}
	for _, title := range figures {
		columns = append(columns, Column{Title: title, Figure: true})
	}
	return columns
}

func (r *Report) cells(labels []string, server string, figures []string) []string {
	if len(r.Servers) > 1 {
		labels = append(labels, r.Tag(server))
	}
	return append(labels, figures...)
}

func leaseError(key *table.Key) string {
	if key.Webhook != "" {
		return words.Of(key.ErrorType) + " at webhook " + key.Webhook
	}
	return words.Of(key.ErrorType)
}
