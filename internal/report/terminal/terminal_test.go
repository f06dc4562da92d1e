package terminal

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

var wide = strings.Repeat("界", 90)

func render(t *testing.T, r *report.Report, options Options) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Write(&out, r, options))
	return out.String()
}

func crowded() *report.Report {
	r := &report.Report{
		Verdict: "The verdict.", Zone: time.UTC, Servers: []report.Server{{Name: wide}, {Name: "b"}},
		Webhooks: table.Table{Rows: []table.Row{{Key: table.Key{Server: "b", Name: wide, Outcome: wide}}}},
		Slowest:  []report.Request{{Server: "b", Name: wide, TraceID: strings.Repeat("f", 32)}},
	}
	for i := range 40 {
		r.Findings = append(r.Findings, report.Finding{Trouble: report.Trouble{Severity: model.HarmCritical, Server: "b", Title: "title " + wide, Next: "look"}})
		r.Chronology = append(r.Chronology, report.Step{Severity: model.HarmWarning, Text: fmt.Sprint("step ", i), Incidents: []int{i}})
		r.Incidents = append(r.Incidents, report.Incident{Source: &model.Incident{Problem: problem.Pause.ID(), Harm: model.HarmWarning}})
	}
	r.Chronology[39].Severity, r.Incidents[39].Source.Harm = model.HarmCritical, model.HarmCritical
	r.Findings = append(r.Findings, report.Finding{Trouble: report.Trouble{Kind: problem.PartialInput, Severity: model.HarmWarning, Title: "lines are missing"}})
	return r
}

func requireFits(t *testing.T, text string, width int) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		require.LessOrEqual(t, len([]rune(line))+strings.Count(line, "界"), width, line)
	}
}

func TestACrowdedReportFitsAScreen(t *testing.T) {
	for _, width := range []int{80, 100, 120} {
		text := render(t, crowded(), Options{Screen: Screen{Width: width}})
		requireFits(t, text, width)
		assert.LessOrEqual(t, strings.Count(text, "\n"), maxLines)
		assert.Regexp(t, `(?s)The verdict\..*step 0\n.*! 00:00:00  step 39\n.*CRITICAL  #2: title.*Next: look.*lines are missing`, text)
		assert.Contains(t, text, map[bool]string{true: " ffffffffffff…\n", false: strings.Repeat("f", 32)}[width < defaultWidth])
		assert.Contains(t, text, fmt.Sprintf("--all shows %d more findings", 40-strings.Count(text, "CRITICAL")))
	}
}

func TestAllLeavesNothingOut(t *testing.T) {
	text := render(t, crowded(), Options{All: true})
	requireFits(t, text, defaultWidth)
	assert.Equal(t, 40, strings.Count(text, "Next: look"))
	assert.Equal(t, 40, strings.Count(text, "  step "))
	assert.Contains(t, text, "Webhook failures")
	assert.NotContains(t, text, "--all")
}

func TestColourChangesNoText(t *testing.T) {
	coloured := render(t, crowded(), Options{Screen: Screen{Colour: true}})
	assert.Contains(t, coloured, "\x1b[1;31mCRITICAL\x1b[0m")
	assert.Equal(t, render(t, crowded(), Options{}), regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(coloured, ""))
}

func TestTheHeadingSaysWhatWasAssumed(t *testing.T) {
	r := &report.Report{Zone: time.UTC, Input: report.Input{First: time.Unix(1, 0), Last: time.Unix(2, 0), YearGuessed: true, ZoneAssumed: true}}
	assert.Equal(t, 1, strings.Count(render(t, r, Options{}), "year and zone assumed"))
}

func TestBarsAreToScale(t *testing.T) {
	trace := &model.Trace{Server: &model.Server{}, Source: model.SourceAudit, Items: []model.Item{
		{Name: wide, Parent: -1, Interval: model.Interval{Start: time.Hour, End: time.Hour + 4*time.Second}},
		{Name: "late\x1b[2J", Interval: model.Interval{Start: time.Hour + 3*time.Second, End: time.Hour + 4*time.Second}, IsEstimated: true},
		{Name: "instant", Interval: model.Interval{Start: time.Hour, End: time.Hour}},
	}}
	var out strings.Builder
	require.NoError(t, WriteDetail(&out, &Detail{Traces: []*model.Trace{trace}}, &report.Report{Zone: time.UTC}, Screen{Width: 80}))
	requireFits(t, out.String(), 80)
	assert.Contains(t, out.String(), "0 ms    4.0 s  "+strings.Repeat("█", 20)+"\n")
	assert.Contains(t, out.String(), "3.0 s    1.0 s  "+strings.Repeat(" ", 15)+strings.Repeat("▒", 5)+"\n")
	assert.Contains(t, out.String(), "0 ms     0 ms  ▏\n")
	assert.NotContains(t, out.String(), "\x1b")
}

func TestTheHeadingNamesAFileOnce(t *testing.T) {
	r := &report.Report{Zone: time.UTC, Servers: []report.Server{
		{Name: "lab/a.txt", Instance: "lab/a.txt", Service: "kube-apiserver", Version: "v1.34.0"},
		{Name: "lab/a.txt (etcd)", Instance: "lab/a.txt", Service: "etcd"},
		{Name: "lab/b.txt", Instance: "lab/b.txt", Service: "kube-apiserver"},
		{Name: "lab/b.txt (etcd)", Instance: "lab/b.txt", Service: "etcd"},
		{Name: "lab/c.log", Instance: "lab/c.log", Service: "kube-apiserver"},
	}}
	assert.Equal(t, []string{
		"In lab/a.txt   #1 kube-apiserver v1.34.0   #2 etcd",
		"In lab/b.txt   #3 kube-apiserver   #4 etcd",
		"In lab/   #5 c.log",
	}, strings.Split(render(t, r, Options{}), "\n")[:3])
}
