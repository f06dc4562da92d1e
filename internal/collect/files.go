package collect

import (
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// maxRotations bounds how often a log is read again because it was rotated meanwhile.
const maxRotations = 3

var errKeepsRotating = errors.New("it was rotated faster than it could be read")

// copied tells how the copying of a folder's logs went.
type copied struct {
	// exists is set if the folder has such a log, and saved if a line of it is in the bundle.
	exists, saved bool
	// live are the paths of the files that are not rotated, and liveFailed is set if one did not come whole.
	live       []string
	liveFailed bool
	gaps       []manifest.Gap
}

// listing is the logs of a folder. Names lack the ".gz", which a file can gain at any moment.
type listing struct {
	live, rotated []string
	compressed    map[string]bool
}

func (h *host) listLogs(ctx context.Context, dir string, isLog func(name string) bool) (listing, error) {
	names, err := h.files.list(ctx, dir)
	l := listing{compressed: map[string]bool{}}
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		plain, isCompressed := strings.CutSuffix(name, ".gz")
		switch base, _ := envelope.SplitRotation(name); {
		case isLog(name):
			l.live = append(l.live, name)
		// While a file is being compressed, only the plain one is whole.
		case isLog(base) && (!isCompressed || !slices.Contains(names, plain)):
			l.rotated, l.compressed[plain] = append(l.rotated, plain), isCompressed
		}
	}
	return l, err
}

// copyFile copies one log with its rotated parts.
func (h *host) copyFile(ctx context.Context, r *run, log manifest.Log, name string) copied {
	isLog := func(file string) bool { return file == path.Base(name) }
	return h.copyLogs(ctx, r, log, path.Dir(name), isLog, func(string, []string) manifest.Kind { return log.Kind })
}

// copyLogs copies the logs of a folder, and then their rotated parts, newest first.
// kindOf tells the kind of one of the live files.
func (h *host) copyLogs(ctx context.Context, r *run, log manifest.Log, dir string,
	isLog func(name string) bool, kindOf func(name string, live []string) manifest.Kind,
) (result copied) {
	files, err := h.listLogs(ctx, dir, isLog)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			result.gaps = append(result.gaps, gapOf(log, false, err))
		}
		return result
	}
	rotated := log
	if log.Kind != manifest.Audit {
		rotated.Kind = manifest.Rotated
	}
	take := func(log manifest.Log, name string, isCompressed bool) bool {
		saved, err := h.copyPart(ctx, r, log, path.Join(dir, name), isCompressed)
		if result.saved = result.saved || saved; err != nil {
			result.gaps = append(result.gaps, gapOf(log, saved, err))
		}
		return err == nil
	}
	// A rotation while a live file is read would put its lines into the bundle twice,
	// or not at all. The list of files shows whether there was one.
	for round := 1; ; round++ {
		result = copied{exists: len(files.live)+len(files.rotated) > 0}
		for _, name := range files.live {
			log.Kind = kindOf(name, files.live)
			result.live = append(result.live, path.Join(dir, name))
			result.liveFailed = !take(log, name, false) || result.liveFailed
		}
		if !result.exists {
			break
		}
		after, err := h.listLogs(ctx, dir, isLog)
		if err != nil || !slices.ContainsFunc(after.rotated, func(name string) bool { return !slices.Contains(files.rotated, name) }) {
			break
		}
		if round == maxRotations {
			result.gaps = append(result.gaps, gapOf(rotated, false, errKeepsRotating))
			break
		}
		for _, name := range result.live {
			r.remove(h.name, name)
		}
		files = after
	}
	for _, name := range files.rotated {
		// After one wait in vain, the others would be in vain too.
		if !take(rotated, name, files.compressed[name]) && result.gaps[len(result.gaps)-1].Reason == manifest.TimedOut {
			result.gaps[len(result.gaps)-1].Partial = false
			break
		}
	}
	return result
}

// copyPart saves a file without compression, since its audit events must be read.
func (h *host) copyPart(ctx context.Context, r *run, log manifest.Log, name string, isCompressed bool) (saved bool, err error) {
	var file content
	if !isCompressed {
		file, err = h.files.open(ctx, name, r.Since)
		isCompressed = errors.Is(err, fs.ErrNotExist)
	}
	if isCompressed {
		if file, err = h.files.open(ctx, name+".gz", r.Since); errors.Is(err, fs.ErrNotExist) {
			return false, errors.New(name + " was removed before it could be read")
		}
	}
	if errors.Is(err, errUnchanged) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if isCompressed {
		plain, err := gzip.NewReader(file.ReadCloser)
		if err != nil {
			return false, errors.Join(err, file.Close())
		}
		file.ReadCloser = readCloser{plain, file.ReadCloser}
	}
	return r.save(log, name, file)
}
