package input

import (
	"bytes"
	"context"
	"io"
	"os"
	"time"
)

const (
	// maxRecorded is how much of a pipe is kept, so that it can be read again once its year shows.
	maxRecorded = 8 << 20
	// A live pipe pauses each time that it has made its reader wait for pauseTime
	// without giving fastSize bytes. So a fast pipe is read exactly as a file is.
	pauseTime = 500 * time.Millisecond
	fastSize  = 256 << 10
	// quietPauses is how many pauses without an item make a pipe quiet.
	quietPauses = 2
	// startPauses is how long the other logs wait for a pipe's first byte.
	startPauses = 10
	// piecesAhead is how many reads of a pipe may wait to be decoded.
	piecesAhead = 4
)

// pipe reads an input that may block for ever, in a way that can be interrupted.
type pipe struct {
	// interrupt makes the pipe end, and failed makes it end because nobody reads on.
	interrupt, failed <-chan struct{}
	// onPause is nil unless the pipe is live. It is called from within Read.
	onPause func() error

	pieces <-chan piece
	rest   []byte
	err    error

	waited time.Duration
	given  int
	// silentPauses counts the pauses since the latest byte.
	silentPauses int
	hasGiven     bool
	// isInLine is set if the latest byte is not the end of a line.
	isInLine      bool
	isInterrupted bool
	// recorded is nil once the pipe cannot be rewound.
	recorded *bytes.Buffer
}

type piece struct {
	data []byte
	err  error
}

func alreadyOpen(r io.Reader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
}

// pump runs on a goroutine of its own, which a read that never returns leaves behind.
func pump(open func() (io.ReadCloser, error), pieces chan<- piece, failed <-chan struct{}) {
	r, err := open()
	if err != nil {
		pieces <- piece{err: err}
		return
	}
	defer r.Close()
	for buf := make([]byte, chunkSize); err == nil; {
		var n int
		n, err = r.Read(buf)
		select {
		case pieces <- piece{bytes.Clone(buf[:n]), err}:
		case <-failed:
			return
		}
	}
}

func (p *pipe) Read(buf []byte) (int, error) {
	for len(p.rest) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		if p.hasMore() {
			continue
		}
		p.waited, p.given = 0, 0
		p.silentPauses++
		if err := p.onPause(); err != nil {
			return 0, err
		}
	}
	n := copy(buf, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

// hasMore waits for more bytes or for the end. It returns false if a pause comes first.
func (p *pipe) hasMore() bool {
	if len(p.rest) > 0 || p.err != nil {
		return true
	}
	select {
	case <-p.interrupt:
		p.endNow()
		return true
	default:
	}
	if len(p.pieces) > 0 {
		p.accept(<-p.pieces)
		return true
	}
	var pause <-chan time.Time
	if p.onPause != nil {
		pause = time.After(pauseTime - p.waited)
	}
	start := time.Now()
	select {
	case next := <-p.pieces:
		p.waited += time.Since(start)
		p.accept(next)
	case <-p.interrupt:
		p.endNow()
	case <-p.failed:
		p.err = io.EOF
	case <-pause:
		p.waited = pauseTime
		return false
	}
	return true
}

// endNow ends the pipe after what has been taken from it.
func (p *pipe) endNow() {
	for range len(p.pieces) {
		p.accept(<-p.pieces)
	}
	p.err, p.isInterrupted = io.EOF, true
}

func (p *pipe) accept(next piece) {
	p.err = next.err
	if len(next.data) == 0 {
		return
	}
	if len(p.rest) == 0 {
		p.rest = next.data
	} else {
		p.rest = append(p.rest, next.data...)
	}
	p.hasGiven, p.silentPauses, p.isInLine = true, 0, next.data[len(next.data)-1] != '\n'
	if p.given += len(next.data); p.given >= fastSize {
		p.waited, p.given = 0, 0
	}
	if p.recorded != nil {
		p.recorded.Write(next.data)
		if p.recorded.Len() > maxRecorded+2*chunkSize {
			p.stopRecording()
		}
	}
}

func (p *pipe) isRecording() bool { return p.recorded != nil }

func (p *pipe) stopRecording() { p.recorded = nil }

// rewind goes back to the first byte.
func (p *pipe) rewind(keepRecording bool) {
	p.rest = bytes.Clone(p.recorded.Bytes())
	if !keepRecording {
		p.stopRecording()
	}
}

// CopyPipe copies r to its end, or until the context is done, which is no error.
func CopyPipe(ctx context.Context, w io.Writer, r io.Reader) (size int64, isInterrupted bool, err error) {
	pieces, done := make(chan piece, piecesAhead), make(chan struct{})
	defer close(done)
	go pump(alreadyOpen(r), pieces, done)
	p := &pipe{interrupt: ctx.Done(), pieces: pieces}
	size, err = io.Copy(w, p)
	return size, p.isInterrupted, err
}

func (l *savedLog) startPipe() {
	open := l.parts[0].open
	if l.parts[0].Path == StdinName {
		open = alreadyOpen(l.reading.Stdin)
	}
	pieces := make(chan piece, piecesAhead)
	l.pipe.pieces, l.pipe.failed, l.pipe.recorded = pieces, l.ctx.Done(), &bytes.Buffer{}
	if l.reading.Idle != nil {
		l.pipe.onPause = l.pause
	}
	go pump(open, pieces, l.ctx.Done())
}

func (l *savedLog) isInterrupted() bool { return l.pipe != nil && l.pipe.isInterrupted }

// pause passes on what a live pipe has given so far.
func (l *savedLog) pause() error {
	if l.stopped != nil || (!l.pipe.hasGiven && l.pipe.silentPauses < startPauses) {
		return l.stopped
	}
	if err := l.text.decodeWaiting(); err != nil {
		return err
	}
	// A program writes an entry all at once. Silence within a line is the network's doing.
	isSilent := l.pipe.silentPauses >= quietPauses && !l.pipe.isInLine
	if isSilent {
		l.text.decoder.Release(l.text.out)
	} else if !l.pipe.isInLine {
		l.text.decoder.EmitWhole(l.text.out)
	}
	l.pauses++
	if l.handOver() == nil {
		l.stopped = l.announcePause(isSilent || l.pauses >= quietPauses)
	}
	return l.stopped
}

func (l *savedLog) announcePause(isQuiet bool) error {
	if !l.isYearSettled && !l.undated.isEmpty() {
		if err := l.settleYear(); err != nil {
			return err
		}
	}
	if l.messages == nil {
		if err := l.offerToStream(); err != nil || l.messages == nil {
			return err
		}
	}
	return l.send(message{isPause: true, isQuiet: isQuiet})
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
