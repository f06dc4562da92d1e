// Package scratch keeps what must wait while logs are read.
package scratch

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/klogtrace/klogtrace/internal/tempfile"
)

// MaxInMemory is how much all logs together may keep in memory until their turn comes.
const MaxInMemory = 8 << 20

// Space is where one reading keeps what must wait: a little in memory, and the
// rest in one temporary file, which is made when first needed.
type Space struct {
	inMemory atomic.Int64

	mutex sync.Mutex
	file  *os.File
	size  int64
}

// Reserve reports whether size more bytes may stay in memory. If so, Release gives them back.
func (s *Space) Reserve(size int) bool {
	if s.inMemory.Add(int64(size)) <= MaxInMemory {
		return true
	}
	s.Release(size)
	return false
}

// Release undoes Reserve.
func (s *Space) Release(size int) { s.inMemory.Add(-int64(size)) }

// Store copies r into the file. After an error, it returns what it could copy.
func (s *Space) Store(r io.Reader) (*io.SectionReader, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.file == nil {
		var err error
		if s.file, err = tempfile.Create(os.TempDir()); err != nil {
			return io.NewSectionReader(nil, 0, 0), fmt.Errorf("cannot make a temporary file: %w", err)
		}
	}
	n, err := io.Copy(io.NewOffsetWriter(s.file, s.size), r)
	s.size += n
	return io.NewSectionReader(s.file, s.size-n, n), err
}

// Close frees the temporary file.
func (s *Space) Close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is needed any more.
	}
}
