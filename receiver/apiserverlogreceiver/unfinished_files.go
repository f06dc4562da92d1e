package apiserverlogreceiver

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/klogtrace/klogtrace/internal/unpack"
)

const (
	// quietTime is how long a compressed file must not have changed. One that was
	// finished only just now may have been unfinished when it was opened.
	quietTime = 2 * time.Second
	// writerPatience is how long the writer of a compressed file may pause. After that
	// the file counts as cut off, and what it has is read.
	writerPatience = 5 * time.Minute
	// originalPatience holds instead while the original is there, which its compressor removes last.
	originalPatience = 24 * time.Hour
	// endingSize is enough text to tell the end of a log from every other place in it.
	endingSize = 1 << 10
)

// unfinishedFiles knows the compressed files that are still being written, as logrotate
// does it, under their final name. The file consumer would read such a file as
// far as it goes, and could never resume in the middle of its stream.
type unfinishedFiles struct {
	mu sync.Mutex
	// byPath has the files that are put aside, and those that the current poll reads.
	byPath map[string]*compressedFile
}

type compressedFile struct {
	// isWhole is about the file at checkedSize.
	checkedSize int64
	isWhole     bool
	isPutAside  bool
}

// putAsideIfUnfinished reports whether the file must not be read yet.
// lastRead is the latest text that the file consumer has from it.
func (u *unfinishedFiles) putAsideIfUnfinished(path string, lastRead []byte) bool {
	if !isCompressed(path) {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	file := u.byPath[path]
	if file == nil {
		file = &compressedFile{}
	}
	if u.byPath == nil {
		u.byPath = map[string]*compressedFile{}
	}
	u.byPath[path] = file
	// To put a file aside makes the file consumer forget how much of it was read before
	// it was compressed. So a new file stays, if it is plain that all of it is there.
	file.isPutAside = file.isPutAside || (!file.isFinished(path) && !isAllThere(path, lastRead))
	return file.isPutAside
}

// takeFinished takes back the files that may be read now, and returns how many they are.
func (u *unfinishedFiles) takeFinished() (count int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for path, file := range u.byPath {
		if file.isPutAside && file.isFinished(path) {
			file.isPutAside = false
			count++
		}
	}
	maps.DeleteFunc(u.byPath, func(_ string, file *compressedFile) bool { return !file.isPutAside })
	return count
}

// patterns returns glob patterns for the files that are put aside.
func (u *unfinishedFiles) patterns() (patterns []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for path, file := range u.byPath {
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

func (f *compressedFile) isFinished(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return true
	}
	// A file server's clock may be ahead of ours.
	switch age := time.Since(info.ModTime()).Abs(); {
	case age > originalPatience, age > writerPatience && !hasOriginal(path):
		return true
	case info.Size() == f.checkedSize:
		return f.isWhole
	case age < quietTime:
		return false
	}
	f.checkedSize, f.isWhole = info.Size(), !errors.Is(copyText(io.Discard, path, wholeFile), io.ErrUnexpectedEOF)
	return f.isWhole
}

func hasOriginal(path string) bool {
	plain, _ := unpack.CutSuffix(path)
	_, err := os.Stat(plain)
	return err == nil
}

// isAllThere reports whether the file is whole and, if the file consumer unpacks it, ends with that text.
func isAllThere(path string, text []byte) bool {
	var got ending
	return len(text) > 0 && copyText(&got, path, wholeFile) == nil && len(got) > 0 && (isPacked(path) || bytes.HasSuffix(got, endingOf(text)))
}

// ending keeps the end of what is written to it.
type ending []byte

func endingOf(text []byte) ending { return text[max(0, len(text)-endingSize):] }

func (e *ending) Write(text []byte) (int, error) {
	*e = endingOf(append(*e, endingOf(text)...))
	return len(text), nil
}
