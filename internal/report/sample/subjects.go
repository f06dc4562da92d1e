package sample

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
)

const (
	// maxIncidents is how many incidents a Sample holds, and maxNames how many names one lists.
	maxIncidents = 1000
	maxNames     = 1000
)

// Subject is a finding or an incident, as a reader of the page can choose it.
// Its Servers are set even if there is only one.
type Subject struct {
	report.Trouble
	ID string `json:"id"`
	// Brief is an incident's title without its time.
	Brief string `json:"brief,omitempty"`
	// CausedBy is the ID of the incident that it follows from.
	CausedBy string `json:"caused_by,omitempty"`
	// Witnesses has an incident's Servers, and those whose lines show it.
	Witnesses []string `json:"witnesses,omitempty"`
	Works     []Work   `json:"works,omitempty"`
}

// IncidentID returns the ID in a Sample of Report.Incidents[index].
func IncidentID(index int) string { return fmt.Sprint("incident-", index+1) }

func findingID(index int) string { return fmt.Sprint("finding-", index+1) }

// addSubjects lists the findings and incidents, and tells their members so.
func (k *Sampler) addSubjects(t *Sample, r *report.Report) {
	byIncident, byProblem := map[*model.Incident]*Subject{}, map[model.ProblemID]*Subject{}
	for _, i := range weightiestIncidents(r) {
		s := newSubject(&r.Incidents[i].Trouble, IncidentID(i))
		s.Brief, byIncident[r.Incidents[i].Source] = r.Incidents[i].Brief, s
		s.Witnesses = k.witnessesOf(&r.Incidents[i], t.Answerers)
		s.Works = k.worksOf(r.Incidents[i].Source)
		t.Incidents = append(t.Incidents, s)
	}
	for source, s := range byIncident {
		if cause := byIncident[source.Cause()]; cause != nil {
			s.CausedBy = cause.ID
		}
	}
	for i := range r.Findings {
		s := newSubject(&r.Findings[i].Trouble, findingID(i))
		byProblem[s.Problem()], t.Findings = s, append(t.Findings, s)
	}
	assign := func(m *Membership, name string) {
		for _, member := range m.members {
			if whole := member.Incident(); whole != nil {
				byIncident[whole].take(m, name)
				byProblem[whole.Problem].take(m, name)
			}
		}
		byProblem[m.problem].take(m, name)
	}
	for _, stall := range t.Stalls {
		assign(&stall.Membership, "")
	}
	for _, trace := range slices.Concat(t.Requests, t.Operations) {
		assign(&trace.Membership, trace.culprit)
	}
	for _, record := range t.Records {
		assign(&record.Membership, record.Name)
	}
}

// take may be called on nil, for a subject that a filter or a limit has left out.
func (s *Subject) take(m *Membership, name string) {
	if s == nil {
		return
	}
	m.join(s.ID)
	// A subject lists only its weightiest names. Its members have the rest.
	if s.Approximate && s.Requests == 0 && name != "" && len(s.Names) < maxNames && !slices.Contains(s.Names, name) {
		s.Names = append(s.Names, name)
	}
}

func newSubject(trouble *report.Trouble, id string) *Subject {
	s := &Subject{Trouble: *trouble, ID: id}
	s.Names = slices.Clone(s.Names)
	if len(s.Servers) == 0 && s.Server != "" {
		s.Servers = []string{s.Server}
	}
	return s
}

// weightiestIncidents returns indexes: first those that the chronology begins its steps with, then the gravest.
func weightiestIncidents(r *report.Report) []int {
	isTold, indexes := make([]int, len(r.Incidents)), make([]int, len(r.Incidents))
	for _, step := range r.Chronology {
		isTold[step.Incidents[0]] = 1
	}
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(i, j int) int {
		return cmp.Or(cmp.Compare(isTold[j], isTold[i]), incident.CompareHarm(r.Incidents[i].Source, r.Incidents[j].Source))
	})
	return indexes[:min(len(indexes), maxIncidents)]
}

func (m *Membership) join(id string) {
	if !slices.Contains(m.PartOf, id) {
		m.PartOf = append(m.PartOf, id)
	}
}
