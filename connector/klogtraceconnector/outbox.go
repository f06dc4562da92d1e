package klogtraceconnector

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// outbox holds what was decoded until its pipeline has taken it. Decoding never
// goes back, so this is what a retry is answered from.
type outbox struct {
	// Either pipeline may be nil.
	nextTraces consumer.Traces
	nextLogs   consumer.Logs

	traces   []*model.Trace
	events   []*model.Event
	observed time.Time
}

func (o *outbox) put(batch *model.Batch) {
	if o.nextTraces != nil {
		o.traces = append(o.traces, batch.Traces...)
	}
	if o.nextLogs != nil {
		o.events, o.observed = append(o.events, batch.Events...), time.Now()
	}
}

// send offers each signal to its pipeline, and keeps what may be taken later.
// The error is a permanent one only if nothing is kept.
func (o *outbox) send(ctx context.Context) error {
	var tracesErr, logsErr error
	if len(o.traces) > 0 {
		tracesErr = o.nextTraces.ConsumeTraces(ctx, otlp.Write(o.traces))
	}
	if len(o.events) > 0 {
		logsErr = o.nextLogs.ConsumeLogs(ctx, otlp.WriteEvents(o.events, o.observed))
	}
	if !mayRetry(tracesErr) {
		o.traces = nil
	}
	if !mayRetry(logsErr) {
		o.events = nil
	}
	switch {
	case mayRetry(tracesErr):
		return tracesErr
	case mayRetry(logsErr):
		return logsErr
	}
	return errors.Join(tracesErr, logsErr)
}

func mayRetry(err error) bool { return err != nil && !consumererror.IsPermanent(err) }
