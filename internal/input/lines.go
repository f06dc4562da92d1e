package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/format"
)

// chunkSize is about how much text is decoded at a time.
const chunkSize = 64 << 10

// chunker cuts a text into pieces of whole lines, whose bounds depend on the text
// alone. A line past the limit is cut, and the decoder then counts it.
type chunker struct {
	use func(lines []byte) error
	// buf[used:] has been read and not passed on.
	buf  []byte
	used int
	// filter shortens the rest of the last line in buf, if that is long and its format allows it.
	filter envelope.Filter
}

// readAll also passes on what was read before an error.
func (c *chunker) readAll(r io.Reader) error {
	for {
		end := len(c.buf) + chunkSize
		c.buf = slices.Grow(c.buf, chunkSize)
		var err error
		for len(c.buf) < end && err == nil {
			var n int
			n, err = r.Read(c.buf[len(c.buf):end])
			c.add(c.buf[len(c.buf) : len(c.buf)+n])
		}
		if stop := c.passWholeLines(); stop != nil {
			return stop
		}
		c.buf, c.used = append(c.buf[:0], shorten(c.startFilter(c.buf[c.used:]))...), 0
		if err == nil {
			continue
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return cmp.Or(c.use(c.buf), err)
	}
}

// add takes in the bytes that were read to the place behind buf.
func (c *chunker) add(read []byte) {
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
func (c *chunker) startFilter(line []byte) []byte {
	if c.filter != nil || len(line) <= envelope.MaxLineSize {
		return line
	}
	c.filter = format.Syntax{}.FilterFor(line)
	if c.filter == nil {
		return line
	}
	return c.filter.Append(line[:0], line)
}

// passWholeLines may be called from within the reader's Read, so it moves nothing in buf.
func (c *chunker) passWholeLines() error {
	rest := c.buf[c.used:]
	end := bytes.LastIndexByte(rest, '\n') + 1
	if end == 0 {
		return nil
	}
	c.used += end
	return c.use(rest[:end])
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

// readHead reads the beginning of r, and returns it with a reader of all of r.
// hasMore is set for a pipe: a line of a live one is head enough.
func readHead(r io.Reader, size int, hasMore func() bool) (head []byte, all io.Reader, err error) {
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
