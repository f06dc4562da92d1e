package apiserverlogreceiver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"

	"github.com/klogtrace/klogtrace/internal/unpack"
)

const wholeFile = math.MaxInt64

// textReader cuts a file into the same tokens as the file consumer, for text that this does not give.
type textReader struct {
	// charset is nil for UTF-8.
	charset encoding.Encoding
	split   bufio.SplitFunc
}

func newTextReader(encodingName string) (*textReader, error) {
	charset, err := lookUpEncoding(encodingName)
	if err != nil {
		return nil, err
	}
	split, err := splitFunc(charset)
	return &textReader{charset, split}, err
}

// read gives each token between two offsets to use, with the offset of its end.
// Offsets count the text of a compressed file.
func (r *textReader) read(ctx context.Context, file *os.File, from, to int64, use func(token []byte, end int64)) error {
	text, err := textFrom(file, from)
	if err != nil {
		return err
	}
	scanner := bufio.NewScanner(io.LimitReader(text, to-from))
	scanner.Buffer(make([]byte, readSize), 2*maxTokenSize)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := r.split(data, atEOF)
		if advance == 0 && len(data) > 0 && (atEOF || len(data) >= maxTokenSize) {
			return len(data), data, err
		}
		return advance, token, err
	})
	for ctx.Err() == nil && scanner.Scan() {
		token := scanner.Bytes()
		if from += int64(len(token)); r.charset != nil {
			token, _ = r.charset.NewDecoder().Bytes(token) // It replaces, and never fails.
		}
		use(token, from)
	}
	return scanner.Err()
}

// textFrom returns a file's text from an offset on.
func textFrom(file *os.File, offset int64) (io.Reader, error) {
	if head, _ := io.ReadAll(io.NewSectionReader(file, 0, unpack.HeadSize)); !unpack.IsCompressed(head) {
		return io.NewSectionReader(file, offset, wholeFile-offset), nil
	}
	text, err := unpack.NewReader(io.NewSectionReader(file, 0, wholeFile))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, io.LimitReader(text, offset))
	return text, err
}

// copyText writes up to limit bytes of a file's text.
func copyText(to io.Writer, path string, limit int64) error {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	text, err := textFrom(file, 0)
	if err == nil {
		_, err = io.Copy(to, io.LimitReader(text, limit))
	}
	return cmp.Or(err, file.Close())
}

// headOf returns the beginning of a file's text, or as much of it as can be read.
func headOf(path string) []byte {
	var head bytes.Buffer
	_ = copyText(&head, path, readSize)
	return head.Bytes()
}
