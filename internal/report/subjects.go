package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// maxTimelineIncidents is how many incidents a Timeline holds.
const maxTimelineIncidents = 1000

// Subject is a finding or an incident, as a reader of the page can choose it.
// Its Servers are set even if there is only one.
type Subject struct {
	Finding
	ID string `json:"id"`
	// Brief is an incident's title without its time, and with its reason.
	Brief string `json:"brief,omitempty"`
}

// IncidentID returns the ID in a Timeline of Report.Incidents[index].
func IncidentID(index int) string { return fmt.Sprint("incident-", index+1) }

// addSubjects lists the findings and incidents, and tells their members so.
func (b *Builder) addSubjects(t *Timeline, r *Report) {
	for _, i := range weightiestIncidents(r) {
		s := newSubject(&r.Incidents[i].Finding, IncidentID(i))
		s.Brief = strings.Replace(s.Title, b.when(&s.Tally), "", 1)
		if s.reasonClause != "" {
			s.Brief += ": " + clean(s.reasonClause, maxMessage)
		}
		t.Incidents = append(t.Incidents, s)
	}
	t.assign(t.Incidents)
	for i := range r.Findings {
		t.Findings = append(t.Findings, newSubject(&r.Findings[i], fmt.Sprint("finding-", i+1)))
	}
	t.assign(t.Findings)
}

func (t *Timeline) assign(subjects []*Subject) {
	t.assignStalls(subjects)
	for _, s := range subjects {
		// A filter may have kept the requests of a stall, and not the stall.
		if s.Kind != trouble.StorageStall || !slices.ContainsFunc(t.Stalls, func(stall *Stall) bool { return s.covers(&stall.member) }) {
			t.assignOthers(s)
		}
	}
}

func newSubject(f *Finding, id string) *Subject {
	s := &Subject{Finding: *f, ID: id}
	s.Names = slices.Clone(f.Names)
	if len(s.Servers) == 0 && s.Server != "" {
		s.Servers = []string{s.Server}
	}
	return s
}

// weightiestIncidents returns indexes: first those that the chronology begins its steps with, then the gravest.
func weightiestIncidents(r *Report) []int {
	isTold, indexes := map[int]bool{}, make([]int, len(r.Incidents))
	for _, step := range r.Chronology {
		isTold[step.Incidents[0]] = true
	}
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(i, j int) int {
		a, b := &r.Incidents[i], &r.Incidents[j]
		return cmp.Or(compareBools(isTold[j], isTold[i]), compareSeverities(a.Severity, b.Severity), compareWeight(&a.Tally, &b.Tally))
	})
	return indexes[:min(len(indexes), maxTimelineIncidents)]
}

// assignStalls gives each stall to the first subject that covers it: the finding of the lesser
// episodes comes last, and spans the others. The stall brings the requests that it
// links to, which is more exact than its time, and the work of storage that is its reason.
func (t *Timeline) assignStalls(subjects []*Subject) {
	owners := map[*Stall]string{}
	for _, stall := range t.Stalls {
		if i := slices.IndexFunc(subjects, func(s *Subject) bool { return s.covers(&stall.member) }); i >= 0 {
			owners[stall] = subjects[i].ID
			stall.join(subjects[i].ID)
		}
	}
	for _, trace := range slices.Concat(t.Requests, t.Operations) {
		for _, stall := range slices.Concat(trace.stalls, trace.reasonOf) {
			if id := owners[stall]; id != "" {
				trace.join(id)
			}
		}
	}
}

func (t *Timeline) assignOthers(s *Subject) {
	// A finding lists only its weightiest names. Its members have the rest.
	isCut := s.Approximate && len(s.Names) >= maxNames
	assign := func(m *Membership, name string) {
		if !s.covers(&m.member) {
			return
		}
		m.join(s.ID)
		if isCut && m.member.Kind == s.Kind && name != "" && len(s.Names) < maxFullRows && !slices.Contains(s.Names, name) {
			s.Names = append(s.Names, name)
		}
	}
	for _, traces := range [][]*Trace{t.Requests, t.Operations} {
		for _, trace := range traces {
			assign(&trace.Membership, trace.culprit)
		}
	}
	for _, record := range t.Records {
		assign(&record.Membership, record.Name)
	}
}

func (m *Membership) join(id string) {
	if !slices.Contains(m.PartOf, id) {
		m.PartOf = append(m.PartOf, id)
	}
}
