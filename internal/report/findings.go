package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// maxNames is how many names a finding that rests on a table lists.
const maxNames = 20

// compareSeverities puts the graver first.
func compareSeverities(a, b Severity) int {
	order := []Severity{Critical, Warning, Note}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

// rules holds all that looks for findings on one server.
var rules = []func(*Builder, *server) []Finding{
	(*Builder).findStalls, (*Builder).findSlowRequests, (*Builder).findFailedRequests, (*Builder).findSlowOperations,
	(*Builder).findWebhookFailures, (*Builder).findEtcdFailures, (*Builder).findLeaseFailures, (*Builder).findFirstStart,
	(*Builder).findTimeouts, (*Builder).findFatalErrors, (*Builder).findOtherErrors, (*Builder).findSilence,
}

func (b *Builder) findings(stats *model.Stats) []Finding {
	findings := append(append([]Finding{}, findPartialInput(stats)...), b.findWrongZone()...)
	if len(b.servers) == 0 && stats.Known > 0 && stats.Requests == 0 && len(findings) == 0 {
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
	findings = append(findings, b.findSums()...)
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(compareSeverities(a.Severity, b.Severity), cmp.Compare(slices.Index(trouble.ByHarm, a.Kind), slices.Index(trouble.ByHarm, b.Kind)))
	})
	b.citeRenewal(findings)
	return findings
}

// citeRenewal tells of a leader that came close to losing its lease, in the gravest finding of that time.
func (b *Builder) citeRenewal(findings []Finding) {
	i := slices.IndexFunc(findings, func(f Finding) bool {
		return (f.Kind == trouble.StorageStall || f.Kind == trouble.ServerPaused || f.Kind == trouble.SlowRequests) && f.isNear(&b.renewal.Tally, 0)
	})
	if i >= 0 && b.renewal.Longest >= graveStall {
		findings[i].Evidence = append(findings[i].Evidence, fmt.Sprintf("A request for the lease %s took %s. By default a leader exits after 10 s without a renewal.",
			b.renewal.Name, b.renewal.Longest))
	}
}

// newFinding returns a finding that is as grave as its tally makes it.
func newFinding(kind trouble.Kind, t *Tally, title string) Finding {
	return Finding{Kind: kind, Severity: severityOfTally(kind, t), Tally: *t, Title: title}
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

func (b *Builder) findSilence(s *server) []Finding {
	if s.printsBlocks || b.stats.Requests > 0 || s.Service != model.APIServer {
		return nil
	}
	// The first lines of another component's log pass for an API server's, until one shows whose they are.
	if s.Version == "" && slices.ContainsFunc(b.servers, func(other *server) bool { return other != s && other.Instance == s.Instance && !other.isStorage }) {
		return nil
	}
	// firstSilentMinor is the release that moved blocks to verbosity 2.
	const firstSilentMinor = 31
	switch minor := model.MinorOf(s.Version); {
	case minor == 0:
		return []Finding{silence("")}
	case minor >= firstSilentMinor:
		return []Finding{silence(s.Version)}
	}
	return nil
}

// silence tells of a log without blocks. version is "" if it is not known.
func silence(version string) Finding {
	f := Finding{
		Kind: trouble.NoBlocks, Severity: Note,
		Title:    "The log has no Trace blocks: from 1.31 on they need -v=2 or --vmodule=trace=2",
		Evidence: []string{"If the server has that flag or is older, no request was slow enough to be logged."},
		Next:     "To see slow requests and stalls, give its audit log too, or run it with --vmodule=trace=2 (-v=2 if it logs JSON).",
	}
	if version != "" {
		f.Severity, f.Title = Warning, "This server prints no Trace blocks: "+version+" needs -v=2 or --vmodule=trace=2"
		f.Evidence = []string{"If it has that flag already, no request was slow enough to be logged."}
	}
	return f
}
