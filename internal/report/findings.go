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
