package text

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
)

// ChunkSize is about how much text is decoded at a time.
const ChunkSize = 64 << 10

// Chunker cuts a text into pieces of whole lines, whose bounds depend on the text
// alone. A line past the limit is cut, and the decoder then counts it.
type Chunker struct {
	Use func(lines []byte) error
	// buf[used:] has been read and not passed on.
	buf  []byte
	used int
	// filter shortens the rest of the last line in buf, if that is long and its format allows it.
	filter envelope.Filter
}

// ReadAll also passes on what was read before an error.
func (c *Chunker) ReadAll(r io.Reader) error {
	for {
		end := len(c.buf) + ChunkSize
		c.buf = slices.Grow(c.buf, ChunkSize)
		var err error
		for len(c.buf) < end && err == nil {
			var n int
			n, err = r.Read(c.buf[len(c.buf):end])
			c.add(c.buf[len(c.buf) : len(c.buf)+n])
		}
		if stop := c.PassWholeLines(); stop != nil {
			return stop
		}
		c.buf, c.used = append(c.buf[:0], shorten(c.startFilter(c.buf[c.used:]))...), 0
		if err == nil {
			continue
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return cmp.Or(c.Use(c.buf), err)
	}
}

// add takes in the bytes that were read to the place behind buf.
func (c *Chunker) add(read []byte) {
	if c.filter == nil {
		c.buf = c.buf[:len(c.buf)+len(read)]
		return
	}
	filter, end := c.filter, bytes.IndexByte(read, '\n')
	if end < 0 {
		end = len(read)
	} else {
		c.filter = nil
	}
	c.buf = append(filter.Append(c.buf, read[:end]), read[end:]...)
}

// startFilter drops the bodies from the beginning of an audit event that is past the limit.
func (c *Chunker) startFilter(line []byte) []byte {
	if c.filter != nil || len(line) <= envelope.MaxLineSize {
		return line
	}
	c.filter = format.Syntax{}.FilterFor(line)
	if c.filter == nil {
		return line
	}
	return c.filter.Append(line[:0], line)
}

// PassWholeLines may be called from within the reader's Read, so it moves nothing in buf.
func (c *Chunker) PassWholeLines() error {
	rest := c.buf[c.used:]
	end := bytes.LastIndexByte(rest, '\n') + 1
	if end == 0 {
		return nil
	}
	c.used += end
	return c.Use(rest[:end])
}

// zeroRun is the shortest run of zeros that is taken for the hole that a crash leaves in a file.
var zeroRun = make([]byte, 4096)

// shorten bounds the beginning of a line. Zeros must not use up the limit, or the line behind them is lost.
func shorten(line []byte) []byte {
	line = bytes.TrimLeft(line, "\x00")
	if bytes.HasSuffix(line, zeroRun) {
		return append(bytes.TrimRight(line, "\x00"), '\n')
	}
	return line[:min(len(line), envelope.MaxRawLineSize)]
}

// ReadHead reads the beginning of r, and returns it with a reader of all of r.
// hasMore is set for a pipe: a line of a live one is head enough.
func ReadHead(r io.Reader, size int, hasMore func() bool) (head []byte, all io.Reader, err error) {
	head = make([]byte, 0, size)
	for len(head) < size && err == nil {
		if hasMore != nil && !hasMore() && bytes.IndexByte(head, '\n') >= 0 {
			break
		}
		var n int
		n, err = r.Read(head[len(head):size])
		head = head[:len(head)+n]
	}
	if err != nil {
		r = failingReader{err} // The error belongs after the bytes that were read.
	}
	if len(head) > 0 || errors.Is(err, io.EOF) {
		err = nil
	}
	return head, io.MultiReader(bytes.NewReader(head), r), err
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
