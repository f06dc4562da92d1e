// Package logtext makes text from a log fit to show. Clients choose much of a
// log, so it can be of any length and hold any character.
package logtext

import (
	"strings"
	"unicode"
)

// Shorten cuts text after at most limit bytes, between characters, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Printable makes text one line, in which nothing can act on a terminal or reorder the line.
func Printable(text string) string {
	if isPlainASCII(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// The limits on text from the log in a report, in bytes.
const (
	MaxName    = 256
	MaxMessage = 512
)

// Line makes text one printable line of about limit bytes at most.
func Line(text string, limit int) string { return Printable(Shorten(text, limit)) }

// Keep is Line for text that outlives its batch. A string of the model points
// into the text of a whole block, and would keep all of that alive.
func Keep(text string, limit int) string { return strings.Clone(Line(text, limit)) }
