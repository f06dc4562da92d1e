package apiserverincidentsconnector

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

// entryOverhead is about what an entry costs beside its batch, on disk or in the time of a start.
const entryOverhead = 256

// entry is what stays in memory of a stored batch. Each has one resource, and so one cluster.
type entry struct {
	came model.Instant
	// size is without compression.
	size   int
	isLogs bool
}

func (k *keeper) addTraces(ctx context.Context, batch ptrace.Traces, now time.Time) {
	for _, group := range batch.ResourceSpans().All() {
		part := batch
		if batch.ResourceSpans().Len() > 1 {
			part = ptrace.NewTraces()
			group.CopyTo(part.ResourceSpans().AppendEmpty())
		}
		reader := newItemReader()
		if items := reader.ofTraces(part); len(items) > 0 {
			text, _ := new(ptrace.ProtoMarshaler).MarshalTraces(part) // It never fails.
			k.add(ctx, items, text, false, now)
		}
		reader.release()
	}
}

func (k *keeper) addLogs(ctx context.Context, batch plog.Logs, now time.Time) {
	for _, group := range batch.ResourceLogs().All() {
		part := batch
		if batch.ResourceLogs().Len() > 1 {
			part = plog.NewLogs()
			group.CopyTo(part.ResourceLogs().AppendEmpty())
		}
		reader := newItemReader()
		if items := reader.ofLogs(part); len(items) > 0 {
			text, _ := new(plog.ProtoMarshaler).MarshalLogs(part) // It never fails.
			k.add(ctx, items, text, true, now)
		}
		reader.release()
	}
}

// add takes the items of a batch with one resource, and its protobuf.
func (k *keeper) add(ctx context.Context, items []waiting.Item, batch []byte, isLogs bool, now time.Time) {
	head := entryHead{IsLogs: isLogs, Came: model.InstantOf(now), Times: make([]model.Instant, len(items))}
	for i := range items {
		head.Times[i] = items[i].At
	}
	f, name, value, ctx := k.finder, items[0].Server().Cluster, sealEntry(head, batch), context.WithoutCancel(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if k.restore(ctx, name); k.client != nil && f.follow(name, now) != nil {
		j := k.journalOf(name)
		if now.Sub(k.appendFailed) >= retryAfter && k.hasWorked(k.append(ctx, j, value), &k.appendFailed) {
			k.note(j, head.entryOf(batch))
		} else {
			j.lostUntil, k.changed[name] = max(j.lostUntil, min(slices.Max(head.Times), head.Came)), true
			k.markStale(true)
		}
	}
	f.addLocked(ctx, items, now)
}

func (h *entryHead) entryOf(batch []byte) entry {
	return entry{h.Came, len(batch) + entryOverhead, h.IsLogs}
}

// ofStored returns the items of a batch as they were when it came.
func (r *itemReader) ofStored(head entryHead, text []byte) (items []waiting.Item, err error) {
	if head.IsLogs {
		var batch plog.Logs
		if batch, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(text); err == nil {
			items = r.ofLogs(batch)
		}
	} else {
		var batch ptrace.Traces
		if batch, err = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(text); err == nil {
			items = r.ofTraces(batch)
		}
	}
	// Another release may have found other items in it.
	if len(items) == len(head.Times) {
		for i := range items {
			items[i].At = head.Times[i]
		}
	}
	return items, err
}
