package report

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// member is the little of a request, an operation, a record or a stall that
// says which findings and incidents it belongs to.
type member struct {
	// Server is its server's name in the report.
	Server      string
	First, Last time.Time
	// Kind is SlowRequests for a request, StorageStall for a stall, SlowStorage for
	// storage's work, SlowOperations for another trace, and for a record its Trouble.
	Kind   trouble.Kind
	Cause  model.Cause
	Reason model.Reason

	// These describe a request. Client is its user, or else its program.
	HasFailed bool
	Status    int
	Client    string
}

// memberOfTrace describes a trace of the server that has that name in the report.
func memberOfTrace(server string, t *model.Trace) member {
	m := member{Server: server, First: model.TimeOf(t.Whole().Start), Last: model.TimeOf(t.Whole().End), Kind: trouble.SlowOperations}
	if t.Source == model.SourceStorage {
		m.Kind = trouble.SlowStorage
	}
	if t.Request == nil {
		return m
	}
	r := t.WholeRequest()
	m.Kind, m.Cause, m.HasFailed = trouble.SlowRequests, t.Verdict.Cause, t.Root().Failure != nil
	m.Status, m.Client = r.Status, keep(cmp.Or(r.User, r.Program), maxName)
	return m
}

// memberOfEvent describes an event of the server that has that name in the report.
func memberOfEvent(server string, e *model.Event) member {
	return member{Server: server, First: e.Time, Last: e.Time, Kind: e.Trouble}
}

// memberOfStall describes a stall of the server that has that name in the report.
func memberOfStall(server string, stall *model.Stall) member {
	return member{Server: server, First: model.TimeOf(stall.Start), Last: model.TimeOf(stall.End), Kind: trouble.StorageStall, Reason: stall.Reason}
}

// IncidentsOf returns those incidents of the Builder's report that a stall, a trace or
// some events were part of, the gravest first. The stall and the trace may be nil.
func (b *Builder) IncidentsOf(r *Report, stall *model.Stall, t *model.Trace, events []*model.Event) (incidents []*Finding) {
	var members []member
	if stall != nil {
		members = append(members, memberOfStall(b.serverOf(stall.Server).Name, stall))
	}
	if t != nil {
		members = append(members, memberOfTrace(b.serverOf(t.Owner()).Name, t))
	}
	for _, e := range events {
		members = append(members, memberOfEvent(b.nameOf(e.Server, e.Trouble), e))
	}
	for i := range r.Incidents {
		incident := &r.Incidents[i].Finding
		if slices.ContainsFunc(members, func(m member) bool { return incident.covers(&m) }) {
			incidents = append(incidents, incident)
		}
	}
	slices.SortStableFunc(incidents, func(a, b *Finding) int { return compareSeverities(a.Severity, b.Severity) })
	return incidents
}

// covers reports whether something belongs to a finding or an incident.
func (f *Finding) covers(m *member) bool {
	own, stretches := Tally{First: m.First, Last: m.Last}, f.stretches
	if stretches == nil {
		stretches = []Tally{f.Tally}
	}
	if (f.Server != m.Server && !slices.Contains(f.Servers, m.Server)) || !slices.ContainsFunc(stretches, func(t Tally) bool { return t.isNear(&own, 0) }) {
		return false
	}
	if m.Kind == f.Kind {
		return string(m.Cause) == f.Cause && (f.Reason == "" || f.Reason == m.Reason)
	}
	if m.Kind != trouble.SlowRequests {
		return false
	}
	switch f.Kind {
	case trouble.StorageStall:
		return m.Cause == model.CauseStorage || m.Cause == model.CauseQueue || m.Cause == model.CauseUnknown
	case trouble.ServerPaused:
		return true
	case trouble.HeavyClient:
		return slices.Contains(f.Names, m.Client)
	case trouble.FailedRequests:
		return m.HasFailed && m.Status == 0
	case trouble.ServerErrors:
		return m.Status >= http.StatusInternalServerError
	case trouble.Throttling:
		return m.Status == http.StatusTooManyRequests
	}
	return false
}
