package apiserverlogreceiver

import (
	"bufio"
	"bytes"
	"errors"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
)

// maxTokenSize is the most that is held while waiting for the end of a block.
// It has room for a block at the limit, in UTF-16 or with a wrapper on each line.
const maxTokenSize = 4 * stream.MaxBlockSize

// minCut is less than the smallest buffer of the file consumer, which would otherwise grow.
const minCut = readSize * usualOpenFiles / maxOpenFiles / 2

// lookUpEncoding knows the names that file_log does. It returns nil for UTF-8,
// which is read as it is: the decoder mends bad bytes in the lines that it keeps.
func lookUpEncoding(name string) (encoding.Encoding, error) {
	switch strings.ToLower(name) {
	case "", "utf-8", "utf8", "utf-8-raw", "utf8-raw", "ascii", "us-ascii", "nop":
		return nil, nil
	case "utf-16", "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	}
	found, err := ianaindex.IANA.Encoding(name)
	if found == nil && err == nil {
		err = errors.New("the encoding is not supported")
	}
	return found, err
}

// splitFunc cuts a file into tokens of whole entries. The file consumer saves
// its offset only at the end of a token, so a checkpoint never lies inside a
// block, and a restart reads an unfinished one again from its first line.
func splitFunc(charset encoding.Encoding) (bufio.SplitFunc, error) {
	cut, newLine := stream.Cut, []byte{'\n'}
	if charset != nil {
		var err error
		if newLine, err = charset.NewEncoder().Bytes(newLine); err != nil {
			return nil, err
		}
		cut = encodedCut(charset, newLine)
	}
	return splitAt(cut, newLine), nil
}

func splitAt(cut func([]byte, bool) int, newLine []byte) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (advance int, token []byte, err error) {
		// A gzip file is read in small pieces. To look at a long entry after each of
		// them would take quadratic time, so wait until the buffer is full.
		// The little that is left of a full buffer after a cut waits for more too.
		if !atEOF && (len(data) < cap(data) || len(data) < minCut) {
			return 0, nil, nil
		}
		if advance = nearCut(cut, data, atEOF); advance == 0 && len(data) >= maxTokenSize {
			// Far past every limit. Between two lines the decoder can count what it skips.
			advance = endOfLines(data, newLine, len(data))
		}
		if advance == 0 {
			return 0, nil, nil
		}
		return advance, data[:advance], nil
	}
}

// nearCut returns a cut within about readSize, or else soon after the first
// entry. Once a long entry has made the buffer grow, data can be many megabytes.
func nearCut(cut func([]byte, bool) int, data []byte, atEOF bool) int {
	for window := readSize; window < len(data); window *= 2 {
		if end := cut(data[:window], false); end > 0 {
			return end
		}
	}
	return cut(data, atEOF)
}

// encodedCut finds the cut in the decoded text, and then the same line in the data.
func encodedCut(charset encoding.Encoding, newLine []byte) func([]byte, bool) int {
	return func(data []byte, atEOF bool) int {
		text, err := charset.NewDecoder().Bytes(data)
		if err != nil {
			return endOfLines(data, newLine, len(data))
		}
		cut := stream.Cut(text, atEOF)
		if cut == len(text) {
			return len(data)
		}
		return endOfLines(data, newLine, bytes.Count(text[:cut], []byte{'\n'}))
	}
}

// endOfLines returns where the first count lines end, or as many as there are.
func endOfLines(data, newLine []byte, count int) (end int) {
	for at := 0; count > 0 && at+len(newLine) <= len(data); at += len(newLine) {
		if bytes.HasPrefix(data[at:], newLine) {
			end, count = at+len(newLine), count-1
		}
	}
	return end
}
