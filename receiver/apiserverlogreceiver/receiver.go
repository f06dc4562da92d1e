package apiserverlogreceiver

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// batchSize is about how much text goes into one batch.
	batchSize = 128 << 10
	// forgetInterval is how often the state of removed files is freed.
	forgetInterval = time.Minute
)

type logReceiver struct {
	id     component.ID
	logger *zap.Logger
	config *Config

	tailer      *tailer
	checkpoints *checkpoints
	files       *files
	delivery    *delivery
	lastBlocks  lastBlocks

	// sawEntry is closed at the first klog line, for the hint about missing blocks.
	sawEntry     chan struct{}
	sawEntryOnce sync.Once
	sawRequest   atomic.Bool

	stop       context.CancelFunc
	background sync.WaitGroup
}

func newReceiver(settings receiver.Settings, config *Config) (*logReceiver, error) {
	options, err := config.decodingOptions()
	if err != nil {
		return nil, err
	}
	options.CountRequests = true
	text, err := newTextReader(config.Encoding)
	if err != nil {
		return nil, err
	}
	r := &logReceiver{
		files: &files{
			config: config, paths: newLogPaths(config), options: options, text: text,
			byPath: map[string]*file{}, announced: map[string][]stream.Announced{},
		},
		id: settings.ID, logger: settings.Logger, config: config, sawEntry: make(chan struct{}), stop: func() {},
	}
	if r.delivery, err = newDelivery(settings); err != nil {
		return nil, err
	}
	r.tailer = newTailer(settings.TelemetrySettings, r.files, r.delivery.notices, r.consume)
	return r, nil
}

// Start begins to read.
func (r *logReceiver) Start(ctx context.Context, host component.Host) (err error) {
	r.delivery.host = host
	for _, path := range r.files.paths.match() {
		r.files.paths.follow(path)
	}
	if r.checkpoints, err = r.openCheckpoints(ctx, host); err != nil {
		return err
	}
	r.delivery.telemetry.ApiserverLogGaps.Add(ctx, 0)
	r.reportGaps(ctx, false)
	if err = r.tailer.start(host, r.checkpoints); err == nil {
		ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
		r.delivery.telemetry.ApiserverLogReadBytes.Add(ctx, 0)
		r.background.Go(func() { r.watchFiles(ctx) })
		r.background.Go(func() { r.watchTraffic(ctx) })
		r.background.Go(func() { r.watchLastBlocks(ctx) })
	}
	return err
}

// Shutdown stops reading and saves the checkpoint. What was not accepted
// downstream lies after it, so no line needs a flush.
func (r *logReceiver) Shutdown(ctx context.Context) error {
	r.stop()
	r.background.Wait()
	err := r.tailer.stop()
	r.flushTraffic(ctx)
	if r.checkpoints != nil {
		err = errors.Join(err, r.checkpoints.Close(ctx))
	}
	r.delivery.telemetry.Shutdown()
	return err
}

// watchFiles warns if there is nothing to read, and frees the state of removed files.
func (r *logReceiver) watchFiles(ctx context.Context) {
	// The file consumer says this at debug level only, and it is the likeliest mistake.
	if paths, err := r.config.match(); len(paths) == 0 {
		r.logger.Warn("No file matches 'include' yet", zap.Strings("include", r.config.Include), zap.Error(err))
	}
	forget := time.NewTicker(forgetInterval)
	defer forget.Stop()
	sawEntry := r.sawEntry
	var hint <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-forget.C:
			r.files.forgetGone()
		case <-sawEntry:
			// Long enough for a block that is already in a file to come out.
			sawEntry, hint = nil, time.After(r.config.ForceFlushPeriod+4*r.config.PollInterval)
		case <-hint:
			if !r.sawRequest.Load() {
				r.logger.Warn("No Trace block in the log so far: " + kube.NoBlocksHint)
			}
		}
	}
}

// consume returns when the pipelines have taken all that the piece gives, or the context is cancelled.
func (r *logReceiver) consume(ctx context.Context, p *piece) {
	r.delivery.telemetry.ApiserverLogReadBytes.Add(ctx, p.end-p.start)
	r.lastBlocks.forget(p)
	r.files.decode(ctx, p, func(state *file) {
		for tokens := r.files.withWholeBlocks(p); len(tokens) > 0; {
			count, size := 0, 0
			for ; count < len(tokens) && size < batchSize; count++ {
				size += len(tokens[count])
			}
			if err := r.consumeBatch(ctx, p.path, state, tokens[:count]); err != nil {
				return
			}
			tokens = tokens[count:]
		}
	})
}

var batches = sync.Pool{New: func() any { return &model.Batch{Arena: &model.Arena{}} }}

// recycle keeps the memory of a batch for the next one.
func recycle(used *model.Batch) {
	used.Arena.Reset()
	clear(used.Served)
	*used = model.Batch{Arena: used.Arena, Served: used.Served[:0]}
	batches.Put(used)
}

func (r *logReceiver) consumeBatch(ctx context.Context, path string, state *file, tokens [][]byte) error {
	// The pipelines get pdata, so nothing points into the traces and events once they are sent.
	out := batches.Get().(*model.Batch)
	defer recycle(out)
	for _, token := range tokens {
		state.decoder.Decode(token, out)
	}
	state.decoder.Flush(out)
	state.traffic.Add(out.Served)
	if out.Stats.Blocks+out.Stats.Fragments+out.Stats.Requests > 0 {
		r.sawRequest.Store(true)
	} else if out.Stats.Known > 0 {
		r.sawEntryOnce.Do(func() { close(r.sawEntry) })
	}
	r.delivery.count(ctx, path, &out.Stats)
	if err := r.delivery.send(ctx, out); err != nil {
		return err
	}
	return r.delivery.sendTraffic(ctx, new(state.traffic.Take()))
}
