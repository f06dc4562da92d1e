package klogtraceconnector

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/connector/klogtraceconnector/internal/metadata"
	"github.com/klogtrace/klogtrace/internal/envelope"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/notice"
	"github.com/klogtrace/klogtrace/internal/stream"
)

const (
	// forgetAfter is how long a silent source keeps its place.
	forgetAfter = 15 * time.Minute
	// retryWithin is the longest delay of the collector's usual retries.
	retryWithin = time.Minute
)

// converter does the work for both signals, so that each line is decoded once.
type converter struct {
	options   stream.Options
	flushWait time.Duration
	signals   []pipeline.Signal
	telemetry *metadata.TelemetryBuilder
	notices   *notice.Logger

	// mu is held until the pipelines have answered, which keeps each source in order.
	mu       sync.Mutex
	sources  map[string]*source
	splitter splitter
	outbox   outbox

	cancel     context.CancelFunc
	background sync.WaitGroup
}

func newConverter(settings component.TelemetrySettings, config *Config) (*converter, error) {
	options, err := config.decodingOptions()
	if err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(settings)
	return &converter{
		options: options, flushWait: config.ForceFlushPeriod, telemetry: telemetry,
		notices: notice.NewLogger(settings.Logger, time.Now), sources: map[string]*source{}, cancel: func() {},
	}, err
}

// Start begins to watch for blocks that stay unfinished.
func (c *converter) Start(ctx context.Context, _ component.Host) error {
	const checksPerPeriod = 4
	ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	c.background.Go(func() {
		ticker := time.NewTicker(max(time.Millisecond, c.flushWait/checksPerPeriod))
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
func (c *converter) Shutdown(ctx context.Context) error {
	c.cancel()
	c.background.Wait()
	defer c.telemetry.Shutdown()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release(ctx, slices.Collect(maps.Keys(c.sources)))
	return c.outbox.send(ctx)
}

// consume converts a batch, and returns the pipelines' error.
func (c *converter) consume(ctx context.Context, logs plog.Logs) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	parts, textless := c.splitter.split(logs)
	// Nothing new is decoded while older output waits, which bounds the outbox.
	err := c.outbox.send(ctx)
	if !mayRetry(err) {
		if err != nil {
			c.notices.Warn("Dropped an earlier batch that the pipeline refused permanently", 1, zap.Error(err))
		}
		c.decode(ctx, parts, textless)
		err = c.outbox.send(ctx)
	}
	for _, p := range parts {
		if s := c.sources[p.key]; s != nil {
			s.noteAnswer(p, mayRetry(err))
		}
	}
	return err
}

func (c *converter) decode(ctx context.Context, parts []*part, textless int64) {
	out := &model.Batch{}
	out.Stats.Skipped[model.NotKlog] += textless
	for _, p := range parts {
		s, known := c.sources[p.key]
		switch {
		case known && s.hasDecoded(p):
			continue
		case !known && len(c.sources) >= envelope.MaxSources:
			out.Stats.Skipped[model.TooManySources] += int64(len(p.records))
			continue
		case !known:
			s = &source{decoder: c.splitter.newDecoder(p, c.options)}
		}
		knownLines := out.Stats.Known
		c.splitter.decode(p, s.decoder, out)
		s.latest, p.isDecoded = p.fingerprint, true
		// Other programs' logs take no place among the sources.
		if out.Stats.Known > knownLines || s.decoder.Holding() {
			c.sources[p.key] = s
		}
	}
	c.accept(ctx, out)
}

// releaseSilent emits what the sources that have been silent since then still hold.
func (c *converter) releaseSilent(ctx context.Context, since time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var keys []string
	for key, s := range c.sources {
		switch silence := since.Sub(s.silentFrom); {
		case silence >= 0 && s.decoder.Holding():
			keys = append(keys, key)
		case silence > forgetAfter:
			delete(c.sources, key)
		}
	}
	c.release(ctx, keys)
	return c.outbox.send(ctx)
}

func (c *converter) release(ctx context.Context, keys []string) {
	if len(keys) == 0 {
		return
	}
	out := &model.Batch{}
	slices.Sort(keys)
	for _, key := range keys {
		c.sources[key].decoder.Release(out)
	}
	c.accept(ctx, out)
}

// accept counts what was decoded, and puts it into the outbox.
func (c *converter) accept(ctx context.Context, out *model.Batch) {
	for _, name := range c.signals {
		signal := attribute.Stringer("signal", name)
		c.telemetry.KlogTraceBlocks.Add(ctx, out.Stats.Blocks, metric.WithAttributes(signal))
		c.telemetry.KlogTraceIncompleteBlocks.Add(ctx, out.Stats.Incomplete, metric.WithAttributes(signal))
		c.telemetry.KlogTraceFragments.Add(ctx, out.Stats.Fragments, metric.WithAttributes(signal))
		for reason := range model.SkipReasons {
			if lines := out.Stats.Skipped[reason]; lines > 0 {
				c.telemetry.KlogTraceSkippedLines.Add(ctx, lines, metric.WithAttributes(signal, attribute.Stringer("reason", reason)))
			}
		}
	}
	c.notices.BadInput(&out.Stats)
	c.outbox.put(out, c.notices)
}
