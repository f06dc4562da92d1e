package main

import (
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/filter"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/terminal"
)

const (
	maxMatches = 20
	// maxKeptParts bounds the records and the traces of one match, since a client may use one ID for everything.
	maxKeptParts = 1000
	// maxKeptCalls is how many calls may be printed between a call and its request.
	maxKeptCalls = 4096
)

// search gathers what the logs tell under one ID.
type search struct {
	id      filter.ID
	matches []*terminal.Detail
	// hasMore is set if some were left out for maxMatches.
	hasMore bool
	// calls holds the latest calls that are blocks of their own. They come before their requests.
	calls *simplelru.LRU[model.Ref, *model.Trace]
}

func newSearch(id filter.ID) *search {
	calls, _ := simplelru.NewLRU[model.Ref, *model.Trace](maxKeptCalls, nil) // Only a size below 1 fails.
	return &search{id: id, calls: calls}
}

func (s *search) add(batch *model.Batch) {
	for _, t := range batch.Traces {
		if t.Call != nil {
			s.calls.Add(t.Ref(), t)
		}
		if !t.Verdict.IsSecondary && (s.id.MatchesTrace(t) || slices.ContainsFunc(t.Others, s.id.MatchesTrace)) {
			s.addTrace(t)
		}
	}
	// Another log may tell of a request only long after it has come out.
	for _, t := range batch.Traces {
		if d := s.latest(t.ID); t.Verdict.IsSecondary && d != nil && len(d.Traces) > 0 && !s.holds(t) && len(d.Traces) < maxKeptParts {
			request := *d.Traces[0]
			request.Others = append(slices.Clip(request.Others), t)
			d.Traces[0] = &request
			d.Traces = append(d.Traces, t)
		}
	}
	for _, e := range batch.Events {
		if s.id.Matches(e.TraceID, e.AuditID) {
			s.addEvent(e)
		}
	}
	for _, stall := range batch.Stalls {
		if s.id.Matches(stall.Ref.Trace, "") {
			s.keep(&terminal.Detail{ID: stall.Ref.Trace, Stall: stall})
		}
	}
}

func (s *search) addTrace(t *model.Trace) {
	found := &terminal.Detail{ID: t.ID, Traces: append([]*model.Trace{t}, t.Others...)}
	for _, ref := range t.Verdict.Calls {
		if call, isKept := s.calls.Get(ref); isKept {
			found.Traces = append(found.Traces, call)
		}
	}
	// What was found under this ID before the request itself is a part of it.
	s.matches = slices.DeleteFunc(s.matches, func(earlier *terminal.Detail) bool {
		isPart := earlier.ID == t.ID && t.Request != nil && earlier.Stall == nil && (len(earlier.Traces) == 0 || earlier.Traces[0].Request == nil)
		if isPart {
			found.Events = append(found.Events, earlier.Events...)
			if len(earlier.Traces) > 0 && !slices.Contains(found.Traces, earlier.Traces[0]) {
				found.Traces = append(found.Traces, earlier.Traces[0])
			}
		}
		return isPart
	})
	// A call that outlasts its request is printed after it.
	if request := s.latest(t.ID); request != nil && t.Request == nil && len(request.Traces) > 0 && request.Traces[0].Request != nil {
		if len(request.Traces) < maxKeptParts {
			request.Traces = append(request.Traces, t)
		}
		return
	}
	s.keep(found)
}

func (s *search) addEvent(e *model.Event) {
	id := e.TraceID
	// An audit ID that is no UUID gives a record no trace ID.
	for _, d := range s.matches {
		if id == (model.TraceID{}) && len(d.Traces) > 0 && d.Traces[0].AuditID == e.AuditID {
			id = d.ID
		}
	}
	switch d := s.latest(id); {
	case d == nil:
		s.keep(&terminal.Detail{ID: id, Events: []*model.Event{e}})
	case len(d.Events) < maxKeptParts:
		d.Events = append(d.Events, e)
	}
}

func (s *search) holds(t *model.Trace) bool {
	return slices.ContainsFunc(s.matches, func(d *terminal.Detail) bool { return slices.Contains(d.Traces, t) })
}

// latest returns the last match with that ID, or nil.
func (s *search) latest(id model.TraceID) *terminal.Detail {
	for _, d := range slices.Backward(s.matches) {
		if d.ID == id {
			return d
		}
	}
	return nil
}

func (s *search) keep(d *terminal.Detail) {
	if len(s.matches) == maxMatches {
		s.hasMore = true
		return
	}
	s.matches = append(s.matches, d)
}
