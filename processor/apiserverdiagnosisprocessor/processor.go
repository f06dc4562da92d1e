package apiserverdiagnosisprocessor

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/refusal"
	"github.com/klogtrace/klogtrace/internal/verdict"
	"github.com/klogtrace/klogtrace/processor/apiserverdiagnosisprocessor/internal/metadata"
)

const (
	tickInterval = time.Second
	// maxUnsent is how many stalls wait for a pipeline that refuses them.
	maxUnsent = 1000
)

type diagnoser struct {
	next      consumer.Traces
	notices   *notice.Logger
	telemetry *metadata.TelemetryBuilder

	// mu is not held while the pipeline works on a batch.
	mu     sync.Mutex
	reader otlp.Reader
	engine *verdict.Engine
	pauses *pauseFilter
	unsent []*model.Stall

	cancel     context.CancelFunc
	background sync.WaitGroup
}

func newDiagnoser(settings component.TelemetrySettings, next consumer.Traces) (*diagnoser, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings)
	engine := verdict.New()
	return &diagnoser{
		next: next, notices: notice.NewLogger(settings.Logger, time.Now), telemetry: telemetry,
		engine: engine, pauses: newPauseFilter(engine), cancel: func() {},
	}, err
}

func (d *diagnoser) start(ctx context.Context, _ component.Host) error {
	ctx, d.cancel = context.WithCancel(context.WithoutCancel(ctx))
	d.background.Go(func() {
		ticker := time.NewTicker(tickInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				d.mu.Lock()
				d.engine.Tick(time.Now())
				d.mu.Unlock()
				d.sendStalls(ctx)
			}
		}
	})
	return nil
}

func (d *diagnoser) shutdown(ctx context.Context) error {
	d.cancel()
	d.background.Wait()
	defer d.telemetry.Shutdown()
	d.mu.Lock()
	d.engine.Flush()
	d.unsent = append(d.unsent, d.pauses.take(time.Now(), true)...)
	d.mu.Unlock()
	d.sendStalls(ctx)
	d.drop(ctx, "Lost stalls that the pipeline still refused at shutdown", len(d.unsent))
	return nil
}

func (d *diagnoser) consume(ctx context.Context, batch ptrace.Traces) error {
	hold, causes := d.diagnose(batch)
	err := d.next.ConsumeTraces(ctx, batch)

	silentFrom := time.Now()
	if refusal.Temporary(err) != nil {
		// The batches behind this one wait for its retry, and stalls must stay open for them.
		silentFrom = silentFrom.Add(refusal.RetryWithin)
	}
	d.mu.Lock()
	hold.End(silentFrom)
	d.mu.Unlock()
	if err != nil {
		return err
	}
	for cause, count := range causes {
		d.telemetry.ApiserverDiagnosisVerdicts.Add(ctx, count, metric.WithAttributes(attribute.String("cause", string(cause))))
	}
	return nil
}

// diagnose writes the verdicts into the batch, and counts them by cause.
func (d *diagnoser) diagnose(batch ptrace.Traces) (verdict.Hold, map[model.Cause]int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.reader.Reset()
	traces := d.reader.Read(batch)
	d.pauses.learn(traces, otlp.ReadTraffic(batch).Pauses)
	d.engine.Diagnose(traces, time.Now())
	d.reader.WriteVerdicts()
	causes := map[model.Cause]int64{}
	for _, t := range traces {
		if t.Verdict.Cause != "" {
			causes[t.Verdict.Cause]++
		}
	}
	return d.engine.Hold(traces), causes
}

// sendStalls sends stalls in batches of their own. Nobody upstream could send
// them again, so those that are refused are kept for the next tick.
func (d *diagnoser) sendStalls(ctx context.Context) {
	d.mu.Lock()
	stalls := slices.Concat(d.unsent, d.pauses.take(time.Now(), false))
	d.unsent = nil
	d.mu.Unlock()
	for _, batch := range otlp.StallBatches(stalls) {
		if batch.IsCut {
			d.notices.Truncated()
		}
		switch err := d.next.ConsumeTraces(ctx, batch.Write()); {
		case err == nil:
			d.telemetry.ApiserverDiagnosisStalls.Add(ctx, int64(batch.Items))
		case refusal.Temporary(err) == nil:
			d.drop(ctx, "Dropped stalls that the pipeline refused", batch.Items, zap.Error(err))
		default:
			d.keepUnsent(ctx, stalls, err)
			return
		}
		stalls = stalls[batch.Items:]
	}
}

func (d *diagnoser) keepUnsent(ctx context.Context, stalls []*model.Stall, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsent = append(stalls, d.unsent...)
	tooMany := max(0, len(d.unsent)-maxUnsent)
	d.unsent = d.unsent[tooMany:]
	d.drop(ctx, "Dropped stalls that the pipeline refused", tooMany, zap.Error(err))
}

func (d *diagnoser) drop(ctx context.Context, warning string, stalls int, fields ...zap.Field) {
	d.telemetry.ApiserverDiagnosisDroppedStalls.Add(ctx, int64(stalls))
	d.notices.Warn(warning, int64(stalls), fields...)
}
