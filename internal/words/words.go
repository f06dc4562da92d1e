// Package words puts numbers, durations and lists into English.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Few is how many things a sentence names.
const Few = 3

// Duration rounds to what a reader can use.
func Duration(d time.Duration) string {
	switch {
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

// Number groups thousands.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count returns a number with its noun, such as "2 requests".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Times returns "once", "twice" or "3 times".
func Times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return Count(n, "time")
}

// List joins the first few items, and counts the rest.
func List(items []string, few int) string {
	if len(items) > few {
		return strings.Join(items[:few], ", ") + " and " + Number(len(items)-few) + " more"
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

var spelling = strings.NewReplacer("_api", " API", "_", " ")

// Of makes an identifier fit for a sentence.
func Of[T ~string](identifier T) string {
	if identifier == "_OTHER" || identifier == "" {
		return "other error"
	}
	return spelling.Replace(string(identifier))
}
