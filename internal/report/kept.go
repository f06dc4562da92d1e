package report

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
)

// The limits on what a Timeline holds. docs/page.md lists them.
const (
	maxTimelineRequests   = 3000
	maxTimelineOperations = 1000
	maxTimelineStalls     = 1000
	maxTimelineRecords    = 4000
	// maxCalls is how many calls wait for the request that links to them.
	maxCalls = 2048

	requestsBudget   = 10 << 20
	operationsBudget = 2 << 20
	stallsBudget     = 4 << 20
	recordsBudget    = 4 << 20
)

// kept holds the single requests, stalls and records that a report shows beside its sums.
type kept struct {
	slowest longest[Request]

	// The rest is empty unless Options.Timeline is set.
	requests, operations pool[Trace]
	stalls               pool[Stall]
	records              pool[Record]
	calls                *simplelru.LRU[model.SpanID, *Trace]
	// marks counts every record, and bands every stall.
	marks, bands marks
}

func newKept(options Options) kept {
	calls, _ := simplelru.NewLRU[model.SpanID, *Trace](maxCalls, nil) // Only a size below 1 fails.
	return kept{
		slowest:    longest[Request]{limit: max(options.Rows, defaultSlowest)},
		requests:   pool[Trace]{limit: maxTimelineRequests, budget: requestsBudget},
		operations: pool[Trace]{limit: maxTimelineOperations, budget: operationsBudget},
		stalls:     pool[Stall]{limit: maxTimelineStalls, budget: stallsBudget},
		records:    pool[Record]{limit: maxTimelineRecords, budget: recordsBudget},
		calls:      calls,
	}
}

// addKept completes a report that has its findings.
func (b *Builder) addKept(r *Report) {
	r.Slowest = b.kept.slowest.all()
	if b.options.Timeline {
		r.Timeline = b.timeline(r)
	}
}
