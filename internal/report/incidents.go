package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// Incident is one stretch of trouble with one cause. It has the fields of a finding.
type Incident struct{ Finding }

// summedKinds are the kinds whose finding is the sum of their incidents, on all servers together.
var summedKinds = []trouble.Kind{
	trouble.StartFailure, trouble.StorageFull, trouble.ServerPaused, trouble.EncryptionFailure, trouble.LeaderElectionLost,
	trouble.HeavyClient, trouble.Restart, trouble.SlowStorage, trouble.AuthenticationFailure, trouble.AggregatedAPIFailure,
	trouble.WatchCacheFailure, trouble.OtherTrouble, trouble.ServerErrors, trouble.Throttling,
}

func (b *Builder) describeIncidents() []Incident {
	described := make([]Incident, len(b.incidents))
	for i, incident := range b.incidents {
		described[i].Finding = b.describe(incident)
		b.tellMatches(&described[i].Finding, incident)
		if cause := incident.Because; cause != nil {
			described[i].Evidence = append(described[i].Evidence, "It goes with this: "+b.clause(cause)+".")
		}
	}
	return described
}

// describe puts an incident, or the sum of several, into words.
func (b *Builder) describe(i *model.Incident) Finding {
	f := Finding{
		Kind: i.Kind, Severity: severityOf(i), Cause: string(i.Cause), Reason: i.Reason, Requests: i.Requests,
		Tally: b.tallyOfIncident(i), Names: namesOf(i), Approximate: len(i.Names) >= model.MaxNames,
	}
	for _, server := range i.Servers {
		if name := b.nameOf(server, i.Kind); !slices.Contains(f.Servers, name) {
			f.Servers = append(f.Servers, name)
		}
	}
	if len(f.Servers) == 1 {
		f.Server = f.Servers[0]
	}
	wordings[i.Kind](b, i, &f)
	if i.IsAtStart {
		f.Evidence, f.Next, f.isUsual = []string{"That is usual while an API server starts."}, "", true
	}
	f.Title = clean(f.Title, maxMessage)
	for n := range f.Evidence {
		f.Evidence[n] = clean(f.Evidence[n], 2*maxMessage)
	}
	return f
}

// tellMatches keeps the count of incidents, which are told in full, from passing for that of what the filter kept.
func (b *Builder) tellMatches(f *Finding, incidents ...*model.Incident) {
	matches := 0
	for _, incident := range incidents {
		matches += b.options.Filter.Matches(incident)
	}
	switch {
	case matches == 0:
	case f.Kind == trouble.ServerPaused && matches < f.Requests:
		f.Title += fmt.Sprintf(" (the filter matches %s of its %s)", number(matches), count(f.Requests, "request"))
	case f.Kind != trouble.ServerPaused && matches < f.Count:
		f.Title += fmt.Sprintf(" (the filter matches %s of %s)", number(matches), number(f.Count))
	}
}

func (b *Builder) tallyOfIncident(i *model.Incident) Tally {
	t := Tally{Count: i.Count, Total: Millis(i.Total), Longest: Millis(i.Longest), Example: keep(i.Example, maxMessage)}
	if i.End > 0 {
		t.First, t.Last = b.timeOf(cmp.Or(i.Start, i.End)), b.timeOf(i.End)
	}
	if i.LongestTrace != (model.TraceID{}) {
		t.TraceID = i.LongestTrace.String()
	}
	return t
}

// namesOf lists what an incident is about, weightiest first.
func namesOf(i *model.Incident) (names []string) {
	all := i.Names.Sorted()
	if i.Kind == trouble.HeavyClient {
		all = slices.Concat([]string{i.Client.User, i.Client.Program}, all)
	}
	if i.Kind == trouble.StorageStall {
		slices.SortStableFunc(all, func(a, b string) int { return compareBools(isControlPlaneLease(b), isControlPlaneLease(a)) })
	}
	for _, name := range all {
		if name = clean(name, maxName); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// findSums gives one finding for each of the summedKinds. What is usual at a start gets one of its own.
func (b *Builder) findSums() (findings []Finding) {
	for _, kind := range summedKinds {
		for _, isAtStart := range []bool{false, true} {
			parts := b.incidentsWhere(func(i *model.Incident) bool { return i.Kind == kind && i.IsAtStart == isAtStart })
			if len(parts) > 0 {
				findings = append(findings, b.sum(parts))
			}
		}
	}
	return findings
}

func (b *Builder) sum(parts []*model.Incident) Finding {
	// The weightiest goes first, since the sum takes its client and its example from there.
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b *model.Incident) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(b.Count, a.Count))
	})
	sum := &model.Incident{Kind: parts[0].Kind, Interval: parts[0].Interval, IsAtStart: parts[0].IsAtStart, Client: parts[0].Client}
	var stretches []Tally
	explained := 0
	for _, part := range parts {
		sum.Merge(part)
		stretches = append(stretches, b.tallyOfIncident(part))
		if part.Client != nil {
			sum.Names.Add(cmp.Or(part.Client.User, part.Client.Program), 1)
		}
		if part.Because != nil {
			explained += part.Count
		}
	}
	f := b.describe(sum)
	f.stretches = stretches
	b.tellMatches(&f, parts...)
	switch {
	case explained == 0 || sum.IsAtStart:
	case len(parts) == 1:
		f.Evidence = append(f.Evidence, "It goes with this: "+b.clause(parts[0].Because)+".")
	case explained == sum.Count:
		f.Evidence = append(f.Evidence, "All of this followed from other trouble, which the incidents name.")
	default:
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s of them followed from other trouble, which the incidents name.", number(explained)))
	}
	return f
}

func (b *Builder) incidentsWhere(wanted func(*model.Incident) bool) (found []*model.Incident) {
	for _, incident := range b.incidents {
		if wanted(incident) {
			found = append(found, incident)
		}
	}
	return found
}

// incidentsDuring returns a server's incidents of one kind that overlap a stretch of time.
func (b *Builder) incidentsDuring(kind trouble.Kind, s *server, during *Tally) []*model.Incident {
	return b.incidentsWhere(func(i *model.Incident) bool {
		own := Tally{First: model.TimeOf(i.Start), Last: model.TimeOf(i.End)}
		return i.Kind == kind && own.isNear(during, 0) && slices.ContainsFunc(i.Servers, func(other *model.Server) bool { return b.serverOf(other) == s })
	})
}
