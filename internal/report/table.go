package report

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// maxCounted is how many rows a table counts at once. It is above the number
	// of causes of all servers, so that the table of causes is always exact.
	maxCounted = 4096
	// defaultRows is how many of them a report has.
	defaultRows = 100
	// MaxRows is how many a report can be asked for.
	MaxRows = maxCounted
)

// Tally sums up some requests, stalls or records.
type Tally struct {
	Count int       `json:"count"`
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`

	Total   Millis `json:"total_ms,omitempty"`
	Longest Millis `json:"longest_ms,omitempty"`
	// TraceID is that of the longest.
	TraceID string `json:"trace_id,omitempty"`
	// Example is the first message that was read.
	Example string `json:"example,omitempty"`
}

func (t *Tally) add(other *Tally) {
	t.Count += other.Count
	t.Total += min(other.Total, math.MaxInt64-t.Total)
	if other.Longest > t.Longest {
		t.Longest, t.TraceID = other.Longest, other.TraceID
	}
	if t.Example == "" {
		t.Example = keep(other.Example, maxMessage)
	}
	if !other.First.IsZero() && (t.First.IsZero() || other.First.Before(t.First)) {
		t.First = other.First
	}
	if other.Last.After(t.Last) {
		t.Last = other.Last
	}
}

// isNear reports whether the two stretches of time overlap, or lie at most gap apart.
func (t *Tally) isNear(other *Tally, gap time.Duration) bool {
	return t.First.Sub(other.Last) <= gap && other.First.Sub(t.Last) <= gap
}

// compareWeight puts what took more time first, and then what happened more often.
func compareWeight(a, b *Tally) int {
	return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(b.Count, a.Count))
}

// Key is what the members of a row have in common. Each table sets a few of its fields.
type Key struct {
	Server    string `json:"server"`
	Name      string `json:"name,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Cause     string `json:"cause,omitempty"`
	Outcome   string `json:"outcome,omitempty"`
	ErrorType string `json:"error_type,omitempty"`
	Webhook   string `json:"webhook,omitempty"`
}

// texts returns the fields that come from the log.
func (k *Key) texts() [6]*string {
	return [...]*string{&k.Name, &k.Kind, &k.Cause, &k.Outcome, &k.ErrorType, &k.Webhook}
}

// Row is one line of a table.
type Row struct {
	Key
	Tally
}

func compareRows(a, b *Row) int {
	return cmp.Or(compareWeight(&a.Tally, &b.Tally), cmp.Compare(a.Server, b.Server),
		slices.CompareFunc(new(a.texts())[:], new(b.texts())[:], func(x, y *string) int { return cmp.Compare(*x, *y) }))
}

// Table holds the weightiest rows, and the sum of the others.
type Table struct {
	Rows   []Row `json:"rows"`
	Others Tally `json:"others,omitzero"`
	// Approximate is set if there were too many rows to count. A row may then
	// have lost some of its members to Others.
	Approximate bool `json:"approximate,omitempty"`
}

// counter makes a Table in bounded memory.
type counter struct {
	rows   map[Key]*Row
	others Tally
}

func (c *counter) add(key Key, one *Tally) {
	for _, text := range key.texts() {
		*text = clean(*text, maxName)
	}
	row := c.rows[key]
	if row == nil {
		c.makeRoom()
		for _, text := range key.texts() {
			*text = strings.Clone(*text)
		}
		row = &Row{Key: key}
		c.rows[key] = row
	}
	row.add(one)
}

// makeRoom gives up the lighter half of a full table. Refusing new rows instead
// would hide an incident at the end of a long log.
func (c *counter) makeRoom() {
	if c.rows == nil {
		c.rows = map[Key]*Row{}
	}
	if len(c.rows) < maxCounted {
		return
	}
	for _, row := range c.sorted(everyRow)[maxCounted/2:] {
		c.others.add(&row.Tally)
		delete(c.rows, row.Key)
	}
}

func (c *counter) isApproximate() bool { return c.others.Count > 0 }

func everyRow(*Key) bool { return true }

// sorted returns the rows that are wanted, weightiest first.
func (c *counter) sorted(wanted func(*Key) bool) (rows []*Row) {
	for _, row := range c.rows {
		if wanted(&row.Key) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, compareRows)
	return rows
}

func (c *counter) table(rows int) Table {
	table := Table{Rows: []Row{}, Others: c.others, Approximate: c.isApproximate()}
	for i, row := range c.sorted(everyRow) {
		if i < rows {
			table.Rows = append(table.Rows, *row)
		} else {
			table.Others.add(&row.Tally)
		}
	}
	return table
}

// regroup sums rows under the labels that label gives them, weightiest first.
func regroup(rows []*Row, label func(*Key) string) []*Row {
	var groups counter
	for _, row := range rows {
		groups.add(Key{Name: label(&row.Key)}, &row.Tally)
	}
	return groups.sorted(everyRow)
}

// These are the keys that findings regroup by.

func byErrorType(key *Key) string { return words(key.ErrorType) }
func byName(key *Key) string      { return key.Name }
