package apiserverlogreceiver

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/traffic"
)

// files holds a decoder for each path. Between two calls of the file consumer a
// decoder holds no line, only what helps with later ones: the year, the
// version, the latest webhook failures.
type files struct {
	config   *Config
	paths    *logPaths
	options  stream.Options
	text     *textReader
	progress progress
	// catchingUp is held by the one file whose decoder reads earlier text.
	catchingUp sync.Mutex

	mu     sync.Mutex
	byPath map[string]*file
	// announced goes by the live name of a log, and is as of the latest checkpoint.
	announced map[string][]stream.Announced
	// parts holds the files of each log, oldest first. It is made when a poll first needs it.
	parts map[string][]string
}

type file struct {
	// mu is for a path that names a new file while its old one is still being read.
	mu      sync.Mutex
	decoder *stream.Decoder
	// info is the file that the decoder reads, and next the offset that it has
	// come to. That is 0 if the decoder is ahead of what was delivered.
	info fs.FileInfo
	next int64
	// hasNews is set if the decoder has read anything since the latest checkpoint.
	hasNews bool

	traffic traffic.Reporter
	// silence is how long ago it was last read.
	silence time.Duration
}

// decode calls use with a file whose decoder has seen what lies before the piece.
func (f *files) decode(ctx context.Context, p *piece, use func(*file)) {
	f.mu.Lock()
	state := f.byPath[p.path]
	if state == nil {
		state = &file{}
		f.byPath[p.path] = state
	}
	f.mu.Unlock()

	state.mu.Lock()
	defer state.mu.Unlock()
	if p.start == 0 || p.start != state.next {
		f.catchUp(ctx, state, p)
	}
	if ctx.Err() == nil {
		state.silence = 0
		use(state)
	}
	if state.next, state.hasNews = p.end, true; ctx.Err() != nil {
		state.next, state.hasNews = 0, false
	}
}

// endPoll runs when no file is being read. Only then has each older part of a log
// been read, which must not get the version that a newer one announces.
func (f *files) endPoll() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.parts = nil
	for path, state := range f.byPath {
		if !state.hasNews {
			continue
		}
		state.hasNews = false
		if f.paths.liveName(path) == path {
			f.announced[path] = state.decoder.Announced()
		}
	}
}

func (f *files) recall(announced map[string][]stream.Announced) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.Copy(f.announced, announced)
}

func (f *files) allAnnounced() map[string][]stream.Announced {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := maps.Clone(f.announced)
	maps.DeleteFunc(all, func(_ string, announced []stream.Announced) bool { return len(announced) == 0 })
	return all
}

// forgetGone frees the state of files that no longer exist.
func (f *files) forgetGone() {
	f.paths.forgetGone()
	parts := f.paths.listParts()
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.announced, func(live string, _ []stream.Announced) bool { return parts[live] == nil })
	maps.DeleteFunc(f.byPath, func(path string, _ *file) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}
