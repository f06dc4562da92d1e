package report

import "github.com/klogtrace/klogtrace/internal/model"

func findPartialInput(stats *model.Stats) []Finding {
	f := Finding{Kind: PartialInput, Severity: Note, Title: "Parts of the log could not be used, so counts may be too low"}
	note := func(n int64, noun, what string) {
		if n > 0 {
			f.Count += int(n)
			f.Evidence = append(f.Evidence, count(n, noun)+" "+what+".")
		}
	}
	note(stats.Incomplete, "block", "cut off before the end")
	note(stats.Fragments, "block", "damaged, or without the first line")
	for reason := range model.SkipReasons {
		if reason.IsLimit() {
			note(stats.Skipped[reason], "line", reason.Describe())
		}
	}
	if f.Count == 0 {
		return nil
	}
	return []Finding{f}
}
