package report

import (
	"fmt"
	"slices"
)

// Timeline holds what a page shows beyond the report itself. In Incidents,
// Requests, Operations, Stalls and Records, what is most worth keeping comes first.
type Timeline struct {
	Findings, Incidents []*Subject
	// Operations are the traces that are neither a request nor a call of one.
	Requests, Operations []*Trace
	Stalls               []*Stall
	Records              []*Record
	// Counts says how many of those the log has.
	Counts Counts
	// Marks stands for every record, and Bands for every stall. Lanes has the order of the marks' rows.
	Marks, Bands []*Mark
	Lanes        []string
	Tables       []FullGrid
}

// Counts says how many there are of each thing that a page lists.
type Counts struct {
	Requests   int `json:"requests"`
	Operations int `json:"operations"`
	Stalls     int `json:"stalls"`
	Records    int `json:"records"`
	Incidents  int `json:"incidents"`
}

// Membership names a request, an operation, a stall or a record, and what it is part of.
type Membership struct {
	// ID is unique in a Timeline. It is the trace ID, where there is one and no other has it.
	ID string `json:"id"`
	// PartOf has the IDs of findings and incidents, and for a work of storage those of the stalls that it caused.
	PartOf []string `json:"part_of,omitempty"`
	member member
}

func (b *Builder) timeline(r *Report) Timeline {
	k := &b.kept
	k.linkStalls()
	k.dropCallsOfRequests()
	t := Timeline{
		Requests: k.requests.items(), Operations: k.operations.items(), Stalls: k.stalls.items(), Records: k.records.items(),
		Counts: Counts{k.requests.added, k.operations.added, k.stalls.added, k.records.added, len(r.Incidents)},
		Marks:  k.marks.sorted(), Bands: k.bands.sorted(), Tables: b.fullGrids(r),
	}
	for _, lane := range lanes {
		t.Lanes = append(t.Lanes, lane.name)
	}
	b.moveAnswers(&t)
	t.completeStalls()
	t.giveIDs()
	b.addSubjects(&t, r)
	return t
}

// moveAnswers puts the records of an audit log with the server that they are about, where its requests are.
func (b *Builder) moveAnswers(t *Timeline) {
	names := map[string]string{}
	for _, s := range b.servers {
		names[s.Name] = s.answerer().Name
	}
	for _, record := range t.Records {
		if slices.Contains(answerKinds, record.Kind) {
			record.Server, record.member.Server = names[record.Server], names[record.Server]
		}
	}
	for _, mark := range t.Marks {
		mark.Server = names[mark.Server]
	}
}

// completeStalls gives each stall all its requests, and each request all its stalls.
func (t *Timeline) completeStalls() {
	listed := map[*Stall]bool{}
	for _, stall := range t.Stalls {
		listed[stall] = true
		stall.holdUnlinked(t.Requests)
	}
	for _, request := range t.Requests {
		for _, stall := range request.stalls {
			if !listed[stall] {
				listed[stall], t.Stalls = true, append(t.Stalls, stall)
			}
		}
	}
	for _, stall := range t.Stalls {
		stall.findWork(t.Operations)
	}
}

func (t *Timeline) giveIDs() {
	uses := map[string]int{}
	unique := func(id string) string {
		uses[id]++
		if uses[id] > 1 {
			return fmt.Sprintf("%s.%d", id, uses[id])
		}
		return id
	}
	for _, stall := range t.Stalls {
		stall.ID = unique(stall.TraceID)
	}
	for _, trace := range slices.Concat(t.Requests, t.Operations) {
		trace.ID, trace.HeldBy = unique(trace.TraceID), nil
		for _, stall := range trace.stalls {
			trace.HeldBy = append(trace.HeldBy, stall.ID)
		}
		for _, stall := range trace.reasonOf {
			trace.join(stall.ID)
		}
	}
	for _, record := range t.Records {
		record.ID = unique(record.uid)
	}
}
