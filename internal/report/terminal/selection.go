package terminal

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report"
)

// maxLines is about one screen.
const maxLines = 50

// selection holds the indexes of the parts that are written.
type selection struct {
	steps []int
	// evidence lists those of the titles whose findings are written in full.
	titles, evidence []int
	tables           []int
}

// hasChronology is false if the steps would only repeat the findings.
func (s *summary) hasChronology() bool {
	steps := s.report.Chronology
	if len(steps) != 1 {
		return len(steps) > 1
	}
	// A filter may have kept the incident of a stall, and not its finding.
	kind := s.report.Incidents[steps[0].Incidents[0]].Kind
	return len(steps[0].Incidents) > 1 || len(s.findingsWhere(func(_ int, f *report.Finding) bool { return f.Kind == kind })) == 0
}

// choose fills a screen, with what matters most first.
func (s *summary) choose() *selection {
	findings, tables := upTo(len(s.report.Findings)), upTo(len(s.tables))
	var steps []int
	if s.hasChronology() {
		steps = s.report.StepsByWeight()
	}
	if s.options.All {
		return &selection{steps: steps, titles: findings, evidence: findings, tables: tables}
	}
	shown := &selection{tables: slices.Clone(s.wanted)}
	// add takes parts in order, while the text has at most so many lines.
	add := func(to *[]int, parts []int, lines int) {
		for _, part := range parts {
			if slices.Contains(*to, part) {
				continue
			}
			if *to = append(*to, part); strings.Count(s.render(shown), "\n") > lines {
				*to = (*to)[:len(*to)-1]
				return
			}
		}
	}
	// The reader must learn that the log is not all there, whatever else it shows.
	shown.titles = slices.Concat(first(findings, 1), s.findingsWhere(func(i int, f *report.Finding) bool {
		return i > 0 && f.Kind == problem.PartialInput && f.Severity != model.HarmNote
	}))
	shown.evidence = slices.Clone(first(findings, 1))
	grave := s.findingsWhere(func(_ int, f *report.Finding) bool { return f.Severity != model.HarmNote })
	critical := s.findingsWhere(func(_ int, f *report.Finding) bool { return f.Severity == model.HarmCritical })
	var slowest []int
	if len(s.report.Slowest) > 0 && s.options.Rows == 0 {
		slowest = tables[len(tables)-1:]
	}

	add(&shown.titles, critical, maxLines/2)
	add(&shown.tables, slowest, maxLines)
	add(&shown.steps, first(steps, 6), maxLines-6)
	add(&shown.titles, first(grave, 5), maxLines)
	add(&shown.evidence, first(sorted(shown.titles), 2), maxLines)
	add(&shown.titles, first(grave, 8), maxLines)
	add(&shown.steps, steps, maxLines)
	add(&shown.titles, findings, maxLines)
	add(&shown.evidence, sorted(shown.titles), maxLines)
	if s.options.Rows > 0 {
		shown.tables = tables
	}
	add(&shown.tables, tables, maxLines)
	return shown
}

func (s *summary) findingsWhere(wanted func(int, *report.Finding) bool) []int {
	findings := s.report.Findings
	return slices.DeleteFunc(upTo(len(findings)), func(i int) bool { return !wanted(i, &findings[i]) })
}

func upTo(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }
