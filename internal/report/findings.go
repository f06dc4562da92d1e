package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

// listFindings puts what is said of the input after the trouble of the same severity.
func (w *writer) listFindings() []Finding {
	findings := []Finding{}
	for _, sum := range w.sums {
		findings = append(findings, w.findingOf(sum))
	}
	findings = slices.Concat(findings, findPartialInput(w.stats), w.findLacking(), w.findWrongZone(), w.findForgotten(), w.findSilence())
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return append([]Finding{}, findings...)
}

func (w *writer) findingOf(sum *incident.Finding) Finding {
	if sum.Incidents == 1 {
		f := Finding{Trouble: w.troubleOf(sum.Worst), isUsual: sum.UsualAt != 0, worst: sum.Worst}
		if cause := sum.Worst.Cause(); cause != nil {
			f.Evidence = append(f.Evidence, w.followsFrom(cause))
		}
		return f
	}
	f := Finding{Trouble: w.troubleOf(&sum.Incident), isUsual: sum.UsualAt != 0, worst: sum.Worst}
	f.Next = w.teller.Advice(sum.Worst)
	if sum.Problem.Kind == problem.OtherErrors && !w.isPart {
		if commonest := w.commonestError(); commonest != "" {
			f.Evidence = []string{commonest}
		}
	}
	switch {
	case sum.Incidents <= sum.Bout.Incidents:
	case sum.Longest > 0 || sum.Subjects.Len() > 1:
		// One sentence can add up events about one thing, but not stretches of time.
		f.Title = fmt.Sprintf("%s (and %s)", w.teller.Title(&sum.Bout.Incident), moreIncidents(sum))
	case f.isUsual:
		f.Title = w.teller.TitleOfSum(&sum.Incident, sum.Incidents)
	default:
		f.Title = w.teller.TitleOfSum(&sum.Incident, sum.Incidents)
		f.Evidence = slices.Insert(f.Evidence, 0, "The worst was"+w.teller.When(sum.Bout.Interval)+".")
	}
	switch {
	case sum.Explained == sum.Count:
		f.Evidence = append(f.Evidence, "All of this followed from other trouble, which the incidents name.")
	case sum.Explained > 0:
		f.Evidence = append(f.Evidence, words.Number(sum.Explained)+" of them followed from other trouble, which the incidents name.")
	}
	if sum.Usual > 0 && !f.isUsual {
		f.Evidence = append(f.Evidence, words.Number(sum.Usual)+" of them came with a start, a stop or a sleep, which is usual.")
	}
	return f
}

func moreIncidents(sum *incident.Finding) string {
	return words.Count(sum.Incidents-sum.Bout.Incidents, "more such incident")
}

// commonestError returns a sentence about the errors without a rule, or "" if none came twice.
func (w *writer) commonestError() string {
	const twoLines = 160
	rows := w.unknownErrors.Sorted(table.Every)
	if len(rows) == 0 || rows[0].Count < 2 {
		return ""
	}
	return fmt.Sprintf("The commonest, %s: %s", words.Times(rows[0].Count), logtext.Line(rows[0].Example, twoLines))
}

// findLacking tells of the logs that klogtrace collect could not get.
func (w *writer) findLacking() []Finding {
	const most = 20
	if len(w.lacking) == 0 {
		return nil
	}
	f := Trouble{Kind: problem.PartialInput, Title: "Some logs could not be collected, so trouble in them does not show", Tally: table.Tally{Count: len(w.lacking)}}
	for _, sentence := range w.lacking[:min(len(w.lacking), most)] {
		f.Evidence = append(f.Evidence, logtext.Line("Lacking: "+sentence, 2*logtext.MaxMessage))
	}
	if rest := len(w.lacking) - most; rest > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s lists %s more.", manifest.FileName, words.Number(rest)))
	}
	return []Finding{{Trouble: f}}
}

// IsAboutInput reports whether it tells of the logs, and not of the cluster.
func (f *Finding) IsAboutInput() bool { return f.worst == nil }

// findForgotten tells of what was given up to stay within the limits on memory.
func (w *writer) findForgotten() []Finding {
	f := Trouble{Kind: problem.PartialInput, Title: "The logs hold more at once than can be kept in memory, so some incidents are less exact"}
	for _, lost := range []struct {
		count      int64
		noun, what string
	}{
		{w.forgotten.Hurried, "sign", "had to be judged early, and may lack the cause that later lines show."},
		{w.forgotten.ClosedEarly, "incident", "had to be closed early, and may go on under another ID."},
		{w.forgotten.Unwatched, "request", "came from logs past the limit, and were not searched for pauses and heavy clients."},
		{w.incidents.dropped, "incident", "of least harm had no room in the list. The findings count them."},
	} {
		if lost.count > 0 {
			f.Count, f.Evidence = f.Count+int(lost.count), append(f.Evidence, words.Count(lost.count, lost.noun)+" "+lost.what)
		}
	}
	if f.Count == 0 {
		return nil
	}
	return []Finding{{Trouble: f}}
}
