package apiserverlogreceiver

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
)

// This file finds the files into which rotation has parted a log.

// locate returns the name that a piece's file has now, and the older files of its log.
// Rotation goes on while a piece waits for its turn.
func (f *files) locate(p *piece) (path string, earlier []string) {
	isGone := func(part string) bool {
		_, err := os.Stat(part)
		return err != nil
	}
	isInPlace := isCompressed(p.path) || f.text.charset != nil || holds(p.path, p)
	if earlier = f.partsBefore(p.path); isInPlace && !slices.ContainsFunc(earlier, isGone) {
		return p.path, earlier
	}
	f.mu.Lock()
	f.parts = nil
	f.mu.Unlock()
	earlier = f.partsBefore(p.path)
	for i, part := range slices.Backward(earlier) {
		if !isInPlace && holds(part, p) {
			return part, earlier[:i]
		}
	}
	return p.path, earlier
}

// holds reports whether a file has the beginning of the piece at its offset.
func holds(path string, p *piece) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := textFrom(file, p.start)
	if err != nil {
		return false
	}
	want := p.tokens[0][:min(len(p.tokens[0]), headSize)]
	got, _ := io.ReadAll(io.LimitReader(text, int64(len(want))))
	return bytes.Equal(got, want)
}

func isFile(path string, info os.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, info)
}

// partsBefore returns the latest of the older files of the same log, oldest first.
func (f *files) partsBefore(path string) []string {
	live, suffix := f.paths.liveName(path), suffixOf(path)
	parts := f.partsOf(live)
	end, _ := slices.BinarySearchFunc(parts, suffix, func(part, suffix string) int { return compareAge(suffixOf(part), suffix) })
	parts = slices.Clone(parts[max(0, end-maxParts):end])
	// While a file is being compressed, it is there twice.
	return slices.CompactFunc(parts, func(a, b string) bool { return suffixOf(a) == suffixOf(b) })
}

func (f *files) partsOf(live string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.parts == nil {
		f.parts = f.paths.listParts()
	}
	return f.parts[live]
}

// listParts returns the files of each log, oldest first.
func (l *logPaths) listParts() map[string][]string {
	parts := map[string][]string{}
	for _, path := range l.match() {
		live := l.liveName(path)
		parts[live] = append(parts[live], path)
	}
	for _, paths := range parts {
		slices.SortFunc(paths, func(a, b string) int { return cmp.Or(compareAge(suffixOf(a), suffixOf(b)), cmp.Compare(a, b)) })
	}
	return parts
}

func suffixOf(path string) string {
	_, suffix := envelope.SplitRotation(path)
	return suffix
}

// compareAge puts dates in rising order and logrotate's numbers in falling
// order. The live file, which has no suffix, comes last.
func compareAge(a, b string) int {
	const shortestDate = len("20060102")
	if len(a) >= shortestDate && len(b) >= shortestDate {
		return cmp.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(b, a))
}
