package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/report"
)

// This file keeps text from a log from becoming markup. Backslashes would not do: ticket
// systems find addresses, mentions and references to tickets after they have removed them.
// None looks inside code, so a word that could mean anything is written as code.

var (
	plainWord = regexp.MustCompile(`^[\pL\pN.,;:()'"%/=+?…-]*$`)
	// activeWord is an address, an emoji, or a reference as in GH-12 or JIRA-12.
	activeWord = regexp.MustCompile(`//|(?i:www\.)|:[\pL\d+-]*[\pL+-][\pL\d+-]*:|(^|\W):\d+:|[A-Z]-\d`)
	// blockStart would begin a list or a rule, or be a quick action of GitLab.
	blockStart = regexp.MustCompile(`^([-+=/:]|\d+[.)]$)`)
)

// text returns one line of printable text as Markdown that shows just that.
func text(line string) string {
	all := strings.Fields(line)
	for i, word := range all {
		if !plainWord.MatchString(word) || activeWord.MatchString(word) || (i == 0 && blockStart.MatchString(word)) {
			inner := cmp.Or(strings.TrimRight(word, ".,;"), word)
			all[i] = code(inner) + word[len(inner):]
		}
	}
	return strings.Join(all, " ")
}

// code returns a code span, between more backticks than it holds in a row.
func code(line string) string {
	if line == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	if fence != "`" {
		line = " " + line + " "
	}
	return fence + line + fence
}

func bullets(sentences []string) string {
	items := make([]string, len(sentences))
	for i, sentence := range sentences {
		items[i] = "- " + text(sentence)
	}
	return strings.Join(items, "\n")
}

func titled(titles ...string) (columns []report.Column) {
	for _, title := range titles {
		columns = append(columns, report.Column{Title: title})
	}
	return columns
}

func tableOfGrid(g report.Grid) string { return tableOf(g.Columns, g.Cells) }

// tableOf takes cells of plain text, and returns "" if there are none.
func tableOf(columns []report.Column, rows [][]string) string {
	for _, row := range rows {
		for i := range row {
			row[i] = text(row[i])
		}
	}
	return rawTable(columns, rows)
}

// cellEscapes keeps a bar from ending its cell, also in code. Parsers disagree on a backslash before one, so a space parts the two.
var cellEscapes = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)

// rawTable takes cells of Markdown.
func rawTable(columns []report.Column, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var titles, rules, lines []string
	for _, column := range columns {
		rule := "---"
		if column.Figure {
			rule = "--:"
		}
		titles, rules = append(titles, text(column.Title)), append(rules, rule)
	}
	for _, row := range slices.Concat([][]string{titles, rules}, rows) {
		line := "|"
		for _, cell := range row {
			line += " " + cellEscapes.Replace(cell) + " |"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
