// Package input reads saved logs and pipes, for the command. It does what only a
// reader of whole files can: it looks ahead for the year and the zone, and puts all
// that the logs give in order of time. The packages below it do one step each:
// files, pipe, text, exports, order, and after the decoder, merge.
//
// Each log is decoded on a goroutine of its own. The first few long logs that are in
// order stay open, and are decoded as the merge needs them. Any other is read to its
// end at once, and what it gave waits in scratch space. So neither memory nor the
// number of open files grows with the input.
package input

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/input/files"
	"github.com/klogtrace/klogtrace/internal/input/merge"
	"github.com/klogtrace/klogtrace/internal/input/scratch"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxStreamed is how many logs, other than pipes, stay open during the merge.
	maxStreamed = 12
	// maxStarting is how many more are open before it.
	maxStarting = 4
	// batchSize is about how much memory the items of one batch take.
	batchSize = 1 << 20
	// pagesAhead lets a log go on decoding for as long as Emit works on two batches.
	pagesAhead = 2 * batchSize / merge.PageSize
	// longLog is how much text a log must give in order of time, before the rest is trusted
	// to follow so. The kubelet rotates a log at 10 MiB, so a dump has less of each pod.
	longLog = 16 << 20
)

// StdinName is the argument that stands for standard input.
const StdinName = files.StdinName

// File is one input.
type File = files.File

// Find turns arguments into files. It goes on past what it cannot read, and returns an error for each.
func Find(args []string) ([]File, []error) { return files.Find(args) }

// Reader decodes files in batches. It calls Emit, Idle and Warn on the goroutine that calls Read.
type Reader struct {
	Options stream.Options
	Stdin   io.Reader
	// Emit takes each batch, and may keep all of it but the list Served, whose memory is used again. An error ends the reading.
	//
	// The batches hold the items of all logs in the order of their times, to within a second.
	// A source's Coverage comes just after its last line's time, so only a lone entry that is dated
	// far ahead follows it. A live pipe and a long log are taken as they come: if their time goes
	// back, or one of their sources ends early, those items or that Coverage are late.
	// Their Stats are empty: the sums are in the Result.
	Emit func(*model.Batch) error
	// Idle, if set, makes pipes live: what a slow pipe gave is emitted without waiting
	// for more. Idle is then called twice a second, with the time since the latest batch.
	Idle func(silence time.Duration) error
	// Warn takes what the user should know though the reading went on. It may be nil.
	Warn func(string)
	// BytesRead counts the bytes of the files as stored, for a progress display.
	BytesRead atomic.Int64

	// longLog, if set, stands in for the constant.
	longLog int64
}

// reading is what the logs of one call of Read share.
type reading struct {
	*Reader
	space      scratch.Space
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
func (r *Reader) Read(ctx context.Context, found []File) (Result, error) {
	all := &reading{Reader: r, interrupt: ctx.Done(), batch: &model.Batch{}}
	defer all.space.Close()
	if HasPipe(found, r.Stdin) {
		ctx = context.WithoutCancel(ctx)
	}
	var result Result
	found, result.Problems = files.Unpack(ctx, found, &all.space, &r.BytesRead)
	logs := all.logsOf(result.takeManifests(found))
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
	return slices.ContainsFunc(files, func(file File) bool { return isPipe(file, stdin) })
}

func isPipe(f File, stdin io.Reader) bool {
	if f.Path == StdinName {
		return asSection(stdin) == nil
	}
	return !f.Info.Mode().IsRegular()
}

// logsOf groups files that are in rotation order.
func (r *reading) logsOf(files []File) (logs []*savedLog) {
	for i, file := range files {
		l := &savedLog{reading: r, parts: []File{file}, isPipe: isPipe(file, r.Stdin), sorter: merge.NewSorter(&r.space)}
		switch {
		case l.isPipe:
			r.silentPipes.Add(1)
		case file.Path == StdinName:
			l.parts[0].Content = asSection(r.Stdin)
		case i > 0 && !logs[len(logs)-1].isPipe && file.Follows(files[i-1]):
			logs[len(logs)-1].parts = append(logs[len(logs)-1].parts, file)
			continue
		}
		logs = append(logs, l)
	}
	labelHosts(logs)
	placeAuditLogs(logs)
	r.neighbours = newNeighbours(r.Options, logs)
	return logs
}

func (r *reading) decodeAndMerge(ctx context.Context, logs []*savedLog) error {
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop(nil)

	start(ctx, logs, &running, stop)
	if ctx.Err() == nil {
		start(ctx, review(logs), &running, stop)
	}
	var inputs []*merge.Input
	for _, l := range logs {
		if l.messages != nil {
			inputs = append(inputs, merge.Sent(l.messages))
		} else {
			inputs = append(inputs, l.sorter.TakeRuns()...)
		}
	}
	if err := merge.Merge(ctx, inputs, &r.space, r.add, r.idle); err != nil {
		return err
	}
	return r.emit()
}

// start decodes the logs until each has ended, or goes on beside the merge.
func start(ctx context.Context, logs []*savedLog, running *sync.WaitGroup, fail func(error)) {
	var starting sync.WaitGroup
	defer starting.Wait()
	turns := make(chan struct{}, maxStarting)
	// A long log that started last would leave the other cores idle.
	for _, l := range slices.SortedStableFunc(slices.Values(logs), func(a, b *savedLog) int { return cmp.Compare(b.size(), a.size()) }) {
		if !l.isPipe {
			turns <- struct{}{}
		}
		if ctx.Err() != nil {
			return
		}
		starting.Add(1)
		ready := sync.OnceFunc(func() {
			if !l.isPipe {
				<-turns
			}
			starting.Done()
		})
		running.Go(func() { l.run(ctx, ready, fail) })
	}
}

// add cuts batches by their items alone, so the same input gives the same batches.
func (r *reading) add(it merge.Item) error {
	it.AddTo(r.batch)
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
	r.batch, r.batchSize, r.emittedAt = &model.Batch{Served: batch.Served[:0]}, 0, time.Now()
	return r.Emit(batch)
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
