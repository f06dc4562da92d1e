package input

import (
	"context"
	"io"

	"github.com/klogtrace/klogtrace/internal/input/merge"
	"github.com/klogtrace/klogtrace/internal/input/pipe"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file decodes a log that comes through a pipe, and may pause.

const (
	// quietPauses is how many pauses without an item make a pipe quiet.
	quietPauses = 2
	// startPauses is how long the other logs wait for a pipe's first byte.
	startPauses = 10
)

func alreadyOpen(r io.Reader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
}

// CopyPipe copies r to its end, or until the context is done, which is no error.
func CopyPipe(ctx context.Context, w io.Writer, r io.Reader) (size int64, isInterrupted bool, err error) {
	done := make(chan struct{})
	defer close(done)
	p := pipe.Start(alreadyOpen(r), ctx.Done(), done, nil)
	p.StopRecording()
	size, err = io.Copy(w, p)
	return size, p.IsInterrupted, err
}

func (l *savedLog) startPipe() {
	open := l.parts[0].Open
	if l.parts[0].Path == StdinName {
		open = alreadyOpen(l.reading.Stdin)
	}
	var onPause func() error
	if l.reading.Idle != nil {
		onPause = l.pause
	}
	l.pipe = pipe.Start(open, l.reading.interrupt, l.ctx.Done(), onPause)
}

func (l *savedLog) isInterrupted() bool { return l.pipe != nil && l.pipe.IsInterrupted }

// pause passes on what a live pipe has given so far.
func (l *savedLog) pause() error {
	if l.stopped != nil || (!l.pipe.HasGiven && l.pipe.SilentPauses < startPauses) {
		return l.stopped
	}
	if err := l.text.decodeWaiting(); err != nil {
		return err
	}
	// A program writes an entry all at once. Silence within a line is the network's doing.
	isSilent := l.pipe.SilentPauses >= quietPauses && !l.pipe.IsInLine
	if isSilent {
		l.text.decoder.Release(l.text.out)
	} else if !l.pipe.IsInLine {
		l.text.decoder.EmitWhole(l.text.out)
	}
	l.pauses++
	if l.handOver() == nil {
		l.stopped = l.announcePause(isSilent || l.pauses >= quietPauses)
	}
	return l.stopped
}

func (l *savedLog) announcePause(isQuiet bool) error {
	if !l.offerToStream() {
		return nil
	}
	if !l.sorter.IsEmpty() {
		l.settle()
	}
	if err := l.sorter.Flush(); err != nil {
		return err
	}
	if err := l.sorter.SendRuns(l.ctx, l.sendLive); err != nil {
		return err
	}
	return l.send(merge.Message{IsPause: true, IsQuiet: isQuiet})
}

// sendLive keeps an entry that is dated in the future from holding back the rest of its pipe.
func (l *savedLog) sendLive(items []merge.Item) error {
	now := model.InstantOf(l.reading.Options.Now())
	for i := range items {
		items[i].At = min(items[i].At, now)
	}
	return l.sendItems(items)
}
