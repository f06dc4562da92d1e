// Package table counts requests and records by key, in bounded memory.
package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/words"
)

// MaxRows is how many rows a table counts at once. It is above the number of
// causes of all servers, so that the table of causes is always exact.
const MaxRows = 4096

// Millis is a duration that JSON shows in milliseconds.
type Millis time.Duration

// MarshalJSON keeps microseconds.
func (m Millis) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(m).Microseconds())/1000, 'f', -1, 64), nil
}

func (m Millis) String() string { return words.Duration(time.Duration(m)) }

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

// Add adds another tally.
func (t *Tally) Add(other *Tally) {
	t.Count += other.Count
	t.Total += min(other.Total, math.MaxInt64-t.Total)
	if other.Longest > t.Longest {
		t.Longest, t.TraceID = other.Longest, other.TraceID
	}
	if t.Example == "" {
		t.Example = logtext.Keep(other.Example, logtext.MaxMessage)
	}
	if !other.First.IsZero() && (t.First.IsZero() || other.First.Before(t.First)) {
		t.First = other.First
	}
	if other.Last.After(t.Last) {
		t.Last = other.Last
	}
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

// Hash is equal for the keys of one row.
func (k *Key) Hash() uint64 {
	joined := k.Server
	for _, text := range k.texts() {
		joined += "\n" + logtext.Line(*text, logtext.MaxName)
	}
	return xxhash.Sum64String(joined)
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

// Counter makes a Table in bounded memory.
type Counter struct {
	rows   map[Key]*Row
	others Tally
}

// Add counts a tally in the row of a key.
func (c *Counter) Add(key Key, one *Tally) {
	for _, text := range key.texts() {
		*text = logtext.Line(*text, logtext.MaxName)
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
	row.Add(one)
}

// makeRoom gives up the lighter half of a full table. Refusing new rows instead
// would hide an incident at the end of a long log.
func (c *Counter) makeRoom() {
	if c.rows == nil {
		c.rows = map[Key]*Row{}
	}
	if len(c.rows) < MaxRows {
		return
	}
	for _, row := range c.Sorted(Every)[MaxRows/2:] {
		c.others.Add(&row.Tally)
		delete(c.rows, row.Key)
	}
}

// IsApproximate reports whether there were too many rows to count.
func (c *Counter) IsApproximate() bool { return c.others.Count > 0 }

// Every wants all rows.
func Every(*Key) bool { return true }

// Sorted returns the rows that are wanted, weightiest first.
func (c *Counter) Sorted(wanted func(*Key) bool) (rows []*Row) {
	for _, row := range c.rows {
		if wanted(&row.Key) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, compareRows)
	return rows
}

// Table returns that many rows, and the sum of the others.
func (c *Counter) Table(rows int) Table {
	table := Table{Rows: []Row{}, Others: c.others, Approximate: c.IsApproximate()}
	for i, row := range c.Sorted(Every) {
		if i < rows {
			table.Rows = append(table.Rows, *row)
		} else {
			table.Others.Add(&row.Tally)
		}
	}
	return table
}
