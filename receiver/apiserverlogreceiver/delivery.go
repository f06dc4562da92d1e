package apiserverlogreceiver

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/refusal"
	"github.com/klogtrace/klogtrace/receiver/apiserverlogreceiver/internal/metadata"
)

// inputFormat is how the standard receiver telemetry names the input.
const inputFormat = "klog"

// delivery hands batches to the pipelines, and accounts for them.
type delivery struct {
	// Either pipeline may be nil.
	nextTraces consumer.Traces
	nextLogs   consumer.Logs

	host      component.Host
	report    *receiverhelper.ObsReport
	telemetry *metadata.TelemetryBuilder
	notices   *notice.Logger
	failures  *failures

	mu sync.Mutex
	// retrying counts the batches that wait to be tried again.
	retrying int
	// isLastTry is set at the shutdown, when nothing else runs any more.
	isLastTry bool
}

func newDelivery(settings receiver.Settings) (*delivery, error) {
	report, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: settings.ID, ReceiverCreateSettings: settings})
	if err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	return &delivery{report: report, telemetry: telemetry, notices: notice.NewLogger(settings.Logger, time.Now), failures: newFailures()}, err
}

func (d *delivery) count(ctx context.Context, path string, stats *model.Stats) {
	d.telemetry.ApiserverLogBlocks.Add(ctx, stats.Blocks)
	d.telemetry.ApiserverLogIncompleteBlocks.Add(ctx, stats.Incomplete)
	d.telemetry.ApiserverLogFragments.Add(ctx, stats.Fragments)
	for reason := range model.SkipReasons {
		if lines := stats.Skipped[reason]; lines > 0 {
			d.telemetry.ApiserverLogSkippedLines.Add(ctx, lines, metric.WithAttributes(attribute.Stringer("reason", reason)))
		}
	}
	d.notices.BadInput(stats, zap.String("path", path))
}

// send delivers each signal by itself, so one that was accepted is not sent
// again while the other is refused.
func (d *delivery) send(ctx context.Context, out *model.Batch) error {
	if d.nextTraces != nil {
		if err := sendAll(ctx, d, "traces", otlp.TraceBatches(out.Traces), d.offerTraces); err != nil {
			return err
		}
	}
	if d.nextLogs == nil {
		return nil
	}
	return sendAll(ctx, d, "logs", otlp.EventBatches(out.Events, time.Now()), d.offerLogs)
}

// sendTraffic is send for what the fast requests show.
func (d *delivery) sendTraffic(ctx context.Context, found *model.Traffic) error {
	if d.nextTraces != nil {
		if err := sendAll(ctx, d, "traces", otlp.TrafficBatches(found), d.offerTraces); err != nil {
			return err
		}
	}
	if d.nextLogs == nil {
		return nil
	}
	return sendAll(ctx, d, "logs", otlp.RefusalBatches(found.Refusals, time.Now()), d.offerLogs)
}

func sendAll[T any](ctx context.Context, d *delivery, signal string, batches []otlp.Batch[T], offer func(context.Context, otlp.Batch[T]) error) error {
	for _, batch := range batches {
		if batch.IsCut {
			d.notices.Truncated()
		}
		if err := d.retry(ctx, signal, batch.Items, func() error { return offer(ctx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) offerTraces(ctx context.Context, batch otlp.Batch[ptrace.Traces]) error {
	ctx = d.report.StartTracesOp(ctx)
	err := d.nextTraces.ConsumeTraces(ctx, batch.Write())
	d.report.EndTracesOp(ctx, inputFormat, batch.Items, err)
	return err
}

func (d *delivery) offerLogs(ctx context.Context, batch otlp.Batch[plog.Logs]) error {
	ctx = d.report.StartLogsOp(ctx)
	logs := batch.Write()
	d.failures.markRepeats(logs)
	err := d.nextLogs.ConsumeLogs(ctx, logs)
	d.report.EndLogsOp(ctx, inputFormat, batch.Items, err)
	return err
}

// retry tries until the items are accepted or refused for good by each pipeline.
// Its only error is the context's.
func (d *delivery) retry(ctx context.Context, signal string, items int, try func() error) error {
	isRetrying, temporary := false, refusal.Temporary
	if signal == "logs" {
		temporary = refusal.TemporaryForLogs
	}
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = try(); err != nil && (d.isLastTry || temporary(err) == nil) {
			return none, backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(refusal.NewDelays()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		d.notices.Warn("The pipeline refused "+signal+"; reading waits until it takes them", 1, zap.Error(err))
		if !isRetrying {
			isRetrying = true
			d.beginRetrying(err)
		}
	}))
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if isRetrying {
		d.endRetrying()
	}
	if err != nil {
		d.telemetry.ApiserverLogDroppedItems.Add(ctx, int64(items), metric.WithAttributes(attribute.String("signal", signal)))
		d.notices.Warn("Dropped "+signal+" that the pipeline refused permanently", int64(items), zap.Error(err))
	}
	return nil
}

func (d *delivery) isRetrying() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.retrying > 0
}

// beginRetrying shows the refusal as the component's status, until no batch waits any more.
func (d *delivery) beginRetrying(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.retrying++
	if d.retrying == 1 {
		componentstatus.ReportStatus(d.host, componentstatus.NewRecoverableErrorEvent(err))
	}
}

func (d *delivery) endRetrying() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.retrying--
	if d.retrying == 0 {
		componentstatus.ReportStatus(d.host, componentstatus.NewEvent(componentstatus.StatusOK))
	}
}
