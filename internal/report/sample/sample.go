// Package sample keeps the single requests, records and stalls that a page shows beside
// a report. Of a long log it keeps a part: what the findings may come to cite.
package sample

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/census"
)

// The limits on what a Sample holds.
const (
	maxRequests   = 3000
	maxOperations = 1000
	maxStalls     = 1000
	maxRecords    = 4000
	// maxCalls is how many calls wait for the request that links to them.
	maxCalls = 2048

	requestsBudget   = 10 << 20
	operationsBudget = 2 << 20
	stallsBudget     = 4 << 20
	recordsBudget    = 4 << 20
)

// Sample holds what a page shows beyond the report itself. In Incidents,
// Requests, Operations, Stalls and Records, what is most worth keeping comes first.
type Sample struct {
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
	Tables       []report.FullGrid
	Traffic      *Traffic
	Parts        []*Part
	Tracks       []*Track
	// Answerers has, for each log, the server that its contents are listed under.
	Answerers map[string]string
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
	// ID is unique in a Sample. It is the trace ID, where there is one and no other has it.
	ID string `json:"id"`
	// PartOf has the IDs of findings, incidents and rows of tables, and for a work of storage those of the stalls that it caused.
	PartOf []string `json:"part_of,omitempty"`
	// members lead to its incidents. problem is set if it counts for one that has no incidents.
	members []*model.Member
	problem model.ProblemID
}

// Sampler takes the batches that a report's Builder has taken, and keeps no text of them.
type Sampler struct {
	report               *report.Builder
	requests, operations pool[Trace]
	stalls               pool[Stall]
	records              pool[Record]
	calls                *simplelru.LRU[model.SpanID, *Trace]
	// marks counts every record, and bands every stall.
	marks, bands  marks
	servers       map[string]*serverState
	fast, notable thinned
	// lots has a fixed seed, so that the same logs give the same page.
	lots *rand.PCG
}

// NewSampler returns a Sampler for a Builder that has seen nothing yet.
func NewSampler(builder *report.Builder) *Sampler {
	calls, _ := simplelru.NewLRU[model.SpanID, *Trace](maxCalls, nil) // Only a size below 1 fails.
	k := &Sampler{
		report:     builder,
		requests:   pool[Trace]{limit: maxRequests, budget: requestsBudget},
		operations: pool[Trace]{limit: maxOperations, budget: operationsBudget},
		stalls:     pool[Stall]{limit: maxStalls, budget: stallsBudget},
		records:    pool[Record]{limit: maxRecords, budget: recordsBudget},
		calls:      calls,
		servers:    map[string]*serverState{},
		fast:       thinned{limit: maxFast},
		notable:    thinned{limit: maxNotable},
		lots:       rand.NewPCG(1, 1),
	}
	for _, by := range census.Ways {
		builder.Census().Include(by)
	}
	builder.Census().Observe = k.keepServed
	return k
}

// Add takes a batch, after the Builder has filtered it.
func (k *Sampler) Add(batch *model.Batch) {
	for _, t := range batch.Traces {
		switch {
		case t.Verdict.IsSecondary:
		case t.Request == nil:
			k.keepOperation(t)
		case !t.Request.IsStream:
			k.keepRequest(t)
		}
	}
	for _, e := range batch.Events {
		k.keepEvent(e)
	}
	for _, stall := range batch.Stalls {
		k.keepStall(stall)
	}
	for i := range batch.Coverage {
		k.noteServer(batch.Coverage[i].Server)
	}
}

// Sample returns what was kept, joined with the findings and incidents of the Builder's report.
func (k *Sampler) Sample(r *report.Report) *Sample {
	k.linkStalls()
	k.dropCallsOfRequests()
	t := &Sample{
		Requests: k.requests.items(), Operations: k.operations.items(), Stalls: k.stalls.items(), Records: k.records.items(),
		Counts: Counts{k.requests.added, k.operations.added, k.stalls.added, k.records.added, len(r.Incidents)},
		Marks:  k.marks.sorted(), Bands: k.bands.sorted(), Tables: k.report.FullGrids(),
	}
	for _, lane := range lanes {
		t.Lanes = append(t.Lanes, lane.name)
	}
	t.Answerers = k.answerers(r.Servers)
	t.Traffic, t.Parts, t.Tracks = k.traffic(r, t.Answerers), k.parts(r, t.Answerers), k.tracks(r, t.Answerers)
	t.completeStalls()
	t.giveIDs()
	k.addSubjects(t, r)
	t.moveAnswers()
	return t
}

// completeStalls gives each stall all its requests, and each request all its stalls.
func (t *Sample) completeStalls() {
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

func (t *Sample) giveIDs() {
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
