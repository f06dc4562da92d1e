package apiserverlogreceiver

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
)

// A runtime writes a block line by line, so a rotation can cut it. Such a block belongs to the
// newer file, which fetches its beginning, and the older file leaves that out. Each
// finds this out from the files alone, so their order and a restart do not matter.

// usualBlock is more than nearly every block takes.
const usualBlock = 512 << 10

var (
	blockMark = regexp.MustCompile(`Trace\[\d+\]: `)
	// blockStart is in the first line of a block.
	blockStart = []byte("(total time: ")
)

// withWholeBlocks returns the tokens of a piece, with each block that a rotation has cut on one side of the cut.
func (f *files) withWholeBlocks(p *piece) [][]byte {
	if f.text.charset != nil {
		return p.tokens
	}
	if p.start == 0 {
		if beginning := f.beginningOf(p); beginning != nil {
			return slices.Concat([][]byte{slices.Concat(beginning, p.tokens[0])}, p.tokens[1:])
		}
	}
	// The file consumer gives an unfinished block as a token of its own.
	last := len(p.tokens) - 1
	if suffixOf(p.path) != "" && isUnfinished(p.tokens[last]) && goesOn(p.tokens[last], headOf(f.partAfter(p.path))) {
		return p.tokens[:last]
	}
	return p.tokens
}

// beginningOf returns the lines with which the file before ends, if the piece has the rest of their block.
func (f *files) beginningOf(p *piece) []byte {
	if firstMark(p.tokens[0]) == nil {
		return nil
	}
	_, earlier := f.locate(p)
	if len(earlier) == 0 {
		return nil
	}
	text := lastEntry(earlier[len(earlier)-1])
	if !isUnfinished(text) || !goesOn(text, p.tokens[0]) {
		return nil
	}
	return text
}

// lastEntry returns the entry that is still open at the end of a file.
func lastEntry(path string) (text []byte) {
	for _, size := range []int{usualBlock, maxTokenSize} {
		text = endOfText(path, size)
		if start := stream.Cut(text, true); len(text) < size || bytes.Contains(text[start:], blockStart) {
			return text[start:]
		}
	}
	return nil
}

func isUnfinished(text []byte) bool { return lastMark(text) != nil && stream.Cut(text, true) == 0 }

func goesOn(older, newer []byte) bool { return bytes.Equal(lastMark(older), firstMark(newer)) }

// firstMark returns the "Trace[N]: " of a text's first line, unless that line begins a block.
func firstMark(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	if bytes.Contains(line, blockStart) {
		return nil
	}
	return blockMark.Find(line)
}

// lastMark returns that of the last line, unless it is the end line.
func lastMark(text []byte) []byte {
	text = bytes.TrimSuffix(text, []byte("\n"))
	if bytes.HasSuffix(text, []byte("] END")) {
		return nil
	}
	return blockMark.Find(text[bytes.LastIndexByte(text, '\n')+1:])
}

// partAfter returns the next file of the same log, or "".
func (f *files) partAfter(path string) string {
	live, suffix := f.paths.liveName(path), suffixOf(path)
	for _, part := range f.partsOf(live) {
		if compareAge(suffixOf(part), suffix) > 0 {
			return part
		}
	}
	return ""
}

// endOfText returns at least that many of the last bytes of a file's text, or nil if it cannot be read.
func endOfText(path string, size int) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var from int64
	if info, err := file.Stat(); err == nil && !isCompressed(path) {
		from = max(0, info.Size()-int64(size))
	}
	text, err := textFrom(file, from)
	var before, latest []byte
	for err == nil {
		before = latest
		if latest, err = io.ReadAll(io.LimitReader(text, int64(size))); err == nil && len(latest) < size {
			return append(before, latest...)
		}
	}
	return nil
}
