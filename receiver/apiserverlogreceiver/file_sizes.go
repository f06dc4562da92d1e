package apiserverlogreceiver

import (
	"io/fs"
	"os"
	"slices"
	"sync"
)

// fileSizes finds the files that have become shorter. If one has kept its first
// bytes, the file consumer takes it for the same file, and waits for it to grow
// past the old offset.
type fileSizes struct {
	mu sync.Mutex
	// largest holds each file as it was when it was largest.
	largest map[string]fs.FileInfo
}

// note looks at a file that is being read. isFromStart says that it is read as a new one.
func (s *fileSizes) note(path string, isFromStart bool) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.largest == nil {
		s.largest = map[string]fs.FileInfo{}
	}
	if before := s.largest[path]; isFromStart || !os.SameFile(before, info) || info.Size() > before.Size() {
		s.largest[path] = info
	}
}

// takeShortened returns the files that have become shorter, and forgets them and those that are gone.
func (s *fileSizes) takeShortened() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, before := range s.largest {
		switch info, err := os.Stat(path); {
		case err != nil || !os.SameFile(before, info):
			delete(s.largest, path)
		case info.Size() > 0 && info.Size() < before.Size():
			delete(s.largest, path)
			paths = append(paths, path)
		}
	}
	return paths
}

// shortenedMeanwhile returns the files that are shorter than the checkpoint says, as a power loss can leave them.
func (t *tailer) shortenedMeanwhile() []string {
	return slices.DeleteFunc(t.files.paths.match(), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || isCompressed(path) || info.Size() >= t.files.progress.of(headOf(path))
	})
}
