package apiserverlogreceiver

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
)

// files holds a decoder for each path. Between two calls of the file consumer a
// decoder holds no line, only what helps with later ones: the year, the
// version, the latest webhook failures.
type files struct {
	mu     sync.Mutex
	byPath map[string]*file
}

type file struct {
	// mu is for a path that names a new file while its old one is still being read.
	mu      sync.Mutex
	decoder *stream.Decoder
}

func (f *files) get(path string, options stream.Options) *file {
	base, _ := envelope.SplitRotation(path)
	f.mu.Lock()
	state, live := f.byPath[path], f.byPath[base]
	f.mu.Unlock()
	if state != nil {
		return state
	}
	state = &file{decoder: stream.NewDecoder(options, envelope.FromPath(path))}
	if live != nil {
		// The rest of a file that rotation has renamed goes on where its old name left off.
		live.mu.Lock()
		state.decoder = live.decoder.Successor(envelope.FromPath(path))
		live.mu.Unlock()
	}
	state.decoder.SetPath(path)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byPath[path] = state
	return state
}

// forgetGone frees the state of files that no longer exist.
func (f *files) forgetGone() {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.byPath, func(path string, _ *file) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}
