// Package text turns the bytes of a file, however it was saved, into lines of UTF-8.
package text

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/klogtrace/klogtrace/internal/decode/format"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/unpack"
)

// sniffSize is how much of a file decides what it is.
const sniffSize = 4096

// NotTextError says what a file is instead of text.
type NotTextError string

func (e NotTextError) Error() string { return string(e) }

const (
	errBinary  NotTextError = "it is a binary file"
	errArchive NotTextError = "it is packed with something other than gzip, xz, bzip2 or zstd, or is an archive but no whole file named *.zip, *.tar, *.tar.gz or the like; unpack it first"
)

var archiveMarks = []struct {
	at   int
	mark string
}{{0, "PK\x03\x04"}, {0, "\x04\x22\x4d\x18"}, {0, "Rar!\x1a"}, {0, "7z\xbc\xaf"}, {257, "ustar"}}

// Of undoes the ways of saving a file that affect all its bytes: compression,
// UTF-16, a byte-order mark, and lines that end in a carriage return alone.
func Of(raw io.Reader, hasMore func() bool) (io.Reader, error) {
	head, raw, err := Decompress(raw, hasMore)
	if err != nil {
		return nil, err
	}
	return decodeText(raw, head)
}

// Decompress returns the first bytes of what a file holds, and a reader of all of it.
func Decompress(raw io.Reader, hasMore func() bool) (head []byte, all io.Reader, err error) {
	// CloudWatch's gzip is compressed once more by some ways of delivery.
	const maxLayers = 3
	for range maxLayers {
		if head, raw, err = ReadHead(raw, sniffSize, hasMore); err != nil || !unpack.IsCompressed(head) {
			return head, raw, err
		}
		if raw, err = unpack.NewReader(raw); err != nil {
			return nil, nil, unreadable(err)
		}
		raw, hasMore = &unpacked{Reader: raw}, nil
	}
	return nil, nil, errBinary
}

// unpacked is the text of a compressed file. If that breaks off before it has shown
// what it is, the file may be a log, and so is one that cannot be read.
type unpacked struct {
	io.Reader
	size    int
	hasLine bool
}

func (u *unpacked) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	u.size, u.hasLine = min(sniffSize, u.size+n), u.hasLine || bytes.IndexByte(p[:n], '\n') >= 0
	if err != nil && !errors.Is(err, io.EOF) && (u.size < sniffSize || !u.hasLine) {
		err = unreadable(err)
	}
	return n, err
}

func unreadable(err error) error {
	if _, isAlready := errors.AsType[*fs.PathError](err); isAlready {
		return err
	}
	return &fs.PathError{Op: "decompress", Err: err}
}

func decodeText(r io.Reader, head []byte) (io.Reader, error) {
	for _, archive := range archiveMarks {
		if scan.HasPrefix(head[min(len(head), archive.at):], archive.mark) {
			return nil, errArchive
		}
	}
	if order, isUTF16 := utf16Order(head); isUTF16 {
		return transform.NewReader(r, unicode.UTF16(order, unicode.UseBOM).NewDecoder()), nil
	}
	// A log can hold zeros too: after a crash, or from a client.
	if bytes.IndexByte(bytes.TrimLeft(head, "\x00"), 0) >= 0 && format.IndexText(head, len(head)) < 0 {
		return nil, errBinary
	}
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head[:max(0, len(head)-1)], '\r') >= 0 {
		r = carriageReturnReader{r}
	}
	if mark := "\uFEFF"; scan.HasPrefix(head, mark) {
		_, err := io.CopyN(io.Discard, r, int64(len(mark)))
		return r, err
	}
	return r, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero that goes with each ASCII letter.
func utf16Order(head []byte) (order unicode.Endianness, isUTF16 bool) {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	most := len(head) * 2 / 5
	switch {
	case scan.HasPrefix(head, "\xff\xfe"), zeros[1] > most && zeros[0] <= most/10:
		return unicode.LittleEndian, true
	case scan.HasPrefix(head, "\xfe\xff"), zeros[0] > most && zeros[1] <= most/10:
		return unicode.BigEndian, true
	}
	return order, false
}

type carriageReturnReader struct{ io.Reader }

func (r carriageReturnReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i := range p[:n] {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
