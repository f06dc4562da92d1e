package census

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// MaxNames is how many names a table counts at once. It has room for the 5,000 nodes of the largest cluster.
	MaxNames = 8192
	// leastWeight is what a request weighs beside its time, so that a flood of fast ones is not given up.
	leastWeight = 10 * time.Millisecond
)

// Row sums up the requests with one name.
type Row struct {
	Name string `json:"name"`
	Figures
}

// Table holds the rows that took most time, and the sum of the others.
type Table struct {
	Rows   []Row   `json:"rows"`
	Others Figures `json:"others,omitzero"`
	// Approximate is set if there were too many names to count. A row may then have lost its first requests to Others.
	Approximate bool `json:"approximate,omitempty"`

	from *counter
}

// Top returns the table with at most that many rows.
func (t *Table) Top(rows int) Table { return t.from.table(rows) }

// counter finds the heaviest names as the Space-Saving algorithm does, but makes room for many at a time.
type counter struct {
	by     By
	rows   map[string]*row
	latest *row
	others tally
	// forgotten is the most that a name which is not in rows may weigh.
	forgotten time.Duration
}

type row struct {
	name string
	tally
	// credit is what it may have weighed before it got this row. Without it, names
	// that came once and long ago would keep out one that keeps coming.
	credit time.Duration
}

func (r *row) weight() time.Duration {
	return min(r.credit, model.Never/2) + r.total + time.Duration(r.count)*leastWeight
}

func newCounter(by By) *counter { return &counter{by: by, rows: map[string]*row{}, others: newTally()} }

func (c *counter) add(name string, one measurement) {
	if c.latest == nil || c.latest.name != name {
		if c.latest = c.rows[name]; c.latest == nil {
			c.makeRoom()
			c.latest = &row{name: name, tally: newTally(), credit: c.forgotten}
			c.rows[name] = c.latest
		}
	}
	c.latest.add(one)
}

// makeRoom gives up the lighter half of a full table.
func (c *counter) makeRoom() {
	if len(c.rows) < MaxNames {
		return
	}
	lighter := c.sorted((*row).weight)[MaxNames/2:]
	c.forgotten = lighter[0].weight()
	for _, r := range lighter {
		c.others.merge(&r.tally)
		delete(c.rows, r.name)
	}
}

func (c *counter) sorted(weightOf func(*row) time.Duration) []*row {
	return slices.SortedFunc(maps.Values(c.rows), func(a, b *row) int {
		if order := cmp.Compare(weightOf(b), weightOf(a)); order != 0 {
			return order
		}
		return cmp.Compare(a.name, b.name)
	})
}

func (c *counter) table(rows int) Table {
	t, others := Table{Rows: []Row{}, Approximate: c.others.count > 0, from: c}, newTally()
	others.merge(&c.others)
	for i, r := range c.sorted(func(r *row) time.Duration { return r.total }) {
		if i < rows {
			t.Rows = append(t.Rows, Row{Label(r.name), r.figures()})
		} else {
			others.merge(&r.tally)
		}
	}
	t.Others = others.figures()
	return t
}

// Label returns what a table calls a name.
func Label(name string) string { return cmp.Or(logtext.Line(name, logtext.MaxName), None) }
