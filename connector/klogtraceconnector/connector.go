package klogtraceconnector

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/connector/klogtraceconnector/internal/metadata"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/refusal"
)

const (
	// forgetAfter is how long a silent source keeps its place.
	forgetAfter = 15 * time.Minute
)

// converter does the work for both signals, so that each line is decoded once.
type converter struct {
	options           stream.Options
	flushWait         time.Duration
	waitsForPipelines bool
	next              pipelines
	signals           []pipeline.Signal
	telemetry         *metadata.TelemetryBuilder
	notices           *notice.Logger

	lanes [laneCount]lane
	// sourceCount is that of all lanes.
	sourceCount atomic.Int64

	cancel     context.CancelFunc
	background sync.WaitGroup
}

func newConverter(settings component.TelemetrySettings, config *Config) (*converter, error) {
	options, err := config.decodingOptions()
	if err != nil {
		return nil, err
	}
	options.CountRequests = true
	telemetry, err := metadata.NewTelemetryBuilder(settings)
	c := &converter{
		options: options, flushWait: config.ForceFlushPeriod, waitsForPipelines: config.WaitForPipelines, telemetry: telemetry,
		notices: notice.NewLogger(settings.Logger, time.Now), cancel: func() {},
	}
	for i := range c.lanes {
		c.lanes[i].converter, c.lanes[i].sources = c, map[string]*source{}
	}
	return c, err
}

// Start begins to watch for blocks that stay unfinished, and lets the time of silent sources pass.
func (c *converter) Start(ctx context.Context, _ component.Host) error {
	const checksPerPeriod = 4
	ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	c.background.Go(func() {
		ticker := time.NewTicker(min(time.Second, max(time.Millisecond, c.flushWait/checksPerPeriod)))
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				if err := c.releaseSilent(ctx, now.Add(-c.flushWait)); err != nil && ctx.Err() == nil {
					c.notices.Warn("The pipeline refused unfinished blocks", 1, zap.Error(err))
				}
			}
		}
	})
	return nil
}

// Shutdown emits all unfinished blocks.
func (c *converter) Shutdown(ctx context.Context) (err error) {
	c.cancel()
	c.background.Wait()
	defer c.telemetry.Shutdown()
	for i := range c.lanes {
		err = errors.Join(err, c.lanes[i].releaseAll(ctx))
	}
	return err
}

// consume converts a batch, and returns the pipelines' error. That is a
// permanent one only if nothing is kept for a retry.
func (c *converter) consume(ctx context.Context, logs plog.Logs) (err error) {
	parts, textless := split(logs)
	var byLane [laneCount][]*part
	for _, p := range parts {
		i := xxhash.Sum64String(p.key) % laneCount
		byLane[i] = append(byLane[i], p)
	}
	// The lanes stay locked until they know the answer. All callers lock them in the same order.
	for i := range c.lanes {
		if len(byLane[i]) > 0 {
			c.lanes[i].mu.Lock()
			defer c.lanes[i].mu.Unlock()
			err = errors.Join(err, c.lanes[i].convert(ctx, byLane[i]))
		}
	}
	temporary := refusal.Temporary(err)
	for i := range c.lanes {
		c.lanes[i].noteAnswer(byLane[i], temporary != nil)
	}
	if temporary != nil {
		return temporary
	}
	if textless > 0 {
		var stats model.Stats
		stats.Skipped[model.NotKlog] = textless
		c.count(ctx, &stats)
	}
	return err
}

// consumeUntilTaken does the retries that the sender would not do, until its context ends.
func (c *converter) consumeUntilTaken(ctx context.Context, logs plog.Logs) error {
	for delays := refusal.NewDelays(); ; {
		err := c.consume(ctx, logs)
		if !mayRetry(err) {
			return err
		}
		c.notices.Warn("The pipeline refused a batch; reading waits until it takes it", 1, zap.Error(err))
		select {
		case <-ctx.Done():
			return err
		case <-time.After(delays.NextBackOff()):
		}
	}
}

// releaseSilent emits what the sources that have been silent since then still hold.
func (c *converter) releaseSilent(ctx context.Context, since time.Time) (err error) {
	for i := range c.lanes {
		err = errors.Join(err, c.lanes[i].releaseSilent(ctx, since))
	}
	return err
}

func (c *converter) count(ctx context.Context, stats *model.Stats) {
	for _, name := range c.signals {
		signal := attribute.Stringer("signal", name)
		c.telemetry.KlogTraceBlocks.Add(ctx, stats.Blocks, metric.WithAttributes(signal))
		c.telemetry.KlogTraceIncompleteBlocks.Add(ctx, stats.Incomplete, metric.WithAttributes(signal))
		c.telemetry.KlogTraceFragments.Add(ctx, stats.Fragments, metric.WithAttributes(signal))
		for reason := range model.SkipReasons {
			if lines := stats.Skipped[reason]; lines > 0 {
				c.telemetry.KlogTraceSkippedLines.Add(ctx, lines, metric.WithAttributes(signal, attribute.Stringer("reason", reason)))
			}
		}
	}
	c.notices.BadInput(stats)
}
