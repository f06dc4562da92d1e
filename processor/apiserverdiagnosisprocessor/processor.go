package apiserverdiagnosisprocessor

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/refusal"
	"github.com/klogtrace/klogtrace/internal/statefile"
	"github.com/klogtrace/klogtrace/internal/verdict"
	"github.com/klogtrace/klogtrace/processor/apiserverdiagnosisprocessor/internal/metadata"
)

const (
	tickInterval = time.Second
	// maxUnsent is how many stalls wait for a pipeline that refuses them.
	maxUnsent = 1000
)

type diagnoser struct {
	id     component.ID
	config *Config
	logger *zap.Logger
	// state is nil without storage.
	state     *statefile.Client
	next      consumer.Traces
	notices   *notice.Logger
	telemetry *metadata.TelemetryBuilder

	// mu is not held while the pipeline works on a batch.
	mu     sync.Mutex
	reader otlp.Reader
	// engine gives the verdicts at once.
	engine *verdict.Engine
	stalls *stallFinder
	// sending holds when each batch that the pipeline is working on came. retryUntil is set while one that it has refused may come again.
	sending    []time.Time
	retryUntil time.Time
	unsent     []*model.Stall

	cancel     context.CancelFunc
	background sync.WaitGroup
}

func newDiagnoser(settings processor.Settings, config *Config, next consumer.Traces) (*diagnoser, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	engine := verdict.New()
	engine.Tell(verdict.NoStalls)
	return &diagnoser{
		id: settings.ID, config: config, logger: settings.Logger,
		next: next, notices: notice.NewLogger(settings.Logger, time.Now), telemetry: telemetry,
		engine: engine, stalls: newStallFinder(), cancel: func() {},
	}, err
}

func (d *diagnoser) start(ctx context.Context, host component.Host) error {
	if err := d.restore(ctx, host); err != nil {
		return err
	}
	ctx, d.cancel = context.WithCancel(context.WithoutCancel(ctx))
	d.background.Go(func() {
		ticker := time.NewTicker(tickInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				d.tick(time.Now())
				d.sendStalls(ctx)
			}
		}
	})
	return nil
}

func (d *diagnoser) tick(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.engine.Tick(now)
	// Further traces may be waiting behind a batch, so then silence does not show that a stall is over.
	if now.Before(d.retryUntil) || len(d.unsent) > 0 || (len(d.sending) > 0 && now.Sub(d.sending[0]) > tickInterval) {
		d.stalls.pass(0)
	} else {
		d.stalls.pass(tickInterval)
	}
}

func (d *diagnoser) shutdown(ctx context.Context) error {
	d.cancel()
	d.background.Wait()
	defer d.telemetry.Shutdown()
	if d.save(ctx) {
		return nil
	}
	d.mu.Lock()
	d.stalls.flush()
	d.mu.Unlock()
	d.sendStalls(ctx)
	d.drop(ctx, "Lost stalls that the pipeline still refused at shutdown", len(d.unsent))
	return nil
}

func (d *diagnoser) consume(ctx context.Context, batch ptrace.Traces) error {
	came, causes := d.diagnose(batch)
	err := d.next.ConsumeTraces(ctx, batch)
	if !came.IsZero() {
		d.noteAnswer(came, err)
	}
	if err != nil {
		return err
	}
	for cause, count := range causes {
		d.telemetry.ApiserverDiagnosisVerdicts.Add(ctx, count, metric.WithAttributes(attribute.String("cause", string(cause))))
	}
	return nil
}

// diagnose also notes the batch as being sent. came is zero if it has no trace of a control plane.
func (d *diagnoser) diagnose(batch ptrace.Traces) (came time.Time, causes map[model.Cause]int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	causes, hasTraces := d.judge(batch, now)
	if hasTraces {
		came, d.sending = now, append(d.sending, now)
	}
	return came, causes
}

// judge writes the verdicts into the batch, and counts them by cause.
func (d *diagnoser) judge(batch ptrace.Traces, now time.Time) (causes map[model.Cause]int64, hasTraces bool) {
	defer d.reader.Reset()
	traces, pauses := d.reader.Read(batch), otlp.ReadTraffic(batch).Pauses
	for _, pause := range pauses {
		d.engine.AddPause(pause)
	}
	d.stalls.add(d.engine.Diagnose(traces, now), pauses)
	d.reader.WriteVerdicts()

	causes = map[model.Cause]int64{}
	for _, t := range traces {
		if t.Verdict.Cause != "" {
			causes[t.Verdict.Cause]++
		}
	}
	return causes, len(traces) > 0
}

func (d *diagnoser) noteAnswer(came time.Time, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.Index(d.sending, came)
	d.sending, d.retryUntil = slices.Delete(d.sending, i, i+1), time.Time{}
	if refusal.Temporary(err) != nil {
		d.retryUntil = time.Now().Add(refusal.RetryWithin)
	}
}

// sendStalls sends stalls in batches of their own. Nobody upstream could send
// them again, so those that are refused are kept for the next tick.
func (d *diagnoser) sendStalls(ctx context.Context) {
	d.mu.Lock()
	stalls := slices.Concat(d.unsent, d.stalls.take())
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
		d.mu.Lock()
		d.stalls.past.addStalls(stalls[:batch.Items], d.stalls.now)
		d.mu.Unlock()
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
