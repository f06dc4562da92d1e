package main

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klogtrace/klogtrace/internal/tempfile"
)

func isOpenAs(stream any, info fs.FileInfo) bool {
	file, ok := stream.(fs.File)
	if !ok {
		return false
	}
	opened, err := file.Stat()
	return err == nil && os.SameFile(opened, info)
}

// streamTo returns the standard stream that writes to a file, or nil. To open
// /dev/stdout anew would lose the shell's ">>", and fails for a socket.
func (env *environment) streamTo(info fs.FileInfo) io.Writer {
	for _, stream := range []io.Writer{env.stdout, env.stderr} {
		if isOpenAs(stream, info) {
			return stream
		}
	}
	return nil
}

// output is where a result is written. It ends with either commit or discard.
type output interface {
	io.Writer
	// commit says that the result is complete.
	commit() error
	// discard says that there is no result, and leaves a file as it was before the run.
	discard()
}

// openOutput takes "" and "-" for standard output.
func openOutput(env *environment, path string, logs privacy) (output, error) {
	if path == "" || path == "-" {
		return standardStream{env.stdout}, nil
	}
	info, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil && env.streamTo(info) != nil {
		return standardStream{env.streamTo(info)}, nil
	}
	var file *os.File
	// To open a named pipe waits for its reader.
	waits.during(func() { file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, logs.modeOfNewFile()) })
	switch {
	case err != nil:
		return nil, err
	case info == nil || !info.Mode().IsRegular():
		return directOutput{watchedFile{file}, isNew}, nil
	}
	draft, err := createDraft(filepath.Dir(path))
	if err != nil {
		// A file can be writable in a folder that is not.
		draft, err = tempfile.Create(os.TempDir())
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return replacement{draft, file, logs}, nil
}

type standardStream struct{ io.Writer }

func (standardStream) commit() error { return nil }
func (standardStream) discard()      {}

// directOutput has nothing to lose: it is a new file, a device or a pipe.
type directOutput struct {
	watchedFile
	isNew bool
}

func (o directOutput) commit() error { return o.Close() }

func (o directOutput) discard() {
	_ = o.Close()
	// If the name is a link, the link was there before the run.
	if created, err := filepath.EvalSymlinks(o.Name()); err == nil && o.isNew {
		_ = os.Remove(created)
	}
}

// replacement collects the result in a draft, which has no name, so that a killed process
// leaves none behind. The draft then takes the earlier file's place, or else is copied into it.
type replacement struct {
	draft, target *os.File
	logs          privacy
}

func (r replacement) Write(p []byte) (int, error) { return r.draft.Write(p) }

func (r replacement) commit() error {
	defer r.draft.Close()
	return cmp.Or(r.replace(), r.target.Close())
}

func (r replacement) discard() { _, _ = r.draft.Close(), r.target.Close() }

func (r replacement) replace() error {
	if err := r.logs.restrict(r.target); err != nil || swapIn(r.draft, r.target) {
		return err
	}
	newSize, draftErr := r.draft.Seek(0, io.SeekEnd)
	oldSize, targetErr := r.target.Seek(0, io.SeekEnd)
	if err := cmp.Or(draftErr, targetErr); err != nil {
		return err
	}
	// The file grows first, so that a full disk shows while the earlier content is whole.
	if err := appendEmptyLines(r.target, newSize-oldSize); err != nil {
		return errors.Join(err, r.target.Truncate(oldSize))
	}
	// From here a kill leaves the beginning of the result, and never a mix of two.
	if err := r.target.Truncate(0); err != nil {
		return err
	}
	_, err := io.Copy(io.NewOffsetWriter(r.target, 0), io.NewSectionReader(r.draft, 0, newSize))
	return err
}

func appendEmptyLines(to io.Writer, count int64) (err error) {
	lines := bytes.Repeat([]byte{'\n'}, 64<<10)
	for ; count > 0 && err == nil; count -= int64(len(lines)) {
		_, err = to.Write(lines[:min(count, int64(len(lines)))])
	}
	return err
}
