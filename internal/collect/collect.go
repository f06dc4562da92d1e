// Package collect fetches the logs of a control plane into a bundle. It only
// reads, and it goes on past what it cannot get, since a cluster is sick when its
// logs are needed. Only the command may import it: it brings in client-go.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
)

// Source is where logs come from: a Cluster or a Machine.
type Source interface {
	// collect returns an error only if it finds no control plane to ask.
	collect(ctx context.Context, r *run) error
}

// Options are the settings of a run.
type Options struct {
	// Output is a new archive, or a new or empty folder.
	Output string
	Now    time.Time
	// Since leaves out what was last written before it, unless it is zero.
	Since time.Time
	// Received counts bytes as they arrive.
	Received *atomic.Int64
	// Progress is told of each step, one call at a time.
	Progress func(string)
}

// Run writes a bundle and returns its manifest. If ctx ends, the bundle has what
// came until then. If no log was got, there is a manifest but no bundle.
func Run(ctx context.Context, source Source, options Options) (*manifest.Manifest, error) {
	b, err := newBundle(options.Output)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &run{Options: options, bundle: b, abort: abort, manifest: manifest.Manifest{
		Version: manifest.Version, CollectedAt: options.Now.UTC(), Since: options.Since.UTC(),
		Got: []manifest.File{}, Lacking: []manifest.Gap{},
	}}
	err = source.collect(ctx, r)
	if failed, ok := errors.AsType[writeError](context.Cause(ctx)); ok {
		err = fmt.Errorf("cannot write %s: %w", options.Output, failed.error)
	}
	m := &r.manifest
	slices.SortFunc(m.Got, func(a, b manifest.File) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortFunc(m.Lacking, func(a, b manifest.Gap) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Component, b.Component), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Detail, b.Detail))
	})
	if err != nil || len(m.Got) == 0 {
		b.discard()
		return m, err
	}
	return m, b.finish(m)
}

// run is the state of one Run. Its methods may be called at the same time.
type run struct {
	Options
	bundle *bundle
	abort  context.CancelCauseFunc

	mutex    sync.Mutex
	manifest manifest.Manifest
	// found holds the components that were seen to exist, whether or not their logs were got.
	found []string
}

// content is a log that is being read.
type content struct {
	io.ReadCloser
	// modified is zero if it is not known.
	modified time.Time
}

// save copies a log to its path on its host, and closes it. After an error the
// bundle has the lines that came whole. An empty log leaves no file.
func (r *run) save(log manifest.Log, name string, from content) (saved bool, err error) {
	defer from.Close()
	file := manifest.File{Log: log, Path: path.Join(log.Host, name)}
	file.Bytes, err = r.bundle.write(file.Path, from.modified, func(w io.Writer) error {
		return copyWithoutSecrets(w, countingReader{from, r.Received})
	})
	if failed, ok := errors.AsType[writeError](err); ok {
		r.abort(failed)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.forget(file.Path)
	if file.Bytes > 0 {
		r.manifest.Got = append(r.manifest.Got, file)
		r.Progress("got " + file.Path)
	}
	return file.Bytes > 0, err
}

// remove takes a file out of the bundle again.
func (r *run) remove(host, name string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.forget(path.Join(host, name))
	r.bundle.remove(path.Join(host, name))
}

func (r *run) forget(path string) {
	r.manifest.Got = slices.DeleteFunc(r.manifest.Got, func(f manifest.File) bool { return f.Path == path })
}

func (r *run) lack(gaps ...manifest.Gap) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, gap := range gaps {
		if !slices.Contains(r.manifest.Lacking, gap) {
			r.manifest.Lacking = append(r.manifest.Lacking, gap)
		}
	}
}

func (r *run) find(component string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.found = append(r.found, component)
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// maxAtOnce bounds the hosts that are read at once, and the containers on each.
const maxAtOnce = 5

// each calls do for several items at once, so that the waits for a sick server overlap.
func each[T any](items []T, do func(int, T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, maxAtOnce)
	for i, item := range items {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			do(i, item)
		})
	}
	running.Wait()
}
