package files

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klogtrace/klogtrace/internal/input/scratch"
	"github.com/klogtrace/klogtrace/internal/input/text"
	"github.com/klogtrace/klogtrace/internal/stoppable"
	"github.com/klogtrace/klogtrace/internal/unpack"
)

// An archive, with the archives in it, may expand to maxExpansion times its size,
// but always to minUnpacked and never past maxUnpacked.
const (
	maxExpansion = 200
	minUnpacked  = 256 << 20
	maxUnpacked  = 16 << 30
	maxMembers   = 100_000
	// maxNesting allows a bundle that holds one archive for each node.
	maxNesting = 3
)

const (
	zipMark = "PK\x03\x04"
	// zipEncrypted is a flag of a member. The zip package does not look at it.
	zipEncrypted = 1
)

var (
	errNoArchive = errors.New("it is no archive")
	errCutZip    = errors.New("the zip file is cut off or damaged; copy it again")
	errEncrypted = errors.New("it has a password; unpack it first")
	errExpands   = errors.New("it expands past the limit of 100,000 files, 16 GiB, or 200 times its size and 256 MiB; unpack the logs that you need")
)

func isArchive(file File) bool {
	name, isCompressed := unpack.CutSuffix(strings.ToLower(file.Path))
	return file.Info != nil && file.Info.Mode().IsRegular() && (path.Ext(name) == ".tar" || path.Ext(name) == ".zip" || (isCompressed && holdsTar(file)))
}

// holdsTar finds a bundle that is named after its compression alone.
func holdsTar(file File) bool {
	raw, err := file.Open()
	if err != nil {
		return false
	}
	defer raw.Close()
	_, plain, err := text.Decompress(raw, nil)
	if err == nil {
		_, err = tar.NewReader(plain).Next()
	}
	return err == nil
}

// Unpack puts the members of each archive in its place. They are copied into the
// one temporary file, so their names are never used as paths on this machine.
func Unpack(ctx context.Context, files []File, space *scratch.Space, bytesRead *atomic.Int64) (unpacked []File, problems []error) {
	if !slices.ContainsFunc(files, isArchive) {
		return files, nil
	}
	// A folder often holds a bundle, and also what was unpacked from it.
	onDisk := map[string][]File{}
	for _, file := range files {
		if file.Found {
			onDisk[filepath.Base(file.Path)] = append(onDisk[filepath.Base(file.Path)], file)
		}
	}
	isOnDisk := func(member File) bool {
		return slices.ContainsFunc(onDisk[filepath.Base(member.Path)], func(file File) bool {
			return file.Info.Size() == member.Info.Size() && oneBeginsTheOther(file, member)
		})
	}
	for _, file := range files {
		if !isArchive(file) {
			unpacked = append(unpacked, file)
			continue
		}
		u := unpacker{ctx: ctx, space: space, room: min(maxUnpacked, max(minUnpacked, maxExpansion*file.Info.Size()))}
		if err := u.add(file, 1); errors.Is(err, errExpands) {
			u.members, u.problems = nil, []error{ReadError(file.Path, errExpands)}
		}
		bytesRead.Add(file.Info.Size())
		unpacked = append(unpacked, slices.DeleteFunc(withoutCopies(u.members), func(f File) bool { return f.IsMember && isOnDisk(f) })...)
		problems = append(problems, u.problems...)
	}
	return inRotationOrder(unpacked), problems
}

// unpacker unpacks one archive, with those in it.
type unpacker struct {
	ctx      context.Context
	space    *scratch.Space
	room     int64
	entries  int
	members  []File
	problems []error
}

// add returns only errExpands. Of a damaged archive, it keeps what can be read.
func (u *unpacker) add(file File, depth int) error {
	if !isArchive(file) || depth > maxNesting {
		u.members = append(u.members, file)
		return nil
	}
	members, err := u.read(file)
	switch {
	case errors.Is(err, errExpands):
		return err
	case errors.Is(err, errNoArchive):
		u.members = append(u.members, file) // It may be a log with a wrong name. If not, its reader says what it is.
	case err != nil:
		u.problems = append(u.problems, ReadError(file.Path, err))
	}
	slices.SortStableFunc(members, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	for _, member := range members {
		if err := u.add(member, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) read(archive File) ([]File, error) {
	content := archive.Content
	if content == nil {
		opened, err := os.Open(archive.Path)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		content = io.NewSectionReader(opened, 0, archive.Info.Size())
	}
	if strings.HasSuffix(strings.ToLower(archive.Path), ".zip") {
		return u.readZip(archive, content)
	}
	return u.readTar(archive, io.NewSectionReader(content, 0, content.Size()))
}

func (u *unpacker) readTar(archive File, raw io.Reader) (members []File, err error) {
	if _, raw, err = text.Decompress(raw, nil); err != nil {
		return nil, errNoArchive
	}
	for reader, isFirst := tar.NewReader(raw), true; ; isFirst = false {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return members, nil
		case err != nil && isFirst:
			return nil, errNoArchive
		case err != nil:
			return members, err
		}
		if err = u.count(header.Size); err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeLink || !isWanted(header.FileInfo()) {
			continue
		}
		member, err := u.copy(archive, header.Name, header.FileInfo(), reader)
		members = append(members, member)
		if err != nil {
			return members, err
		}
	}
}

func (u *unpacker) readZip(archive File, content *io.SectionReader) (members []File, err error) {
	reader, err := zip.NewReader(content, content.Size())
	if err != nil {
		if head, _, _ := text.ReadHead(io.NewSectionReader(content, 0, content.Size()), len(zipMark), nil); string(head) == zipMark {
			return nil, errCutZip
		}
		return nil, errNoArchive
	}
	// A member's reader fails if there is more than this size.
	for _, file := range reader.File {
		if err = u.count(file.FileInfo().Size()); err != nil {
			return nil, err
		}
	}
	for _, file := range reader.File {
		if !isWanted(file.FileInfo()) {
			continue
		}
		if file.Flags&zipEncrypted != 0 {
			u.problems = append(u.problems, ReadError(archive.Path, fmt.Errorf("%s: %w", file.Name, errEncrypted)))
			continue
		}
		packed, err := file.Open()
		if err == nil {
			var member File
			member, err = u.copy(archive, file.Name, file.FileInfo(), packed)
			members, err = append(members, member), errors.Join(err, packed.Close())
		}
		if u.ctx.Err() != nil {
			return nil, u.ctx.Err()
		}
		if err != nil {
			u.problems = append(u.problems, ReadError(archive.Path, fmt.Errorf("%s: %w", file.Name, err)))
		}
	}
	return members, nil
}

// count takes an entry's size from its header, before anything is unpacked.
func (u *unpacker) count(size int64) error {
	if u.entries++; u.entries > maxMembers || size < 0 || size > u.room {
		return errExpands
	}
	u.room -= size
	return nil
}

func (u *unpacker) copy(archive File, name string, info fs.FileInfo, r io.Reader) (File, error) {
	content, err := u.space.Store(stoppable.Reader(u.ctx, r))
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))
	return File{Path: archive.Path + filepath.FromSlash(name), Info: info, Found: true, Content: content, IsMember: true}, err
}
