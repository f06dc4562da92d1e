package apiserverlogreceiver

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/attrs"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/kube"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/stream"
)

const (
	// batchSize is about how much text goes into one batch.
	batchSize = 128 << 10
	// readSize is about how large a token is.
	readSize = 64 << 10
	// maxOpenFiles bounds the read buffers. The file consumer reads half as many
	// files at once. With more files than that, it cannot keep them all open
	// between two polls, and misses the last lines of one that is then removed.
	maxOpenFiles = 256
	// forgetInterval is how often the state of removed files is freed.
	forgetInterval = time.Minute
)

type logReceiver struct {
	id      component.ID
	logger  *zap.Logger
	config  *Config
	options stream.Options

	consumer *fileconsumer.Manager
	storage  storage.Client
	files    files
	delivery *delivery

	// sawEntry is closed at the first klog line, for the hint about missing blocks.
	sawEntry     chan struct{}
	sawEntryOnce sync.Once
	sawBlock     atomic.Bool

	stop       chan struct{}
	background sync.WaitGroup
}

func newReceiver(settings receiver.Settings, config *Config) (*logReceiver, error) {
	options, err := config.decodingOptions()
	if err != nil {
		return nil, err
	}
	r := &logReceiver{
		id: settings.ID, logger: settings.Logger, config: config, options: options,
		files: files{byPath: map[string]*file{}}, sawEntry: make(chan struct{}), stop: make(chan struct{}),
	}
	if r.delivery, err = newDelivery(settings); err != nil {
		return nil, err
	}
	r.consumer, err = newFileConsumer(settings.TelemetrySettings, config, r.consume)
	return r, err
}

func newFileConsumer(settings component.TelemetrySettings, config *Config, consume func(context.Context, string, [][]byte) error) (*fileconsumer.Manager, error) {
	charset, err := lookUpEncoding(config.Encoding)
	if err != nil {
		return nil, err
	}
	split, err := splitFunc(charset)
	if err != nil {
		return nil, err
	}
	c := fileconsumer.NewConfig()
	c.Include, c.Exclude, c.StartAt = config.Include, config.Exclude, config.StartAt
	c.PollInterval, c.FlushPeriod = config.PollInterval, config.ForceFlushPeriod
	c.Compression, c.MaxLogSize, c.InitialBufferSize = "auto", maxTokenSize, readSize
	c.MaxConcurrentFiles = maxOpenFiles
	c.IncludeFileName, c.IncludeFilePath = false, true
	c.TrimConfig.PreserveLeading, c.TrimConfig.PreserveTrailing = true, true
	if c.Encoding = config.Encoding; charset == nil {
		c.Encoding = "utf-8-raw"
	}
	budget := newBudget()
	return c.Build(settings, func(ctx context.Context, tokens [][]byte, attributes map[string]any, _ int64, offsets []int64) error {
		size := offsets[len(tokens)] - offsets[0]
		if size == 0 {
			budget.waitForTurn(ctx)
			return nil
		}
		defer budget.add(-size)
		defer clear(tokens) // The file consumer would keep them until it has a hundred more.
		path, _ := attributes[attrs.LogFilePath].(string)
		if err := consume(ctx, path, tokens); ctx.Err() == nil {
			return err
		}
		return nil // Stopping is no error, and the offset stays where it was.
	}, fileconsumer.WithSplitFunc(budget.limit(split)))
}

// Start begins to read.
func (r *logReceiver) Start(ctx context.Context, host component.Host) (err error) {
	r.delivery.host = host
	if r.storage, err = openStorage(ctx, host, r.config.Storage, r.id); err != nil {
		return err
	}
	if err = r.consumer.Start(r.storage); err == nil {
		r.background.Go(r.watchFiles)
	}
	return err
}

// Shutdown stops reading and saves the checkpoint. What was not accepted
// downstream lies after it, so there is nothing to flush.
func (r *logReceiver) Shutdown(ctx context.Context) error {
	close(r.stop)
	r.background.Wait()
	err := r.consumer.Stop()
	if r.storage != nil {
		err = errors.Join(err, r.storage.Close(ctx))
	}
	r.delivery.telemetry.Shutdown()
	return err
}

// watchFiles warns if there is nothing to read, and frees the state of removed files.
func (r *logReceiver) watchFiles() {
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
		case <-r.stop:
			return
		case <-forget.C:
			r.files.forgetGone()
		case <-sawEntry:
			// Long enough for a block that is already in a file to come out.
			sawEntry, hint = nil, time.After(r.config.ForceFlushPeriod+4*r.config.PollInterval)
		case <-hint:
			if !r.sawBlock.Load() {
				r.logger.Warn("No Trace block in the log so far: " + kube.NoBlocksHint)
			}
		}
	}
}

// consume returns when the pipelines have taken all that the tokens give, or
// the context is cancelled. Only the latter keeps the offset from moving on.
func (r *logReceiver) consume(ctx context.Context, path string, tokens [][]byte) error {
	state := r.files.get(path, r.options)
	state.mu.Lock()
	defer state.mu.Unlock()
	for len(tokens) > 0 {
		count, size := 0, 0
		for ; count < len(tokens) && size < batchSize; count++ {
			size += len(tokens[count])
		}
		if err := r.consumeBatch(ctx, path, state.decoder, tokens[:count]); err != nil {
			return err
		}
		tokens = tokens[count:]
	}
	return nil
}

func (r *logReceiver) consumeBatch(ctx context.Context, path string, decoder *stream.Decoder, tokens [][]byte) error {
	out := &model.Batch{}
	for _, token := range tokens {
		decoder.Decode(token, out)
	}
	decoder.Flush(out)
	if out.Stats.Blocks+out.Stats.Fragments > 0 {
		r.sawBlock.Store(true)
	} else if out.Stats.Known > 0 {
		r.sawEntryOnce.Do(func() { close(r.sawEntry) })
	}
	r.delivery.count(ctx, path, &out.Stats)
	return r.delivery.send(ctx, out)
}
