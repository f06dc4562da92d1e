package apiserverlogreceiver

import (
	"context"
	"slices"
	"sync"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/attrs"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/emit"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/operator/helper"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/notice"
)

const (
	// readSize is about how large a token is.
	readSize = 64 << 10
	// The file consumer reads so many files at once, and keeps them open between two polls.
	// With more files than that, it misses the last lines of one that is removed.
	usualOpenFiles, maxOpenFiles = 128, 1024
	// rawEncoding makes the file consumer leave the bytes as they are.
	rawEncoding = "utf-8-raw"
)

// piece is the tokens between two offsets of a file.
type piece struct {
	path       string
	start, end int64
	tokens     [][]byte
}

// consumeFunc returns when a piece is delivered, or the context is cancelled. It keeps none of its memory.
type consumeFunc func(context.Context, *piece)

// tailer runs stanza's file consumer, which loses lines in four cases: a compressed file that
// is still being written, a file that was truncated but has kept its head, a link whose target
// is rotated, and too many files. Its settings cannot change while it runs. So in each
// case the tailer replaces it with one that has other settings, and the same checkpoint.
type tailer struct {
	settings component.TelemetrySettings
	config   *Config
	notices  *notice.Logger
	files    *files
	consume  consumeFunc

	unfinished unfinishedFiles
	sizes      fileSizes
	// interrupt asks for a new file consumer in the middle of a poll.
	interrupt chan struct{}
	// unpacking is held by the one packed file that is being read.
	unpacking chan struct{}

	checkpoints *checkpoints
	consumer    *fileconsumer.Manager
	// isRereading is set while the file consumer reads shortened files from their beginning.
	isRereading bool
	// openFiles is how many files the file consumer keeps open.
	openFiles int

	stopping   chan struct{}
	background sync.WaitGroup
}

func newTailer(settings component.TelemetrySettings, files *files, notices *notice.Logger, consume consumeFunc) *tailer {
	return &tailer{
		settings: settings, config: files.config, files: files, notices: notices, consume: consume,
		interrupt: make(chan struct{}, 1), unpacking: make(chan struct{}, 1), stopping: make(chan struct{}),
	}
}

func (t *tailer) newFileConsumer(startAt string) (*fileconsumer.Manager, error) {
	c := fileconsumer.NewConfig()
	t.files.paths.takeNewLinks()
	t.openFiles = roomFor(max(len(t.files.paths.match()), len(t.files.progress.known())))
	c.Include, c.Exclude = t.files.paths.patterns(), slices.Concat(t.config.Exclude, t.unfinished.patterns())
	c.StartAt, c.PollInterval, c.FlushPeriod = startAt, t.config.PollInterval, t.config.ForceFlushPeriod
	c.Encoding, c.Compression = t.config.Encoding, "auto"
	// It counts the files of two polls. More files share the same memory for their buffers.
	c.MaxConcurrentFiles = 2 * t.openFiles
	c.MaxLogSize, c.InitialBufferSize = maxTokenSize, helper.ByteSize(readSize*usualOpenFiles/t.openFiles)
	c.IncludeFileName, c.IncludeFilePath = false, true
	c.TrimConfig.PreserveLeading, c.TrimConfig.PreserveTrailing = true, true
	if t.isRereading {
		// It cannot stay on: it takes every log that rotation compresses for a truncated one.
		c.OnTruncate = fileconsumer.OnTruncateReadWholeFile
	}
	budget, shelf := newBudget(), newShelf()
	split := budget.limit(t.files.text.split)
	if t.files.text.charset == nil {
		c.Encoding = rawEncoding
		split = shelf.store(split) // The file consumer would decode a ticket, and not its text.
	}
	return c.Build(t.settings, t.callback(budget, shelf), fileconsumer.WithSplitFunc(split))
}

// roomFor returns how many files to keep open, so that some more can come.
func roomFor(files int) int {
	room := usualOpenFiles
	for room < maxOpenFiles && files > room*3/4 {
		room *= 2
	}
	return room
}

// callback returns no error, since the file consumer would only log it. The
// offset moves on unless the context is cancelled.
func (t *tailer) callback(budget *budget, shelf *shelf) emit.Callback {
	var reading activity
	return func(ctx context.Context, tokens [][]byte, attributes map[string]any, _ int64, offsets []int64) error {
		path, _ := attributes[attrs.LogFilePath].(string)
		size, release := offsets[len(tokens)]-offsets[0], shelf.take(tokens)
		isDone := t.take(ctx, &piece{path, offsets[0], offsets[0] + size, tokens}, budget, &reading)
		release()
		clear(tokens) // The file consumer would keep them until it has a hundred more.
		budget.add(-size)
		if !isDone {
			// What the other files are sending at the interrupt would be sent again.
			reading.waitForLull(ctx)
			signal(t.interrupt)
			<-ctx.Done()
		}
		if ctx.Err() != nil {
			t.checkpoints.unread.add(path)
		}
		return nil
	}
}

// take reports false if the piece must come again, from another file consumer.
func (t *tailer) take(ctx context.Context, p *piece, budget *budget, reading *activity) bool {
	if isPacked(p.path) && p.start > 0 && p.end > p.start {
		return true
	}
	if t.unfinished.putAsideIfUnfinished(p.path, p.tokens[len(p.tokens)-1]) {
		return false
	}
	defer reading.begin()()
	switch {
	case p.end == p.start:
		budget.waitForTurn(ctx)
	case isPacked(p.path):
		return t.unpackFile(ctx, p)
	default:
		if p.start == 0 {
			t.files.paths.follow(p.path)
			p.tokens = withoutEarlyFlush(p.path, p.tokens)
		}
		t.sizes.note(p.path, p.start == 0)
		t.consume(ctx, p)
	}
	return true
}

func (t *tailer) start(host component.Host, checkpoints *checkpoints) error {
	t.checkpoints = checkpoints
	startAt := t.config.StartAt
	if checkpoints.hasRunBefore {
		startAt = "beginning"
		t.reread(t.shortenedMeanwhile())
	}
	if err := t.run(startAt); err != nil {
		return err
	}
	t.background.Go(func() {
		if err := t.supervise(); err != nil {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	return nil
}

// stop saves the checkpoint.
func (t *tailer) stop() error {
	close(t.stopping)
	if t.checkpoints != nil {
		t.checkpoints.isStopping.Store(true)
	}
	t.background.Wait()
	if t.consumer == nil {
		return nil
	}
	return t.consumer.Stop()
}

// supervise replaces the file consumer when that is needed, until the tailer stops.
func (t *tailer) supervise() (err error) {
	for err == nil {
		select {
		case <-t.stopping:
			return nil
		case <-t.interrupt:
			err = t.replaceConsumer()
		case <-t.checkpoints.saved:
			err = t.afterPoll()
		}
	}
	return err
}

// reread makes the next file consumer read shortened files again, if there are any.
func (t *tailer) reread(shortened []string) {
	for _, path := range shortened {
		t.notices.Warn("A file has become shorter, and is read again from its beginning", 1, zap.String("path", path))
	}
	t.isRereading = len(shortened) > 0
}

func (t *tailer) afterPoll() error {
	wasRereading := t.isRereading
	t.reread(t.sizes.takeShortened())
	hasMoreFiles := t.files.paths.takeNewLinks() || roomFor(len(t.files.progress.known())) > t.openFiles
	if finished := t.unfinished.takeFinished(); finished > 0 || t.isRereading || wasRereading || hasMoreFiles {
		return t.replaceConsumer()
	}
	return nil
}

func (t *tailer) replaceConsumer() error {
	old := t.consumer
	t.consumer = nil
	if err := old.Stop(); err != nil {
		return err
	}
	drain(t.checkpoints.saved)
	drain(t.interrupt)
	// start_at is only about the files that were there when the collector first started.
	return t.run("beginning")
}

func (t *tailer) run(startAt string) error {
	consumer, err := t.newFileConsumer(startAt)
	if err != nil {
		return err
	}
	// One that has failed to start must not be stopped: it would save an empty checkpoint.
	if err = consumer.Start(t.checkpoints); err == nil {
		t.consumer = consumer
	}
	return err
}

// signal leaves one signal in a channel, unless there is one already.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func drain(from <-chan struct{}) {
	select {
	case <-from:
	default:
	}
}
