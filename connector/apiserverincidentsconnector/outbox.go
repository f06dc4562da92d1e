package apiserverincidentsconnector

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/refusal"
)

// maxUnsent is how many spans or records wait for a pipeline that refuses them. The oldest make room.
const maxUnsent = 10_000

// outbox holds the output of one signal until its pipeline takes it. Nobody upstream could send it again.
type outbox[T any] struct {
	finder *finder
	signal pipeline.Signal
	offer  func(context.Context, T) error
	// start does its work once.
	start func()
	// hasMore has the batches sent before the next tick.
	hasMore chan struct{}

	mu      sync.Mutex
	batches []*otlp.Batch[T]
	items   int
	// gone counts the batches that were taken or dropped.
	gone uint64
}

func newOutbox[T any](f *finder, signal pipeline.Signal, offer func(context.Context, T) error) *outbox[T] {
	o := &outbox[T]{finder: f, signal: signal, offer: offer, hasMore: make(chan struct{}, 1)}
	o.start = sync.OnceFunc(func() {
		f.every(tickInterval, o.hasMore, func(ctx context.Context, _ time.Time) { o.send(ctx) })
	})
	return o
}

func (o *outbox[T]) put(ctx context.Context, batches []otlp.Batch[T]) {
	if o == nil || len(batches) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	// The new ones do not count yet: a backlog can give more at once, and the pipeline has refused none of them.
	for o.items > maxUnsent {
		o.drop(ctx, o.takeFirst().Items)
		o.gone++
	}
	if len(o.batches) == 0 {
		wake(o.hasMore)
	}
	for i := range batches {
		o.batches, o.items = append(o.batches, &batches[i]), o.items+batches[i].Items
	}
}

// takeFirst needs mu.
func (o *outbox[T]) takeFirst() *otlp.Batch[T] {
	first := o.batches[0]
	o.batches[0], o.batches, o.items = nil, o.batches[1:], o.items-first.Items
	return first
}

// send stops at the first batch that may be taken later.
func (o *outbox[T]) send(ctx context.Context) {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.batches) > 0 {
		first := o.takeFirst()
		o.mu.Unlock()
		err := o.offer(ctx, first.Write())
		o.mu.Lock()
		if o.mayRetry(err) {
			o.batches, o.items = slices.Insert(o.batches, 0, first), o.items+first.Items
			o.finder.notices.Warn("The pipeline refused the "+o.signal.String()+" of incidents; they wait until it takes them", 1, zap.Error(err))
			return
		}
		if o.gone++; err != nil {
			o.drop(ctx, first.Items, zap.Error(err))
		}
	}
}

func (o *outbox[T]) mayRetry(err error) bool {
	if o.signal == pipeline.SignalLogs {
		return refusal.TemporaryForLogs(err) != nil
	}
	return refusal.Temporary(err) != nil
}

// isEmpty and close run when nothing else does.
func (o *outbox[T]) isEmpty() bool { return o == nil || len(o.batches) == 0 }

func (o *outbox[T]) close(ctx context.Context, isStored bool) {
	if o.send(ctx); !isStored && !o.isEmpty() {
		o.drop(ctx, o.items)
	}
}

func (o *outbox[T]) drop(ctx context.Context, items int, fields ...zap.Field) {
	o.finder.telemetry.ApiserverIncidentsDroppedItems.Add(ctx, int64(items), metric.WithAttributes(attribute.Stringer("signal", o.signal)))
	o.finder.notices.Warn("Dropped "+o.signal.String()+" of incidents that the pipeline did not take", int64(items), fields...)
}
