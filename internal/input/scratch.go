package input

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/klogtrace/klogtrace/internal/tempfile"
)

// maxHeldInMemory is how much all logs together may keep in memory until their turn comes.
const maxHeldInMemory = 8 << 20

// scratch is where one reading keeps what must wait: a little in memory, and the
// rest in one temporary file, which is made when first needed.
type scratch struct {
	inMemory atomic.Int64

	mutex sync.Mutex
	file  *os.File
	size  int64
}

// reserve reports whether size more bytes may stay in memory. If so, release gives them back.
func (s *scratch) reserve(size int) bool {
	if s.inMemory.Add(int64(size)) <= maxHeldInMemory {
		return true
	}
	s.release(size)
	return false
}

func (s *scratch) release(size int) { s.inMemory.Add(-int64(size)) }

// store copies r into the file. After an error, it returns what it could copy.
func (s *scratch) store(r io.Reader) (*io.SectionReader, error) {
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

func (s *scratch) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is needed any more.
	}
}
