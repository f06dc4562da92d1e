package input

import (
	"bytes"
	"context"
	"io"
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
