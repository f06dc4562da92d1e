package terminal

import (
	"strings"

	"golang.org/x/text/width"

	"github.com/klogtrace/klogtrace/internal/report"
)

const (
	gutter    = "  "
	rowIndent = "  "
)

func (p *printer) grid(g *report.Grid) {
	rows := [][]string{nil}
	for _, column := range g.Columns {
		rows[0] = append(rows[0], column.Title)
	}
	for _, cells := range g.Cells {
		rows = append(rows, append([]string{rowIndent + cells[0]}, cells[1:]...))
	}
	widths := fitColumns(g.Columns, rows, p.width)
	for n, row := range rows {
		for i, cell := range row {
			cell = shorten(cell, widths[i])
			padding := strings.Repeat(" ", widths[i]-columns(cell))
			if row[i] = cell + padding; g.Columns[i].Figure {
				row[i] = padding + cell
			}
		}
		if n == 0 {
			p.line(p.paint(bold, row[0]) + gutter + p.paint(faint, strings.Join(row[1:], gutter)))
		} else {
			p.line(strings.Join(row, gutter))
		}
	}
	p.paragraph(rowIndent, rowIndent, faint, g.Footnote)
}

// fitColumns narrows the widest columns of text until a row fits.
func fitColumns(headings []report.Column, rows [][]string, limit int) []int {
	widths := make([]int, len(headings))
	total := len(gutter) * (len(headings) - 1)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], columns(row[i]))
		}
		total += widths[i]
	}
	for ; total > limit; total-- {
		widest := 0
		for i := range widths {
			if !headings[i].Figure && widths[i] > widths[widest] {
				widest = i
			}
		}
		widths[widest] = max(widths[widest]-1, 1)
	}
	return widths
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func columns(text string) (n int) {
	for _, r := range text {
		n += runeColumns(r)
	}
	return n
}

// split cuts text after at most limit columns.
func split(text string, limit int) (head, tail string) {
	for i, r := range text {
		if limit -= runeColumns(r); limit < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func shorten(text string, limit int) string {
	if columns(text) <= limit {
		return text
	}
	head, _ := split(text, limit-1)
	return head + "…"
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-columns(text)))
}

// inTwoColumns sets short texts side by side, from top to bottom, and the long ones below them.
func inTwoColumns(texts []string, limit int) (lines []string) {
	half := limit / 2
	var short, long []string
	for _, text := range texts {
		if columns(text)+len(gutter) <= half {
			short = append(short, text)
		} else {
			long = append(long, fill([]string{text}, "", limit)...)
		}
	}
	rows := (len(short) + 1) / 2
	for i, text := range short {
		if i < rows {
			lines = append(lines, pad(text, half))
		} else {
			lines[i-rows] += text
		}
	}
	return append(lines, long...)
}

// wrap breaks text between words.
func wrap(text string, limit int) []string { return fill(strings.Fields(text), " ", limit) }

// fill puts as many words on a line as fit. It breaks one only if it is longer than a line.
func fill(words []string, separator string, limit int) (lines []string) {
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && columns(lines[last])+len(separator)+columns(word) <= limit {
			lines[last] += separator + word
			continue
		}
		for word != "" {
			var head string
			head, word = split(word, limit)
			lines = append(lines, head)
		}
	}
	return lines
}
