package apiserverlogreceiver

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/unpack"
)

// The file consumer knows no compression but gzip. It gives the bytes of an xz,
// bzip2 or zstd file as they are, and keeps track of that file as of any other.
// So at its first piece the whole file is unpacked, and the other pieces are passed over.

func isGzip(path string) bool { return filepath.Ext(path) == ".gz" }

func isCompressed(path string) bool {
	_, found := unpack.CutSuffix(path)
	return found
}

func isPacked(path string) bool { return isCompressed(path) && !isGzip(path) }

// withoutEarlyFlush joins a gzip file's first token to the next, if it ends within a line. If an entry was
// unfinished when its log was compressed, the file consumer takes a short first read for a writer's pause.
func withoutEarlyFlush(path string, tokens [][]byte) [][]byte {
	if !isGzip(path) || len(tokens) < 2 || bytes.HasSuffix(tokens[0], []byte("\n")) {
		return tokens
	}
	return slices.Concat([][]byte{slices.Concat(tokens[0], tokens[1])}, tokens[2:])
}

// unpackFile delivers the text of a packed file, less what was delivered while it was
// plain. It reports false if the path no longer names the file that the piece is from.
func (t *tailer) unpackFile(ctx context.Context, p *piece) bool {
	// Unpacking can take tens of megabytes, so files take turns.
	select {
	case t.unpacking <- struct{}{}:
		defer func() { <-t.unpacking }()
	case <-ctx.Done():
		return true
	}
	file, err := os.Open(p.path)
	if err != nil {
		return false
	}
	defer file.Close()
	first := p.tokens[0]
	if raw, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(len(first)))); t.files.text.charset == nil && !bytes.Equal(raw, first) {
		return false
	}
	head := headOf(p.path)
	if t.hasPlainTwin(p.path, head) {
		return true
	}
	start := t.files.progress.of(head)
	err = t.files.text.read(ctx, file, start, wholeFile, func(token []byte, end int64) {
		t.consume(ctx, &piece{p.path, start, end, [][]byte{token}})
		start = end
	})
	if err != nil {
		t.settings.Logger.Error("Cannot read a compressed file to its end", zap.String("path", p.path), zap.Error(err))
	}
	return true
}

// hasPlainTwin reports whether the file from which a packed one was made is still being read.
func (t *tailer) hasPlainTwin(path string, head []byte) bool {
	plain, _ := unpack.CutSuffix(path)
	return slices.Contains(t.files.partsOf(t.files.paths.liveName(path)), plain) && bytes.Equal(headOf(plain), head)
}
