package main

import (
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// patience is how long, after SIGTERM, an output may take nothing.
	patience = time.Second
	// pieceSize is so little that a slow reader still shows progress.
	pieceSize = 16 << 10
)

// waitCounter counts the calls that wait for a reader. No context can end those.
type waitCounter struct{ begun, ended atomic.Int64 }

var waits waitCounter

func (w *waitCounter) during(call func()) {
	w.begun.Add(1)
	defer w.ended.Add(1)
	call()
}

// exitIfStuckAfterSIGTERM ends the process if it was told to stop, and nothing
// reads its output. Ctrl-C is left alone: a pager may read on later.
func exitIfStuckAfterSIGTERM() {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go func() {
		<-terminated
		signal.Stop(terminated)
		for {
			begun, ended := waits.begun.Load(), waits.ended.Load()
			time.Sleep(patience)
			if begun > ended && waits.ended.Load() == ended {
				os.Exit(exitFailed)
			}
		}
	}()
}

// watched returns a writer whose waits are counted, if the file has a reader to wait for.
func watched(file *os.File) io.Writer {
	if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return file
	}
	return watchedFile{file}
}

type watchedFile struct {
	writableFile
}

// writableFile leaves out the other ways in which an os.File can be written.
type writableFile interface {
	fs.File
	io.Writer
	Name() string
}

func (f watchedFile) Write(text []byte) (written int, err error) {
	for piece := range slices.Chunk(text, pieceSize) {
		var n int
		waits.during(func() { n, err = f.writableFile.Write(piece) })
		if written += n; err != nil {
			break
		}
	}
	return written, err
}
