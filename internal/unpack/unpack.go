// Package unpack chooses the decompressor for a file: gzip, xz, lzma, bzip2 or zstd.
package unpack

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// HeadSize is how many of a file's first bytes IsCompressed needs.
const HeadSize = 10

type compression struct {
	// suffix ends the name of such a file, and one of tarSuffixes may stand for ".tar" and the suffix.
	suffix      string
	tarSuffixes []string
	begins      func(head string) bool
	open        func(io.Reader) (io.Reader, error)
}

var compressions = []compression{
	{".gz", []string{".tgz"}, beginsWith("\x1f\x8b"), func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{".xz", []string{".txz"}, beginsWith("\xfd7zXZ\x00"), newXZReader},
	// The format has no mark. These are the settings that its programs write at every level.
	{".lzma", []string{".tlz"}, beginsWith("\x5d\x00\x00"), newLZMAReader},
	{".bz2", []string{".tbz2", ".tbz"}, isBzip2, func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	// pzstd begins with a frame to skip. A decoder that works alone starts no goroutine, and needs no Close.
	{".zst", []string{".tzst"}, beginsWith("\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"), func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}},
}

// beginsWith also takes a file that is cut off within its mark.
func beginsWith(marks ...string) func(string) bool {
	return func(head string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool {
			return strings.HasPrefix(head, mark) || (len(head) > 1 && strings.HasPrefix(mark, head))
		})
	}
}

// isBzip2 also asks for the mark of a block or of the end, because a text may begin with "BZh".
func isBzip2(head string) bool {
	rest := head[min(len(head), len("BZh9")):]
	return strings.HasPrefix(head, "BZh") && (rest == "1AY&SY"[:len(rest)] || rest == "\x17rE8P\x90"[:len(rest)])
}

func compressionOf(head []byte) *compression {
	for i := range compressions {
		if compressions[i].begins(string(head[:min(len(head), HeadSize)])) {
			return &compressions[i]
		}
	}
	return nil
}

// IsCompressed reports whether a file that begins with these bytes is compressed.
func IsCompressed(head []byte) bool { return compressionOf(head) != nil }

// NewReader returns the content of r, which it decompresses if its first bytes say so.
// A compressed file that is cut off ends in io.ErrUnexpectedEOF.
func NewReader(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(HeadSize)
	if c := compressionOf(head); c != nil {
		text, err := c.open(buffered)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return text, err
	}
	if err != nil && err != io.EOF {
		return nil, err
	}
	return buffered, nil
}

// CutSuffix returns the name that a file had before it was compressed.
func CutSuffix(name string) (plain string, isCompressed bool) {
	for _, c := range compressions {
		if plain, ok := cutFold(name, c.suffix); ok {
			return plain, true
		}
		for _, suffix := range c.tarSuffixes {
			if plain, ok := cutFold(name, suffix); ok {
				return plain + ".tar", true
			}
		}
	}
	return name, false
}

func cutFold(name, suffix string) (string, bool) {
	end := len(name) - len(suffix)
	if end < 0 || !strings.EqualFold(name[end:], suffix) {
		return name, false
	}
	return name[:end], true
}
