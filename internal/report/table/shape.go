package table

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
)

// shapeWords is how much of a message tells it from others. What comes later
// is mostly the particulars of one object.
const shapeWords = 16

// Shape masks what varies between repeats of a message: quoted text, and words
// that hold a digit or a slash.
func Shape(message string) string {
	var unquoted strings.Builder
	for i, part := range strings.Split(message[:min(len(message), logtext.MaxMessage)], `"`) {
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
