package input

import (
	"context"
	"errors"
	"io"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
)

// stdinInstance is the service.instance.id of a log that has no path and names no server.
const stdinInstance = "stdin"

// savedLog decodes one log, with its rotated parts, and hands its items to the merge.
type savedLog struct {
	reading *reading
	parts   []File
	// pipe is nil for a regular file.
	pipe *pipe

	// Once ready has been called, queue belongs to the merge. If messages is set
	// then, the rest of the log follows through it.
	ready    func()
	queue    *queue
	messages chan message
	// unsent gathers a file's items into messages of a page.
	unsent storedPage

	// undated holds the items until isYearSettled.
	undated            *queue
	expected           stream.Clues
	isYearSettled      bool
	hasAskedNeighbours bool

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
func (l *savedLog) run(ctx context.Context, fail func(error)) {
	l.ctx = ctx
	if l.pipe != nil {
		l.startPipe()
	}
	for l.decode(); errors.Is(l.stopped, errStartAgain); l.decode() {
		l.rewind()
	}
	if l.stopped == nil && !l.isYearSettled {
		l.stopped = l.settleYear()
	}
	if l.stopped == nil && l.messages == nil {
		l.stopped = l.queue.closePage()
	} else if l.stopped == nil {
		l.stopped = l.sendUnsent()
	}
	if l.stopped != nil {
		fail(l.stopped)
	}
	l.text = nil
	l.begin()
	l.ready()
	if l.messages != nil {
		close(l.messages)
	}
}

func originOf(file File) (origin envelope.Origin, path string) {
	if file.Path == StdinName {
		return envelope.Origin{Path: stdinInstance}, ""
	}
	return envelope.FromPath(file.Path), file.Path
}

func (l *savedLog) decode() {
	origin, _ := originOf(l.parts[0])
	l.text = newTextDecoder(l.reading.Options, origin, l.handOver)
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
		return l.text.read(countingReader{l.pipe, l}, l.pipe.hasMore)
	}
	raw, err := file.open()
	if err != nil {
		return err
	}
	defer raw.Close()
	if file.isMember {
		return l.text.read(raw, nil) // Its archive has been counted.
	}
	return l.text.read(countingReader{raw, l}, nil)
}

// handOver takes what has been decoded. After an error, it only repeats that.
func (l *savedLog) handOver() error {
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
	for _, covered := range batch.Coverage {
		if covered.IsYearGuessed {
			l.guessedYear = covered.First.Year()
		}
	}
	items := itemsOf(batch)
	if len(items) > 0 {
		l.pauses = 0
	}
	if !l.isYearSettled {
		if err := l.lookForYear(); err != nil {
			return err
		}
	}
	switch {
	case !l.isYearSettled:
		return l.undated.add(items...)
	case l.messages != nil:
		return l.stream(items)
	}
	if err := l.queue.add(items...); err != nil || len(l.queue.pages) == 0 {
		return err
	}
	return l.offerToStream()
}

// offerToStream lets the merge begin, if this log may stay open for it.
func (l *savedLog) offerToStream() error {
	if l.pipe != nil {
		// One program may fill several pipes in turn. To stop reading this one could block it.
		l.begin()
		if l.reading.silentPipes.Load() > 0 {
			return nil
		}
	} else if l.reading.streamed.Load() >= maxStreamed || l.reading.streamed.Add(1) > maxStreamed {
		return nil
	}
	if err := l.queue.closePage(); err != nil {
		return err
	}
	l.messages = make(chan message, pagesAhead)
	l.ready()
	return nil
}

func (l *savedLog) begin() {
	if l.pipe != nil && !l.hasBegun {
		l.hasBegun = true
		l.reading.silentPipes.Add(-1)
	}
}

// stream passes items on to the merge. Only a pipe's cannot wait for more.
func (l *savedLog) stream(items []item) error {
	for _, it := range items {
		l.unsent.add(it)
	}
	if l.pipe == nil && l.unsent.size < pageSize {
		return nil
	}
	return l.sendUnsent()
}

func (l *savedLog) sendUnsent() error {
	items := l.unsent.items
	if len(items) == 0 {
		return nil
	}
	l.unsent = storedPage{items: make([]item, 0, len(items)+len(items)/8)}
	return l.send(message{items: items})
}

func (l *savedLog) send(m message) error {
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
