package exports

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// jsonText takes JSON from a stream value by value. Unlike json.Decoder, it can
// pass over a value that is too large without holding it, and it counts lines.
type jsonText struct {
	*bufio.Reader
	// line is the number of the line that the next byte is in.
	line int64
	// printed is the current value with its white space, but for that at the start of a line.
	printed []byte
}

// damageError says what is wrong with the JSON itself.
type damageError struct{ error }

func (e damageError) Unwrap() error { return e.error }

func unexpected(c byte) error { return damageError{fmt.Errorf("unexpected %q", c)} }

// errTooLarge is for a value that has been passed over. Reading can go on.
var errTooLarge = errors.New("the value is too large")

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func cutOff(err error) error {
	if errors.Is(err, io.EOF) {
		return damageError{io.ErrUnexpectedEOF}
	}
	return err
}

// peek returns the next byte that is not white space, and leaves it to be read.
func (t *jsonText) peek() (byte, error) {
	for {
		c, err := t.ReadByte()
		switch {
		case err != nil:
			return 0, cutOff(err)
		case c == '\n':
			t.line++
		case !isSpace(c):
			return c, t.UnreadByte()
		}
	}
}

// accept reads the next byte that is not white space, if it is c.
func (t *jsonText) accept(c byte) bool {
	if next, err := t.peek(); err != nil || next != c {
		return false
	}
	_, _ = t.Discard(1) // It is in the buffer.
	return true
}

func (t *jsonText) expect(c byte) error {
	if t.accept(c) {
		return nil
	}
	next, err := t.peek()
	if err != nil {
		return err
	}
	return unexpected(next)
}

// each calls read for every part of an array or object whose opening bracket has been read.
func (t *jsonText) each(closing byte, read func() error) error {
	if t.accept(closing) {
		return nil
	}
	for {
		if err := read(); err != nil {
			return err
		}
		if !t.accept(',') {
			return t.expect(closing)
		}
	}
}

// appendValue appends the next value without its white space, unless dst would pass maxRecordSize.
func (t *jsonText) appendValue(dst []byte) ([]byte, error) {
	size, err := t.readValue()
	if err != nil {
		return dst, err
	}
	if len(dst)+size > maxRecordSize {
		return dst, errTooLarge
	}
	compact := bytes.NewBuffer(dst)
	if json.Compact(compact, t.printed) != nil {
		return dst, damageError{errors.New("the value that ends here is not JSON")}
	}
	return compact.Bytes(), nil
}

// readValue reads the next value into printed, as far as the limit allows, and returns its whole size.
func (t *jsonText) readValue() (size int, err error) {
	var nesting jsonscan.Nesting
	var previous byte
	t.printed = t.printed[:0]
	for isLineStart := true; ; {
		if isLineStart {
			c, err := t.peek()
			if err != nil {
				return 0, err
			}
			// Where no value can begin, this is the next document, after one that was cut off.
			isValueDue := previous == 0 || previous == ':' || previous == '[' || (previous == ',' && nesting.InArray())
			if (c == '{' || c == '[') && !isValueDue {
				return 0, unexpected(c)
			}
		} else if _, err := t.Peek(1); err != nil {
			return 0, cutOff(err)
		}
		// A short piece keeps the search for its end cheap, when many values share a line.
		const maxPiece = 1024
		piece, _ := t.Peek(min(t.Buffered(), maxPiece))
		if end := bytes.IndexByte(piece, '\n'); end >= 0 {
			piece = piece[:end+1]
		}
		n, isWhole := nesting.Scan(piece)
		piece = piece[:n]
		if size += n; size <= maxRecordSize {
			t.printed = append(t.printed, piece...)
		}
		if text := scan.TrimRight(piece); len(text) > 0 {
			previous = text[len(text)-1]
		}
		isLineStart = scan.HasSuffix(piece, "\n")
		if isLineStart && nesting.InString() {
			_, _ = t.Discard(n - 1) // It is in the buffer.
			return 0, damageError{errors.New("the line ends inside a string")}
		}
		_, _ = t.Discard(n)
		if isLineStart {
			t.line++
		}
		if isWhole {
			return size, nil
		}
	}
}
