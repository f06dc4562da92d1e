package collect

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/collect/manifest"
)

// Logs name users and objects, so only the owner may read a bundle.
const (
	fileMode   = 0o600
	folderMode = 0o700
)

// bundle is a folder that is being filled. An archive is packed from one at the
// end, since tar needs a file's size before its content.
type bundle struct {
	dir string
	// archive is nil if the folder is the result.
	archive *os.File
	// isNew is set if the folder was not there before the run.
	isNew bool
}

// writeError is a failure of our own disk, which no other log will get past.
type writeError struct{ error }

// archiveStem returns the name of an archive without its ending.
func archiveStem(output string) (stem string, isArchive bool) {
	name := filepath.Base(output)
	for _, ending := range []string{".tar.gz", ".tgz"} {
		if at := len(name) - len(ending); at >= 0 && strings.EqualFold(name[at:], ending) {
			return cmp.Or(strings.Trim(name[:at], "."), "logs"), true
		}
	}
	return "", false
}

// CheckOutput refuses a name that no bundle can have, and one that is taken.
func CheckOutput(output string) error {
	_, isArchive := archiveStem(output)
	switch ending := strings.ToLower(filepath.Ext(output)); {
	case output == "" || output == "-":
		return errors.New("name the output: -o FILE.tar.gz or -o DIR")
	case !isArchive && (ending == ".zip" || ending == ".tar" || ending == ".gz"):
		return fmt.Errorf("-o %s: an archive's name must end in .tar.gz or .tgz", output)
	}
	if _, err := os.Lstat(output); err != nil {
		return nil // To create it will show any error but that it is new.
	}
	if entries, err := os.ReadDir(output); isArchive || err != nil || len(entries) > 0 {
		return fmt.Errorf("-o %s exists; name a new file, or a new or empty folder", output)
	}
	return nil
}

func newBundle(output string) (*bundle, error) {
	if err := CheckOutput(output); err != nil {
		return nil, err
	}
	stem, isArchive := archiveStem(output)
	if !isArchive {
		_, err := os.Stat(output)
		return &bundle{dir: output, isNew: err != nil}, cmp.Or(os.MkdirAll(output, folderMode), os.Chmod(output, folderMode))
	}
	archive, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return nil, err
	}
	// Beside the archive, because the folder for temporary files is often in memory.
	work, err := os.MkdirTemp(filepath.Dir(output), stem+".part-")
	if err != nil {
		return nil, errors.Join(err, archive.Close(), os.Remove(output))
	}
	return &bundle{dir: filepath.Join(work, stem), archive: archive, isNew: true}, nil
}

// path refuses a name that leads out of the bundle. Names come from servers.
func (b *bundle) path(name string) (string, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return "", fmt.Errorf("%q is no safe name for a file", name)
	}
	return filepath.Join(b.dir, local), nil
}

// write makes a file of what fill writes, and returns its size.
func (b *bundle) write(name string, modified time.Time, fill func(io.Writer) error) (int64, error) {
	path, err := b.path(name)
	if err != nil {
		return 0, err
	}
	if err = os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return 0, writeError{err}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return 0, writeError{err}
	}
	// The buffer keeps a write's error, so that Flush tells it from one of reading.
	buffer := bufio.NewWriterSize(file, 64<<10)
	fillErr, flushErr := fill(buffer), buffer.Flush()
	size, seekErr := file.Seek(0, io.SeekCurrent)
	// The file's time tells the year of a log that has none.
	if err = cmp.Or(flushErr, seekErr, file.Close(), os.Chtimes(path, modified, modified)); err != nil {
		return 0, writeError{err}
	}
	if size == 0 {
		b.remove(name)
	}
	return size, fillErr
}

func (b *bundle) remove(name string) {
	if path, err := b.path(name); err == nil {
		_ = os.Remove(path) // It may never have been written.
	}
}

// beginning returns the first bytes of a file, or nothing.
func (b *bundle) beginning(name string, size int64) []byte {
	file, err := os.OpenInRoot(b.dir, filepath.FromSlash(name))
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, size))
	return head
}

// discard leaves things as they were before the run.
func (b *bundle) discard() {
	switch {
	case b.archive != nil:
		_, _, _ = b.archive.Close(), os.Remove(b.archive.Name()), os.RemoveAll(filepath.Dir(b.dir))
	case b.isNew:
		_ = os.RemoveAll(b.dir)
	default:
		entries, _ := os.ReadDir(b.dir)
		for _, entry := range entries {
			_ = os.RemoveAll(filepath.Join(b.dir, entry.Name()))
		}
	}
}

func (b *bundle) finish(m *manifest.Manifest) error {
	_, err := b.write(manifest.FileName, time.Time{}, m.Write)
	if b.archive != nil {
		if err = cmp.Or(err, pack(b.archive, os.DirFS(filepath.Dir(b.dir))), b.archive.Close()); err == nil {
			return os.RemoveAll(filepath.Dir(b.dir))
		}
		_ = os.Remove(b.archive.Name())
	}
	if err != nil {
		return fmt.Errorf("cannot finish the bundle: %w; the logs are in %s", err, b.dir)
	}
	return nil
}

func pack(to io.Writer, files fs.FS) error {
	buffer := bufio.NewWriter(to)
	compressed := gzip.NewWriter(buffer)
	archive := tar.NewWriter(compressed)
	return cmp.Or(archive.AddFS(files), archive.Close(), compressed.Close(), buffer.Flush())
}
