package klogtraceconnector

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/refusal"
)

// pipelines is where the output goes. Either may be nil.
type pipelines struct {
	traces consumer.Traces
	logs   consumer.Logs
}

// outbox holds what was decoded until its pipeline has taken it. Decoding never
// goes back, so this is what a retry is answered from.
type outbox struct {
	traces queue[ptrace.Traces]
	logs   queue[plog.Logs]
}

func (o *outbox) put(out *model.Batch, next pipelines, notices *notice.Logger) {
	if next.traces != nil {
		o.traces.put(otlp.TraceBatches(out.Traces), notices)
	}
	if next.logs != nil {
		o.logs.put(otlp.EventBatches(out.Events, time.Now()), notices)
	}
}

func (o *outbox) putTraffic(found model.Traffic, next pipelines, notices *notice.Logger) {
	if next.traces != nil {
		o.traces.put(otlp.TrafficBatches(&found), notices)
	}
	if next.logs != nil {
		o.logs.put(otlp.RefusalBatches(found.Refusals, time.Now()), notices)
	}
}

// send offers each signal to its pipeline, and keeps what may be taken later.
func (o *outbox) send(ctx context.Context, next pipelines) error {
	return errors.Join(
		o.traces.send(func(traces ptrace.Traces) error { return next.traces.ConsumeTraces(ctx, traces) }),
		o.logs.send(func(logs plog.Logs) error { return judgeForLogs(next.logs.ConsumeLogs(ctx, logs)) }))
}

// judgeForLogs makes final what a backend without logs has answered. Once
// that error is joined with others, nothing shows which signal it is about.
func judgeForLogs(err error) error {
	if mayRetry(err) && refusal.TemporaryForLogs(err) == nil {
		return consumererror.NewPermanent(errors.New(err.Error()))
	}
	return err
}

// queue is the batches of one signal, in order.
type queue[T any] struct{ batches []otlp.Batch[T] }

func (q *queue[T]) put(batches []otlp.Batch[T], notices *notice.Logger) {
	for _, batch := range batches {
		if batch.IsCut {
			notices.Truncated()
		}
	}
	q.batches = append(q.batches, batches...)
}

// send stops at the first batch that may be taken later, and goes past those that are refused for good.
func (q *queue[T]) send(offer func(T) error) (errs error) {
	for ; len(q.batches) > 0; q.batches = q.batches[1:] {
		err := offer(q.batches[0].Write())
		errs = errors.Join(errs, err)
		if mayRetry(err) {
			return errs
		}
	}
	q.batches = nil
	return errs
}

func mayRetry(err error) bool { return refusal.Temporary(err) != nil }
