package report

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
)

// The limits on text from the log, in bytes.
const (
	maxName    = 256
	maxMessage = 512
)

// clean makes text one printable line of about limit bytes at most.
func clean(text string, limit int) string { return logtext.Printable(logtext.Shorten(text, limit)) }

// keep is clean for text that outlives its batch. A string of the model points
// into the text of a whole block, and would keep all of that alive.
func keep(text string, limit int) string { return strings.Clone(clean(text, limit)) }

// shapeWords is how much of a message tells it from others. What comes later
// is mostly the particulars of one object.
const shapeWords = 16

// shape masks what varies between repeats of a message: quoted text, and words
// that hold a digit or a slash.
func shape(message string) string {
	var unquoted strings.Builder
	for i, part := range strings.Split(message[:min(len(message), maxMessage)], `"`) {
		if i%2 == 1 {
			part = "*"
		}
		unquoted.WriteString(part)
	}
	words := strings.Fields(unquoted.String())
	words = words[:min(len(words), shapeWords)]
	for i, word := range words {
		if strings.ContainsAny(word, "0123456789/") {
			words[i] = "*"
		}
	}
	return strings.Join(words, " ")
}
