package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const dayLayout = "Jan 2 15:04:05"

// String rounds to what a reader can use.
func (m Millis) String() string {
	switch d := time.Duration(m); {
	case d < 999500*time.Microsecond:
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.1f min", d.Minutes())
	default:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
}

// number groups thousands.
func number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return count(n, "time")
}

// list joins the first few of total items, and counts the rest.
func list(items []string, few, total int) string {
	items = items[:min(few, len(items))]
	if total > len(items) {
		return strings.Join(items, ", ") + " and " + number(total-len(items)) + " more"
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// fewRows is how many rows a sentence names.
const fewRows = 3

// listRows names the first rows, each with its figure unless it is alone.
func listRows(rows []*Row, figure func(*Row) string) string {
	if len(rows) == 1 {
		return rows[0].Name
	}
	var items []string
	for _, row := range rows[:min(fewRows, len(rows))] {
		items = append(items, fmt.Sprintf("%s (%s)", row.Name, figure(row)))
	}
	return list(items, fewRows, len(rows))
}

// words makes an identifier fit for a sentence.
func words(identifier string) string {
	if identifier == string(model.ErrOther) || identifier == "" {
		return "other error"
	}
	return strings.ReplaceAll(strings.Replace(identifier, "_api", "_API", 1), "_", " ")
}

func isOneDay(first, last time.Time) bool {
	return first.Format(time.DateOnly) == last.Format(time.DateOnly)
}

// layoutFor leaves out the date if the log has only one.
func layoutFor(first, last time.Time) string {
	if isOneDay(first, last) {
		return time.TimeOnly
	}
	return dayLayout
}

// when completes a sentence with the time of t, and begins with a space unless that is unknown.
func (b *Builder) when(t *Tally) string {
	if t.First.IsZero() {
		return ""
	}
	layout := layoutFor(b.all.First, b.all.Last)
	first, last := t.First.Format(layout), t.Last.Format(layout)
	if first == last {
		return fmt.Sprintf(" at %s %s", first, b.options.Zone)
	}
	return fmt.Sprintf(" between %s and %s %s", first, last, b.options.Zone)
}

// quote shortens a message to about two lines.
func quote(message string) string {
	const limit = 160
	return clean(message, limit)
}
