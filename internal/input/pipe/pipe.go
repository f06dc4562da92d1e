// Package pipe reads an input that may block for ever, in a way that can be interrupted.
package pipe

import (
	"bytes"
	"io"
	"time"
)

const (
	// maxRecorded is how much of a pipe is kept, so that it can be read again once its year or zone shows.
	maxRecorded = 8 << 20
	// A live pipe pauses each time that it has made its reader wait for pauseTime
	// without giving fastSize bytes. So a fast pipe is read exactly as a file is.
	pauseTime = 500 * time.Millisecond
	fastSize  = 256 << 10
	// piecesAhead is how many reads of a pipe may wait to be decoded.
	piecesAhead = 4
	pieceSize   = 64 << 10
)

// Pipe is such an input. It keeps its first bytes, so that they can be read again.
type Pipe struct {
	// interrupt makes the pipe end, and failed makes it end because nobody reads on.
	interrupt, failed <-chan struct{}
	// onPause is nil unless the pipe is live. It is called from within Read.
	onPause func() error

	pieces <-chan piece
	rest   []byte
	err    error

	waited time.Duration
	given  int
	// SilentPauses counts the pauses since the latest byte.
	SilentPauses int
	HasGiven     bool
	// IsInLine is set if the latest byte is not the end of a line.
	IsInLine      bool
	IsInterrupted bool
	// recorded is nil once the pipe cannot be rewound.
	recorded *bytes.Buffer
}

type piece struct {
	data []byte
	err  error
}

// Start begins to read. The pipe ends when interrupt or failed is closed. If onPause is set, the pipe is live.
func Start(open func() (io.ReadCloser, error), interrupt, failed <-chan struct{}, onPause func() error) *Pipe {
	pieces := make(chan piece, piecesAhead)
	go pump(open, pieces, failed)
	return &Pipe{interrupt: interrupt, failed: failed, onPause: onPause, pieces: pieces, recorded: &bytes.Buffer{}}
}

// pump runs on a goroutine of its own, which a read that never returns leaves behind.
func pump(open func() (io.ReadCloser, error), pieces chan<- piece, failed <-chan struct{}) {
	r, err := open()
	if err != nil {
		pieces <- piece{err: err}
		return
	}
	defer r.Close()
	for buf := make([]byte, pieceSize); err == nil; {
		var n int
		n, err = r.Read(buf)
		select {
		case pieces <- piece{bytes.Clone(buf[:n]), err}:
		case <-failed:
			return
		}
	}
}

func (p *Pipe) Read(buf []byte) (int, error) {
	for len(p.rest) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		if p.HasMore() {
			continue
		}
		p.waited, p.given = 0, 0
		p.SilentPauses++
		if err := p.onPause(); err != nil {
			return 0, err
		}
	}
	n := copy(buf, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

// HasMore waits for more bytes or for the end. It returns false if a pause comes first.
func (p *Pipe) HasMore() bool {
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
func (p *Pipe) endNow() {
	for range len(p.pieces) {
		p.accept(<-p.pieces)
	}
	p.err, p.IsInterrupted = io.EOF, true
}

func (p *Pipe) accept(next piece) {
	p.err = next.err
	if len(next.data) == 0 {
		return
	}
	if len(p.rest) == 0 {
		p.rest = next.data
	} else {
		p.rest = append(p.rest, next.data...)
	}
	p.HasGiven, p.SilentPauses, p.IsInLine = true, 0, next.data[len(next.data)-1] != '\n'
	if p.given += len(next.data); p.given >= fastSize {
		p.waited, p.given = 0, 0
	}
	if p.recorded != nil {
		p.recorded.Write(next.data)
		if p.recorded.Len() > maxRecorded+2*pieceSize {
			p.StopRecording()
		}
	}
}

// CanRewind reports whether all that the pipe has given is still kept.
func (p *Pipe) CanRewind() bool { return p.recorded != nil }

// StopRecording frees what Rewind would need.
func (p *Pipe) StopRecording() { p.recorded = nil }

// Rewind goes back to the first byte.
func (p *Pipe) Rewind() { p.rest = bytes.Clone(p.recorded.Bytes()) }
