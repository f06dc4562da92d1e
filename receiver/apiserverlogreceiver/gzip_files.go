package apiserverlogreceiver

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	// gzipQuietTime is how long a gzip file must not have changed. One that was
	// finished only just now may have been unfinished when it was opened.
	gzipQuietTime = 2 * time.Second
	// gzipPatience is how long the writer of a gzip file may pause. After that
	// the file counts as cut off, and what it has is read.
	gzipPatience = 5 * time.Minute
	// endingSize is enough text to tell the end of a log from every other place in it.
	endingSize = 1 << 10
)

// gzipFiles knows the gzip files that are still being written, as logrotate
// does it, under their final name. The file consumer would read such a file as
// far as it goes, and could never resume in the middle of its stream.
type gzipFiles struct {
	mu sync.Mutex
	// byPath has the files that are put aside, and those that the current poll reads.
	byPath map[string]*gzipFile
}

type gzipFile struct {
	// isWhole is about the file at checkedSize.
	checkedSize int64
	isWhole     bool
	isPutAside  bool
}

// putAsideIfUnfinished reports whether the file must not be read yet.
// lastRead is the latest text that the file consumer has from it.
func (g *gzipFiles) putAsideIfUnfinished(path string, lastRead []byte) bool {
	if filepath.Ext(path) != ".gz" {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	file := g.byPath[path]
	if file == nil {
		file = &gzipFile{}
	}
	if g.byPath == nil {
		g.byPath = map[string]*gzipFile{}
	}
	g.byPath[path] = file
	// To put a file aside makes the file consumer forget how much of it was read before
	// it was compressed. So a new file stays, if it is plain that all of it is there.
	file.isPutAside = file.isPutAside || (!file.isFinished(path) && !gzipEndsWith(path, lastRead))
	return file.isPutAside
}

// takeFinished takes back the files that may be read now, and returns how many they are.
func (g *gzipFiles) takeFinished() (count int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for path, file := range g.byPath {
		if file.isPutAside && file.isFinished(path) {
			file.isPutAside = false
			count++
		}
	}
	maps.DeleteFunc(g.byPath, func(_ string, file *gzipFile) bool { return !file.isPutAside })
	return count
}

// patterns returns glob patterns for the files that are put aside.
func (g *gzipFiles) patterns() (patterns []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for path, file := range g.byPath {
		if file.isPutAside {
			patterns = append(patterns, strings.Map(maskSpecial, path))
		}
	}
	return patterns
}

// maskSpecial replaces what has a meaning in a pattern. Windows has no way to escape it.
func maskSpecial(r rune) rune {
	if r != filepath.Separator && strings.ContainsRune(`*[]{}\`, r) {
		return '?'
	}
	return r
}

func (f *gzipFile) isFinished(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return true
	}
	// A file server's clock may be ahead of ours.
	switch age := time.Since(info.ModTime()).Abs(); {
	case age > gzipPatience:
		return true
	case info.Size() == f.checkedSize:
		return f.isWhole
	case age < gzipQuietTime:
		return false
	}
	f.checkedSize, f.isWhole = info.Size(), !errors.Is(readGzip(path, io.Discard), io.ErrUnexpectedEOF)
	return f.isWhole
}

// gzipEndsWith reports whether the file is whole, and its text ends as the given one does.
func gzipEndsWith(path string, text []byte) bool {
	var got ending
	return len(text) > 0 && readGzip(path, &got) == nil && bytes.HasSuffix(got, endingOf(text))
}

// ending keeps the end of what is written to it.
type ending []byte

func endingOf(text []byte) ending { return text[max(0, len(text)-endingSize):] }

func (e *ending) Write(text []byte) (int, error) {
	*e = endingOf(append(*e, endingOf(text)...))
	return len(text), nil
}

func readGzip(path string, to io.Writer) error {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.Copy(to, text) //nolint:gosec // At most its end is kept.
	}
	return err
}
