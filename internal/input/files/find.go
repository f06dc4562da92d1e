// Package files finds the files to read, in folders and archives, and puts the parts of each log in order.
package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// StdinName is the argument that stands for standard input.
const StdinName = "-"

// File is one input.
type File struct {
	Path string
	// Info is nil for standard input.
	Info fs.FileInfo
	// Found is set if the file was found in a folder. Such a file may be anything.
	Found bool

	// Content is set for a member of an archive, and for standard input that is a file.
	Content  *io.SectionReader
	IsMember bool
}

// Name returns what to call the file in a message.
func (f File) Name() string {
	if f.Path == StdinName {
		return "standard input"
	}
	return f.Path
}

// Open returns the file as it is stored, from its first byte.
func (f File) Open() (io.ReadCloser, error) {
	if f.Content != nil {
		return io.NopCloser(io.NewSectionReader(f.Content, 0, f.Content.Size())), nil
	}
	return os.Open(f.Path)
}

// Follows reports whether the file is a later part of the same log as the other.
func (f File) Follows(other File) bool { return rotationBase(f) == rotationBase(other) }

func rotationBase(file File) string {
	base, _ := envelope.SplitRotation(file.Path)
	return base
}

// Find turns arguments into files, with each log's rotated parts oldest first.
// It goes on past what it cannot read, and returns an error for each.
func Find(args []string) (files []File, problems []error) {
	if len(args) == 0 {
		args = []string{StdinName}
	}
	for _, arg := range args {
		if arg == StdinName {
			files = append(files, File{Path: StdinName})
			continue
		}
		info, err := os.Stat(arg)
		switch {
		case err != nil:
			problems = append(problems, ReadError(arg, err))
		case info.IsDir():
			found, failed := walk(arg)
			files, problems = append(files, withoutCopies(found)...), append(problems, failed...)
		default:
			files = append(files, File{Path: filepath.Clean(arg), Info: info})
		}
	}
	return inRotationOrder(files), problems
}

// ReadError says that a file could not be read, and names it once.
func ReadError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

func walk(root string) (files []File, problems []error) {
	// The separator makes WalkDir follow a root that is a link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			problems = append(problems, ReadError(filepath.Clean(path), err))
			return nil
		}
		// Links in a copied folder often lead nowhere, which is no error of this run.
		if info, err := os.Stat(path); err == nil && isWanted(info) {
			files = append(files, File{Path: filepath.Clean(path), Info: info, Found: true})
		}
		return nil
	})
	return files, problems
}

// isWanted leaves out *.tmp, the name under which the kubelet first writes a rotated log.
// It also leaves out objects in YAML, whose status can quote another program's last lines.
func isWanted(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && !slices.Contains([]string{".tmp", ".yaml", ".yml"}, filepath.Ext(info.Name()))
}

// withoutCopies drops the second copy of a container's log. A node has each
// under both containers/ and pods/, and so has kind's export.
func withoutCopies(files []File) []File {
	type container struct{ namespace, pod, name string }
	type candidate struct {
		File
		hasUID bool
	}
	byContainer := map[container][]candidate{}
	for _, file := range files {
		if o := envelope.FromPath(file.Path); o.Container != "" {
			key := container{o.Namespace, o.Pod, o.Container}
			byContainer[key] = append(byContainer[key], candidate{file, o.PodUID != ""})
		}
	}
	copies := map[string]bool{}
	for _, candidates := range byContainer {
		for _, link := range candidates {
			for _, original := range candidates {
				if link.hasUID || !original.hasUID || !oneBeginsTheOther(link.File, original.File) {
					continue
				}
				if link.Info.Size() > original.Info.Size() {
					copies[original.Path] = true
				} else {
					copies[link.Path] = true
				}
			}
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return copies[f.Path] })
}

// oneBeginsTheOther compares two files as far as the shorter goes: the log may
// have grown between the two copies.
func oneBeginsTheOther(fileA, fileB File) bool {
	a, err := fileA.Open()
	if err != nil {
		return false
	}
	defer a.Close()
	b, err := fileB.Open()
	if err != nil {
		return false
	}
	defer b.Close()
	for readerA, readerB := bufio.NewReader(a), bufio.NewReader(b); ; {
		x, errA := readerA.ReadByte()
		y, errB := readerB.ReadByte()
		if errA != nil || errB != nil {
			return true
		}
		if x != y {
			return false
		}
	}
}

// inRotationOrder brings the parts of each log together, where the first of
// them stood, and drops a file that is there twice.
func inRotationOrder(files []File) []File {
	place := map[string]int{}
	for i, file := range slices.Backward(files) {
		place[rotationBase(file)] = i
	}
	slices.SortStableFunc(files, func(a, b File) int {
		baseA, suffixA := envelope.SplitRotation(a.Path)
		baseB, suffixB := envelope.SplitRotation(b.Path)
		return cmp.Or(cmp.Compare(place[baseA], place[baseB]), compareAge(suffixA, suffixB), cmp.Compare(a.Path, b.Path))
	})
	return withoutSameLife(slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }))
}

// withoutSameLife drops the shorter of a log and its previous one, if they are the same.
// While a container waits to be restarted, kubectl gives its last log both with and without --previous.
func withoutSameLife(files []File) (kept []File) {
	for _, file := range files {
		if len(kept) == 0 || !isSameLife(kept[len(kept)-1], file) {
			kept = append(kept, file)
		} else if last := &kept[len(kept)-1]; file.Info.Size() >= last.Info.Size() {
			*last = file
		}
	}
	return kept
}

func isSameLife(previous, current File) bool {
	_, suffix := envelope.SplitRotation(previous.Path)
	canCompare := func(f File) bool { return f.Info != nil && f.Info.Mode().IsRegular() && f.Info.Size() > 0 }
	return suffix == envelope.Previous && current.Follows(previous) && canCompare(previous) && canCompare(current) && oneBeginsTheOther(previous, current)
}

// compareAge puts dates in rising order and logrotate's numbers in falling
// order. The live file, which has no suffix, comes last, and an earlier life's log just before it.
func compareAge(a, b string) int {
	// No number of logrotate's is younger than 0.
	a, b = strings.Replace(a, envelope.Previous, "0", 1), strings.Replace(b, envelope.Previous, "0", 1)
	const shortestDate = len("20060102")
	if len(a) >= shortestDate && len(b) >= shortestDate {
		return cmp.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a))
}
