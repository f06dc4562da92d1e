package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxNames is how many names a finding that rests on a table lists.
const maxNames = 20

var severityOrder = []Severity{Critical, Warning, Note}

// kindOrder ranks findings of one severity: causes before their effects.
var kindOrder = []Kind{
	FatalError, StorageStall, EtcdFailure, WebhookFailedClosed, ConversionFailed, NoBlocks, LeaseFailure,
	RequestTimeout, WebhookFailedOpen, SlowRequests, FailedRequests, SlowOperations, WebhookCanceled,
	WebhookRejected, OtherErrors, PartialInput, FirstStart,
}

// rules holds all that looks for findings on one server.
var rules = []func(*Builder, *server) []Finding{
	(*Builder).findStalls, (*Builder).findSlowRequests, (*Builder).findFailedRequests, (*Builder).findSlowOperations,
	(*Builder).findWebhookFailures, (*Builder).findEtcdFailures, (*Builder).findLeaseFailures, (*Builder).findFirstStart,
	(*Builder).findTimeouts, (*Builder).findFatalErrors, (*Builder).findOtherErrors, (*Builder).findSilence,
}

func (b *Builder) findings(stats *model.Stats) []Finding {
	findings := append([]Finding{}, findPartialInput(stats)...)
	if len(b.servers) == 0 && stats.Known > 0 && len(findings) == 0 {
		// A log that gave no span and no record does not even show its version.
		findings = append(findings, silence(""))
	}
	for _, s := range b.servers {
		for _, rule := range rules {
			for _, finding := range rule(b, s) {
				finding.Server = s.Name
				findings = append(findings, finding)
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(severityOrder, a.Severity), slices.Index(severityOrder, b.Severity)),
			cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind)))
	})
	return findings
}

// setNames lists the names of rows that were taken from c.
func (f *Finding) setNames(c *counter, rows []*Row) {
	for _, row := range rows[:min(len(rows), maxNames)] {
		if row.Name != "" {
			f.Names = append(f.Names, row.Name)
		}
	}
	f.Approximate = c.isApproximate() || len(rows) > maxNames
}

// cite adds a sentence that names the first rows, if the table still holds any.
func (f *Finding) cite(noun string, rows []*Row) {
	if len(rows) > 1 {
		noun += "s"
	}
	if len(rows) > 0 {
		f.Evidence = append(f.Evidence, noun+": "+listRows(rows, func(row *Row) string { return number(row.Count) })+".")
	}
}

func (*Builder) findSilence(s *server) []Finding {
	if s.Blocks > 0 || s.hasFragment || s.Service != model.APIServer {
		return nil
	}
	// firstSilentMinor is the release that moved blocks to verbosity 2.
	const firstSilentMinor = 31
	var minor int
	switch _, err := fmt.Sscanf(s.Version, "v1.%d", &minor); {
	case err != nil:
		return []Finding{silence("")}
	case minor >= firstSilentMinor:
		return []Finding{silence(s.Version)}
	}
	return nil
}

// silence tells of a log without blocks. version is "" if it is not known.
func silence(version string) Finding {
	f := Finding{
		Kind: NoBlocks, Severity: Note,
		Title:    "The log has no Trace blocks: from 1.31 on they need -v=2 or --vmodule=trace=2",
		Evidence: []string{"If the server has that flag or is older, no request was slow enough to be logged."},
		Next:     "To see slow requests and stalls, run it with --vmodule=trace=2 (-v=2 if it logs JSON).",
	}
	if version != "" {
		f.Severity, f.Title = Warning, "This server prints no Trace blocks: "+version+" needs -v=2 or --vmodule=trace=2"
		f.Evidence = []string{"If it has that flag already, no request was slow enough to be logged."}
	}
	return f
}

// isTrouble reports whether the finding is about something that went wrong.
func (f *Finding) isTrouble() bool {
	return f.Kind != NoBlocks && (f.Kind != FirstStart || f.Severity != Note)
}

// IsGrave reports whether anything went wrong that deserves more than a note.
func (r *Report) IsGrave() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.isTrouble() && f.Severity != Note })
}

func verdict(r *Report) string {
	bySeverity, troubles := map[Severity]int{}, 0
	for i := range r.Findings {
		bySeverity[r.Findings[i].Severity]++
		if r.Findings[i].isTrouble() {
			troubles++
		}
	}
	switch {
	case r.Input.Lines == 0:
		return "Found nothing: the input is empty."
	case troubles == 0 && bySeverity[Warning] > 0:
		return "Found nothing wrong, but this log may not show slow requests."
	case troubles == 0:
		return "Found nothing wrong: the log shows no slow request and no failure that matters."
	}
	var parts []string
	for i, noun := range []string{"critical finding", "warning", "note"} {
		if n := bySeverity[severityOrder[i]]; n > 0 {
			parts = append(parts, count(n, noun))
		}
	}
	counts := list(parts, len(parts), len(parts)) + "."
	if !r.IsGrave() {
		return "Found nothing grave: " + counts
	}
	return counts
}
