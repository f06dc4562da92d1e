package otlp

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// MaxBatchSize is the most that a batch takes as protobuf, with its verdicts.
	// gRPC servers take 4 MiB by default. The rest is for what other processors add.
	MaxBatchSize = 3 << 20
	// maxResourceSize keeps a huge resource from filling every batch of its server.
	maxResourceSize = 64 << 10
	// maxItemSize is the most that fits into a batch beside any resource.
	maxItemSize = MaxBatchSize - maxResourceSize - groupSize
)

// Batch is spans or records that fit into MaxBatchSize.
type Batch[T any] struct {
	// Items is how many spans or records it has.
	Items int
	// IsCut is set if it is one item that was too large, and is marked attr.Truncated.
	IsCut bool
	// Write returns new pdata at each call. A consumer owns what it is given and
	// may empty it before it refuses, so a retry cannot use the same again.
	Write func() T
}

// TraceBatches splits traces, in order. The spans of one trace are parted only
// if no batch can hold them all, since diagnosis needs them together.
func TraceBatches(traces []*model.Trace) (batches []Batch[ptrace.Traces]) {
	var size sizer
	for _, g := range group(traces, func(t *model.Trace) (*model.Server, int) { return t.Server, size.ofTrace(t) }) {
		some := traces[g.from:g.to]
		if g.isTooLarge {
			batches = append(batches, splitTrace(some[0])...)
			continue
		}
		spans := 0
		for _, t := range some {
			spans += len(t.Items)
		}
		batches = append(batches, spanBatch(spans, false, func() ptrace.Traces { return Write(some) }))
	}
	return batches
}

func splitTrace(t *model.Trace) (batches []Batch[ptrace.Traces]) {
	if t.Verdict.Cause == "" && len(t.Items) > 1 {
		// Diagnosis will see only the first batch, and must know that there is more.
		t = new(*t)
		t.Incomplete = true
	}
	var size sizer
	for _, g := range group(t.Items, func(item model.Item) (*model.Server, int) { return t.Server, size.ofItem(t, &item) }) {
		batches = append(batches, spanBatch(g.to-g.from, g.isTooLarge, func() ptrace.Traces {
			groups := newSpanGroups()
			for i := g.from; i < g.to; i++ {
				writeItem(t, &t.Items[i], groups.of(t.Server).AppendEmpty())
			}
			return groups.all
		}))
	}
	return batches
}

// StallBatches splits stalls, in order.
func StallBatches(stalls []*model.Stall) (batches []Batch[ptrace.Traces]) {
	for _, g := range group(stalls, func(s *model.Stall) (*model.Server, int) { return s.Server, stallSize(s) }) {
		batches = append(batches, spanBatch(g.to-g.from, g.isTooLarge, func() ptrace.Traces { return WriteStalls(stalls[g.from:g.to]) }))
	}
	return batches
}

func spanBatch(spans int, isTooLarge bool, write func() ptrace.Traces) Batch[ptrace.Traces] {
	return Batch[ptrace.Traces]{Items: spans, IsCut: isTooLarge, Write: func() ptrace.Traces {
		traces := write()
		for _, server := range traces.ResourceSpans().All() {
			truncateResource(server.Resource())
		}
		if isTooLarge {
			truncateSpan(traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0))
		}
		return traces
	}}
}

// EventBatches splits events, in order. observed is as for WriteEvents.
func EventBatches(events []*model.Event, observed time.Time) (batches []Batch[plog.Logs]) {
	var size sizer
	for _, g := range group(events, func(e *model.Event) (*model.Server, int) { return e.Server, size.ofEvent(e) }) {
		batches = append(batches, recordBatch(g, func() plog.Logs { return WriteEvents(events[g.from:g.to], observed) }))
	}
	return batches
}

func recordBatch(g indexRange, write func() plog.Logs) Batch[plog.Logs] {
	return Batch[plog.Logs]{Items: g.to - g.from, IsCut: g.isTooLarge, Write: func() plog.Logs {
		logs := write()
		for _, server := range logs.ResourceLogs().All() {
			truncateResource(server.Resource())
		}
		if g.isTooLarge {
			truncateRecord(logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0))
		}
		return logs
	}}
}

// indexRange is items that fit into one batch, or a single one that does not.
type indexRange struct {
	from, to   int
	isTooLarge bool
}

// group puts each item into the batch of the one before it, if there is room.
func group[I any](items []I, measure func(I) (*model.Server, int)) (ranges []indexRange) {
	room, servers := 0, map[*model.Server]bool{}
	for i, item := range items {
		server, size := measure(item)
		if size > maxItemSize {
			ranges, room = append(ranges, indexRange{i, i + 1, true}), 0
			continue
		}
		needed := size
		if !servers[server] {
			needed += serverSize(server)
		}
		if needed > room {
			ranges, room, needed = append(ranges, indexRange{from: i}), MaxBatchSize, size+serverSize(server)
			clear(servers)
		}
		ranges[len(ranges)-1].to, room, servers[server] = i+1, room-needed, true
	}
	return ranges
}
