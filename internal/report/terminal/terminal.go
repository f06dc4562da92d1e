// Package terminal writes a report, or one request, as text of about one screen.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	defaultRows = 3
	// wantedRows is for the tables that were asked for by name.
	wantedRows = 10
	maxServers = 8
)

// Options say how much of a report is written, and for what screen.
type Options struct {
	Screen
	// Rows, if set, asks for every table, with that many rows.
	Rows int
	// All asks for everything, however long it gets.
	All bool
	// IsTrafficWanted asks for the traffic tables, whatever else must go.
	IsTrafficWanted bool
}

// Write writes the verdict, what happened in order of time, the findings, and the tables.
func Write(w io.Writer, r *report.Report, options Options) error {
	s := &summary{report: r, options: options}
	rows := cmp.Or(options.Rows, defaultRows)
	slowest := r.SlowestGrid(rows)
	if options.Width > 0 && options.Width < defaultWidth {
		shortenIDs(&slowest)
	}
	trafficRows := rows
	if options.IsTrafficWanted {
		trafficRows = cmp.Or(options.Rows, wantedRows)
	}
	traffic := r.TrafficGrids(trafficRows)
	if options.IsTrafficWanted {
		s.wanted = upTo(len(traffic))
	}
	s.tables = slices.DeleteFunc(slices.Concat(traffic, []report.Grid{r.RecurringGrid()}, r.Grids(rows), []report.Grid{slowest}), func(g report.Grid) bool { return len(g.Cells) == 0 })
	_, err := io.WriteString(w, s.render(s.choose()))
	return err
}

// shortenIDs leaves room for the names on a narrow screen. The start of an ID is enough for show.
func shortenIDs(slowest *report.Grid) {
	const digits = 12
	for _, row := range slowest.Cells {
		row[len(row)-1] = shorten(row[len(row)-1], digits+1)
	}
}

// summary is a report that is to be written.
type summary struct {
	report  *report.Report
	options Options
	tables  []report.Grid
	// wanted has the indexes of the tables that were asked for.
	wanted []int
}

func (s *summary) render(shown *selection) string {
	p := newPrinter(s.report, s.options.Screen)
	p.heading(&s.options)
	p.line("")
	p.paragraph("", "", bold, s.report.Verdict)
	p.chronology(shown.steps)
	wasFull := true
	for _, i := range sorted(shown.titles) {
		isFull := slices.Contains(shown.evidence, i)
		if isFull || wasFull {
			p.line("")
		}
		p.finding(&s.report.Findings[i].Trouble, isFull)
		wasFull = isFull
	}
	for _, i := range sorted(shown.tables) {
		p.line("")
		p.grid(&s.tables[i])
	}
	if hints := s.hints(shown); len(hints) > 0 {
		p.line("")
		for _, hint := range hints {
			p.paragraph("", "", faint, hint)
		}
	}
	return p.String()
}

func sorted(indexes []int) []int { return slices.Sorted(slices.Values(indexes)) }

func (p *printer) heading(options *Options) {
	r := p.report
	scope := r.Scope()
	if len(r.Servers) == 1 {
		scope[0] = r.Describe(&r.Servers[0]) + ": " + scope[0]
	} else {
		p.servers(options.All)
	}
	for _, phrase := range scope {
		p.paragraph("", "", faint, phrase)
	}
	if r.Filter != "" {
		p.paragraph("", "", plain, "Only what matches "+r.Filter)
	}
}

// servers writes which server each tag stands for, several to a line. A file with several programs begins a line of its own.
func (p *printer) servers(isAll bool) {
	servers := p.report.Servers
	folder, labels := p.report.Labels()
	var names []string
	flush := func() {
		for _, line := range fill(names, "   ", p.width) {
			p.line(p.paint(faint, line))
		}
		names = nil
	}
	var place string
	for i, s := range servers {
		if i == maxServers && !isAll {
			names = append(names, fmt.Sprintf("and %d more, which --all lists", len(servers)-i))
			break
		}
		file := p.report.SharedFile(&s)
		if file != "" {
			labels[i] = s.Service
		}
		if next := cmp.Or(file, folder); next != place {
			if len(names) > 0 {
				flush()
			}
			if place = next; place != "" {
				names = append(names, "In "+place)
			}
		}
		if s.LogOf != "" {
			labels[i] += " of " + p.report.Tag(s.LogOf)
		}
		names = append(names, strings.TrimSpace(p.report.Tag(s.Name)+" "+labels[i]+" "+s.Version))
	}
	flush()
}

// chronology writes some of the steps. A mark, and not colour alone, shows the critical ones.
func (p *printer) chronology(shown []int) {
	if len(shown) == 0 {
		return
	}
	steps, title := p.report.Chronology, "What happened"
	if len(shown) < p.report.Steps {
		title += fmt.Sprintf(": the gravest %d of %d", len(shown), p.report.Steps)
	}
	p.line("")
	p.line(p.paint(bold, title) + p.paint(faint, "  (! is critical)"))
	layout := time.TimeOnly
	if in := p.report.Input; in.First.Format(time.DateOnly) != in.Last.Format(time.DateOnly) {
		layout = "Jan _2 15:04:05"
	}
	for _, i := range sorted(shown) {
		step, mark := &steps[i], "  "
		if step.Severity == model.HarmCritical {
			mark = "! "
		}
		lead := mark + step.Time.Format(layout)
		p.paragraph(p.paint(severityStyles[step.Severity], lead)+gutter, strings.Repeat(" ", len(lead))+gutter, plain, step.Text)
	}
}

// hints says what was left out, and how to go on from here.
func (s *summary) hints(shown *selection) (hints []string) {
	var missing []string
	if n := len(s.report.Findings) - len(shown.titles); n > 0 {
		missing = append(missing, words.Count(n, "more finding"))
	}
	if slices.ContainsFunc(shown.titles, func(i int) bool { return !slices.Contains(shown.evidence, i) }) {
		missing = append(missing, "all evidence")
	}
	if s.hasChronology() && len(shown.steps) < len(s.report.Chronology) {
		missing = append(missing, words.Count(len(s.report.Chronology)-len(shown.steps), "more step"))
	}
	if n := len(s.tables) - len(shown.tables); n > 0 {
		missing = append(missing, words.Count(n, "more table"))
	}
	if last := len(missing) - 1; last > 0 {
		missing = append(missing[:last-1], missing[last-1]+" and "+missing[last])
	}
	if len(missing) > 0 {
		hints = append(hints, "--all shows "+strings.Join(missing, ", ")+". --since, --until and --where narrow it down.")
	}
	if len(s.report.Slowest) > defaultRows && s.options.Rows == 0 {
		hints = append(hints, "`klogtrace show ID FILE` opens a request. --top N gives each table N rows.")
	} else if len(s.report.Slowest) > 0 {
		hints = append(hints, "`klogtrace show ID FILE` opens a request.")
	}
	return hints
}
