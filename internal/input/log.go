package input

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"runtime"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/input/merge"
	"github.com/klogtrace/klogtrace/internal/input/pipe"
	"github.com/klogtrace/klogtrace/internal/model"
)

// stdinInstance is the service.instance.id of a log that has no path and names no server.
const stdinInstance = "stdin"

// savedLog decodes one log, with its rotated parts, and hands its items to the merge.
type savedLog struct {
	reading *reading
	parts   []File
	isPipe  bool
	// host and hostLabel are what the paths of the other logs show.
	host, hostLabel string
	// instance is that of the servers which get the label.
	instance string
	// pipe is set once a pipe has begun to be read.
	pipe *pipe.Pipe

	sorter *merge.Sorter
	// ready lets the merge begin. If messages is set by then, the items go through
	// it. Otherwise the log has ended, and they are the sorter's runs.
	ready    func()
	messages chan merge.Message
	// isStreamed is set once the items go on as they come.
	isStreamed  bool
	hasSections bool

	expected           stream.Clues
	isYearSettled      bool
	hasAskedNeighbours bool
	isReviewed         bool
	// spans is set when the log has ended without being streamed.
	spans []stream.Span

	ctx  context.Context
	text *textDecoder
	// stopped is an error that is not the current file's fault.
	stopped error
	// counted is this log's share of BytesRead.
	counted int64
	// pauses counts how often the pipe has paused since its latest item.
	pauses   int
	hasBegun bool

	// These are read when all logs have ended.
	results     []*fileResult
	guessedYear int
}

// run gives an error that must end all reading to fail.
func (l *savedLog) run(ctx context.Context, ready func(), fail func(error)) {
	l.ctx, l.ready = ctx, ready
	if l.isPipe && l.pipe == nil {
		l.startPipe()
	}
	for l.decode(); errors.Is(l.stopped, errStartAgain); l.decode() {
		l.rewind()
	}
	if l.stopped == nil {
		l.stopped = l.sorter.Flush()
	}
	messages := l.messages
	if l.stopped == nil && messages != nil {
		l.stopped = l.sorter.SendRuns(ctx, l.sendItems)
	}
	if l.stopped != nil {
		fail(l.stopped)
	}
	if messages == nil {
		l.spans = l.text.decoder.Spans()
	}
	l.text = nil
	l.begin()
	ready()
	if messages != nil {
		close(messages)
	}
}

// size returns how many bytes its files have as stored. A pipe may never end.
func (l *savedLog) size() (size int64) {
	for _, file := range l.parts {
		if l.isPipe || file.Info == nil {
			return math.MaxInt64
		}
		size += file.Info.Size()
	}
	return size
}

func originOf(file File) (origin envelope.Origin, path string) {
	if file.Path == StdinName {
		return envelope.Origin{Path: stdinInstance}, ""
	}
	return envelope.FromPath(file.Path), file.Path
}

func (l *savedLog) decode() {
	l.text = newTextDecoder(l.reading.Options, l.origin(), l.handOver)
	l.text.decoder.Expect(l.expected)
	for i, file := range l.parts {
		result := &fileResult{file: file}
		l.results = append(l.results, result)
		result.err = l.readFile(file)
		if i == len(l.parts)-1 && l.stopped == nil {
			l.text.decoder.Finish(l.text.out)
		}
		if l.handOver() != nil {
			return
		}
	}
}

func (l *savedLog) readFile(file File) error {
	_, path := originOf(file)
	l.text.setPath(path)
	if l.pipe != nil {
		return l.text.read(countingReader{l.pipe, l}, l.pipe.HasMore)
	}
	raw, err := file.Open()
	if err != nil {
		return err
	}
	defer raw.Close()
	if file.IsMember {
		return l.text.read(raw, nil) // Its archive has been counted.
	}
	return l.text.read(countingReader{raw, l}, nil)
}

// handOver takes what has been decoded. After an error, it only repeats that.
func (l *savedLog) handOver() error {
	// All logs wait for the merge, so it must not wait for a core. This also lets them reach it together.
	runtime.Gosched()
	if l.stopped == nil {
		l.stopped = context.Cause(l.ctx)
	}
	if l.stopped == nil {
		l.stopped = l.take(l.text.take())
	}
	return l.stopped
}

func (l *savedLog) take(batch *model.Batch) error {
	if e := batch.Stats.LongestFragment; e != nil {
		batch.Stats.LongestFragment = new(*e) // The queue and the merge change the event itself.
	}
	l.results[len(l.results)-1].stats.Add(&batch.Stats)
	l.label(batch)
	for _, covered := range batch.Coverage {
		if covered.IsYearGuessed {
			l.guessedYear = covered.First.Year()
		}
	}
	if len(batch.Traces)+len(batch.Events)+len(batch.Served) > 0 {
		l.pauses = 0
	}
	if err := l.lookAhead(); err != nil {
		return err
	}
	if err := l.sorter.Add(batch); err != nil || l.isStreamed || !l.isLongAndInOrder() || !l.offerToStream() {
		return err
	}
	l.isStreamed = true
	l.settle()
	return l.sorter.Stream(l.ctx, l.sendItems)
}

// isLongAndInOrder reports whether the log need not be read to its end before the
// merge. A bundle must be: its next section begins before this one ends.
func (l *savedLog) isLongAndInOrder() bool {
	l.hasSections = l.hasSections || l.text.decoder.IsInSection()
	return l.isYearSettled && !l.hasSections && l.sorter.IsInOrder() && l.text.size >= cmp.Or(l.reading.longLog, longLog)
}

// offerToStream lets the merge begin, and reports whether this log may stay open for it.
func (l *savedLog) offerToStream() bool {
	switch {
	case l.messages != nil:
		return true
	case l.isPipe:
		// One program may fill several pipes in turn. To stop reading this one could block it.
		if l.begin(); l.reading.silentPipes.Load() > 0 {
			return false
		}
	case l.reading.streamed.Load() >= maxStreamed || l.reading.streamed.Add(1) > maxStreamed:
		return false
	}
	l.messages = make(chan merge.Message, pagesAhead)
	l.ready()
	return true
}

func (l *savedLog) begin() {
	if l.isPipe && !l.hasBegun {
		l.hasBegun = true
		l.reading.silentPipes.Add(-1)
	}
}

func (l *savedLog) sendItems(items []merge.Item) error { return l.send(merge.Message{Items: items}) }

func (l *savedLog) send(m merge.Message) error {
	select {
	case l.messages <- m:
		return nil
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

type countingReader struct {
	io.Reader
	log *savedLog
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.log.counted += int64(n)
	r.log.reading.BytesRead.Add(int64(n))
	return n, err
}
