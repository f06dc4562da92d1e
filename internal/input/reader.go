// Package input reads saved logs and pipes, for the command. It does what only a
// reader of whole files can: it walks folders and archives, looks ahead for the
// year, finds the encoding, streams JSON and CSV exports, and merges logs by time.
//
// Each log is decoded on a goroutine of its own. The first few long logs stay
// open and are decoded as the merge needs them. Any other is read to its end at
// once, and what it gave waits in a queue. So neither memory nor the number of
// open files grows with the input.
package input

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxStreamed is how many logs, other than pipes, stay open during the merge.
	maxStreamed = 12
	// maxStarting is how many more are open before it.
	maxStarting = 4
	// batchSize is about how much memory the items of one batch take.
	batchSize = 1 << 20
	// pagesAhead lets a log go on decoding for as long as Emit works on a batch.
	pagesAhead = batchSize / pageSize
)

// Reader decodes files in batches. It calls Emit, Idle and Warn on the goroutine that calls Read.
type Reader struct {
	Options stream.Options
	Stdin   io.Reader
	// Emit takes each batch, and may keep it. An error ends the reading.
	//
	// The batches hold the items of all logs in the order of their times, except that
	// each log keeps its own order. A source's Coverage comes after its last item.
	// Their Stats are empty: the sums are in the Result.
	Emit func(*model.Batch) error
	// Idle, if set, makes pipes live: what a slow pipe gave is emitted without waiting
	// for more. Idle is then called twice a second, with the time since the latest batch.
	Idle func(silence time.Duration) error
	// Warn takes what the user should know though the reading went on. It may be nil.
	Warn func(string)
	// BytesRead counts the bytes of the files as stored, for a progress display.
	BytesRead atomic.Int64
}

// reading is what the logs of one call of Read share.
type reading struct {
	*Reader
	scratch    scratch
	neighbours *neighbours
	// interrupt ends the pipes.
	interrupt <-chan struct{}
	streamed  atomic.Int32
	// silentPipes counts the pipes that the merge could not begin without.
	silentPipes atomic.Int32

	batch     *model.Batch
	batchSize int
	emittedAt time.Time
}

// Read decodes the files. The rotated parts of a log are read as one, so a block
// that rotation cut in two is joined.
//
// The error is that of a callback, of the temporary file or of the context. But
// a pipe may never end, so if there is one, the context only ends the pipes and
// sets Result.IsInterrupted.
func (r *Reader) Read(ctx context.Context, files []File) (Result, error) {
	all := &reading{Reader: r, interrupt: ctx.Done(), batch: &model.Batch{}}
	defer all.scratch.close()
	if HasPipe(files, r.Stdin) {
		ctx = context.WithoutCancel(ctx)
	}
	var result Result
	files, result.Problems = all.unpack(ctx, files)
	logs := all.logsOf(files)
	if err := all.decodeAndMerge(ctx, logs); err != nil {
		return result, err
	}
	result.IsInterrupted = slices.ContainsFunc(logs, (*savedLog).isInterrupted)
	for _, warning := range result.add(logs) {
		if r.Warn != nil {
			r.Warn(warning)
		}
	}
	return result, nil
}

// HasPipe reports whether one of the files can be read only once, and may never end.
func HasPipe(files []File, stdin io.Reader) bool {
	return slices.ContainsFunc(files, func(file File) bool { return file.isPipe(stdin) })
}

func (f File) isPipe(stdin io.Reader) bool {
	if f.Path == StdinName {
		return asSection(stdin) == nil
	}
	return !f.Info.Mode().IsRegular()
}

// logsOf groups files that are in rotation order.
func (r *reading) logsOf(files []File) (logs []*savedLog) {
	for i, file := range files {
		isPipe := file.isPipe(r.Stdin)
		if i > 0 && !isPipe && logs[len(logs)-1].pipe == nil && rotationBase(file) == rotationBase(files[i-1]) {
			logs[len(logs)-1].parts = append(logs[len(logs)-1].parts, file)
			continue
		}
		l := &savedLog{reading: r, parts: []File{file}, queue: &queue{scratch: &r.scratch}, undated: &queue{scratch: &r.scratch}}
		if isPipe {
			l.pipe = &pipe{interrupt: r.interrupt}
			r.silentPipes.Add(1)
		} else if file.Path == StdinName {
			l.parts[0].content = asSection(r.Stdin)
		}
		logs = append(logs, l)
	}
	r.neighbours = newNeighbours(r.Options, logs)
	return logs
}

func (r *reading) decodeAndMerge(ctx context.Context, logs []*savedLog) error {
	ctx, stop := context.WithCancelCause(ctx)
	var starting, running sync.WaitGroup
	defer running.Wait()
	defer stop(nil)

	turns := make(chan struct{}, min(maxStarting, runtime.GOMAXPROCS(0)))
	for _, l := range logs {
		if l.pipe == nil {
			turns <- struct{}{}
		}
		if ctx.Err() != nil {
			break
		}
		starting.Add(1)
		l.ready = sync.OnceFunc(func() {
			if l.pipe == nil {
				<-turns
			}
			starting.Done()
		})
		running.Go(func() { l.run(ctx, stop) })
	}
	starting.Wait()

	cursors := make([]*cursor, len(logs))
	for i, l := range logs {
		cursors[i] = &cursor{queue: l.queue, messages: l.messages}
	}
	cursors, err := reduce(ctx, cursors, &r.scratch)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	m := merger{use: r.add, idle: r.idle}
	if err = m.merge(ctx, cursors); err != nil {
		return err
	}
	return r.emit()
}

// add cuts batches by their items alone, so the same input gives the same batches.
func (r *reading) add(it item) error {
	it.addTo(r.batch)
	if r.batchSize += it.Size; r.batchSize < batchSize {
		return nil
	}
	return r.emit()
}

func (r *reading) emit() error {
	if r.batchSize == 0 {
		return nil
	}
	batch := r.batch
	r.batch, r.batchSize, r.emittedAt = batchLike(batch), 0, time.Now()
	return r.Emit(batch)
}

// batchLike returns an empty batch with room for about as many requests as the
// one before it. A list that grows step by step would be most of the garbage.
func batchLike(before *model.Batch) *model.Batch {
	const spare = 8
	batch := &model.Batch{}
	if n := len(before.Served); n > 0 {
		batch.Served = make([]model.Served, 0, n+n/spare)
	}
	return batch
}

func (r *reading) idle() error {
	if err := r.emit(); err != nil || r.emittedAt.IsZero() {
		return err
	}
	return r.Idle(time.Since(r.emittedAt))
}

// asSection returns the rest of an input that can be read again, or nil for a pipe.
func asSection(r io.Reader) *io.SectionReader {
	switch r := r.(type) {
	case *io.SectionReader:
		return r
	case *os.File:
		info, statErr := r.Stat()
		at, seekErr := r.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(r, at, info.Size()-at)
		}
	}
	return nil
}
