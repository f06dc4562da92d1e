// Package markdown writes a report for a ticket or a post-mortem, in GitHub's Markdown.
package markdown

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	defaultRows = 5
	// maxFindings is how many findings get their evidence, and maxLines how many lines of the log each cites, unless all are asked for.
	maxFindings = 10
	maxLines    = 5
)

// Options say how much of a report is written.
type Options struct {
	// Rows is how many rows a table has, or 0 for the default.
	Rows int
	// All asks for the evidence of every finding, and for every table.
	All bool
}

// Write writes the verdict, the impact, the chronology, what to do, the evidence and the tables.
func Write(w io.Writer, r *report.Report, options Options) error {
	d := &document{report: r, options: options}
	d.block("# Control plane report")
	d.block(text(r.Verdict))
	d.block(text(strings.Join(r.Scope(), "; ") + "."))
	if r.Filter != "" {
		d.block("Only what matches " + code(r.Filter) + ".")
	}
	d.impact()
	d.chronology()
	d.advice()
	d.evidence()
	d.gaps()
	d.tables()
	d.logs()
	_, err := io.WriteString(w, strings.Join(d.blocks, "\n\n")+"\n")
	return err
}

type document struct {
	report  *report.Report
	options Options
	blocks  []string
}

func (d *document) block(markdown string) {
	if markdown != "" {
		d.blocks = append(d.blocks, markdown)
	}
}

// section writes a heading over those blocks that are not empty, if there are any.
func (d *document) section(title string, blocks ...string) {
	if blocks = slices.DeleteFunc(blocks, func(b string) bool { return b == "" }); len(blocks) > 0 {
		d.blocks = slices.Concat(d.blocks, []string{"## " + title}, blocks)
	}
}

func (d *document) moment(at time.Time) string {
	if in := d.report.Input; in.First.Format(time.DateOnly) == in.Last.Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format(time.DateTime)
}

// trouble returns the findings about the cluster that are more than notes, the gravest first.
func (d *document) trouble() []report.Finding {
	return slices.DeleteFunc(slices.Clone(d.report.Findings), func(f report.Finding) bool { return f.Severity == model.HarmNote || f.IsAboutInput() })
}

func (d *document) impact() {
	var rows [][]string
	for _, f := range d.trouble() {
		state := "over"
		if f.Ongoing {
			state = "still going on"
		}
		rows = append(rows, []string{f.Severity.String(), f.Title, state})
	}
	d.section("Impact", text(d.report.TrafficSummary()), tableOf(titled("Severity", "What", "When the logs end"), rows))
}

func (d *document) chronology() {
	r := d.report
	var rows [][]string
	for _, step := range r.Chronology {
		rows = append(rows, []string{d.moment(step.Time), step.Severity.String(), step.Text})
	}
	var cut string
	if len(rows) < r.Steps {
		cut = fmt.Sprintf("These are the gravest %d of %s steps.", len(rows), words.Number(r.Steps))
	}
	d.section("Chronology", tableOf(titled("Time ("+r.Zone.String()+")", "Severity", "What happened"), rows), cut, tableOfGrid(r.RecurringGrid()))
}

func (d *document) advice() {
	var steps, given []string
	for _, f := range d.trouble() {
		// An effect has the advice of its cause, which comes first.
		if f.Next != "" && !slices.Contains(given, f.Next) {
			steps, given = append(steps, "- [ ] "+text(f.Title+". "+f.Next)), append(given, f.Next)
		}
	}
	d.section("What to do", strings.Join(steps, "\n"))
}

func (d *document) evidence() {
	findings, lines, rest := d.trouble(), maxLines, ""
	switch {
	case d.options.All || len(findings) == 0:
		findings, lines = slices.DeleteFunc(slices.Clone(d.report.Findings), func(f report.Finding) bool { return f.IsAboutInput() }), model.MaxClues
	case len(findings) > maxFindings:
		findings, rest = findings[:maxFindings], fmt.Sprintf("`--all` adds the evidence of %s.", words.Count(len(findings)-maxFindings, "more finding"))
	}
	var blocks []string
	for i := range findings {
		f := &findings[i]
		blocks = append(blocks, "### "+text(f.Severity.String()+": "+f.Title), bullets(f.Evidence), d.linesOf(d.report.LinesOf(f, lines)))
	}
	d.section("Evidence", append(blocks, rest)...)
}

// linesOf writes places and messages as code, since a reader will copy them.
func (d *document) linesOf(lines []model.Clue) string {
	var rows [][]string
	for _, line := range lines {
		when, what := "", code(logtext.Line(line.Text, logtext.MaxMessage))
		if line.Start > 0 {
			when = d.moment(model.TimeOf(line.Start).In(d.report.Zone))
		}
		if line.Length() > 0 {
			what += " took " + words.Duration(line.Length())
		}
		rows = append(rows, []string{when, code(report.Place(line.Position)), what})
	}
	return rawTable(titled("Time", "File and line", "What it shows"), rows)
}

func (d *document) gaps() {
	var blocks []string
	for _, f := range d.report.Findings {
		if f.IsAboutInput() {
			blocks = append(blocks, text(f.Title+"."), bullets(f.Evidence), text(f.Next))
		}
	}
	d.section("What the logs do not show", blocks...)
}

func (d *document) tables() {
	r, rows := d.report, cmp.Or(d.options.Rows, defaultRows)
	grids := r.TrafficGrids(rows)
	if d.options.All || d.options.Rows > 0 {
		grids = append(grids, r.Grids(rows)...)
	}
	var blocks []string
	for _, g := range append(grids, r.SlowestGrid(rows)) {
		blocks = append(blocks, tableOfGrid(d.withServerNames(g)), text(g.Footnote))
	}
	d.section("Requests", blocks...)
}

// withServerNames replaces tags such as #2, which a ticket system takes for links to other tickets.
func (d *document) withServerNames(g report.Grid) report.Grid {
	column := slices.IndexFunc(g.Columns, func(c report.Column) bool { return c.Title == report.ServerColumn })
	if column < 0 {
		return g
	}
	_, labels := d.report.Labels()
	for _, row := range g.Cells {
		if i := slices.IndexFunc(d.report.Servers, func(s report.Server) bool { return d.report.Tag(s.Name) == row[column] }); i >= 0 {
			row[column] = labels[i]
		}
	}
	g.Columns[column].Figure = false
	return g
}

func (d *document) logs() {
	var rows [][]string
	for _, s := range d.report.Servers {
		var covered string
		if !s.First.IsZero() {
			covered = d.moment(s.First) + " to " + d.moment(s.Last)
		}
		rows = append(rows, []string{s.Name, s.Service, s.Version, covered})
	}
	d.section("Logs that were read", tableOf(titled("Log", "Program", "Version", "Covers"), rows))
}
