package exports

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonText takes JSON from a stream value by value. Unlike json.Decoder, it can
// pass over a value that is too large without holding it, and it counts lines.
type jsonText struct {
	*bufio.Reader
	// line is the number of the line that the next byte is in.
	line int64
	// open holds the brackets that are open in the current value.
	open []byte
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
	if _, err := t.peek(); err != nil {
		return dst, err
	}
	from := len(dst)
	dst, err := t.appendTokens(dst)
	switch {
	case err != nil:
		return dst[:from], err
	case len(dst) > maxRecordSize:
		return dst[:from], errTooLarge
	case !json.Valid(dst[from:]):
		return dst[:from], damageError{errors.New("the value that ends here is not JSON")}
	}
	return dst, nil
}

func (t *jsonText) appendTokens(dst []byte) ([]byte, error) {
	const maxDepth = 10_000
	var previous byte
	for t.open = t.open[:0]; ; {
		c, err := t.ReadByte()
		depth := len(t.open)
		switch {
		case err != nil:
			return dst, cutOff(err)
		case depth == 0 && (isSpace(c) || c == ',' || c == '}' || c == ']'):
			return dst, t.UnreadByte()
		case isSpace(c):
			if c == '\n' {
				t.line++
			}
			continue
		case c == '{' || c == '[':
			// Where no value can begin, this is the next document, after one that was cut off.
			isValueDue := previous == 0 || previous == ':' || previous == '[' || (previous == ',' && t.open[depth-1] == '[')
			if !isValueDue || depth >= maxDepth {
				return dst, errors.Join(unexpected(c), t.UnreadByte())
			}
			t.open = append(t.open, c)
		case c == '}' || c == ']':
			t.open = t.open[:depth-1]
		}
		dst, previous = appendWithinLimit(dst, c), c
		if c == '"' {
			if dst, err = t.appendRestOfString(dst); err != nil {
				return dst, err
			}
		}
		if len(t.open) == 0 && (c == '"' || c == '}' || c == ']') {
			return dst, nil
		}
	}
}

func (t *jsonText) appendRestOfString(dst []byte) ([]byte, error) {
	for isEscaped := false; ; {
		c, err := t.ReadByte()
		if err != nil {
			return dst, cutOff(err)
		}
		if c == '\n' {
			return dst, errors.Join(damageError{errors.New("the line ends inside a string")}, t.UnreadByte())
		}
		dst = appendWithinLimit(dst, c)
		if c == '"' && !isEscaped {
			return dst, nil
		}
		isEscaped = c == '\\' && !isEscaped
	}
}

// appendWithinLimit stops one byte past maxRecordSize, which shows that there was more.
func appendWithinLimit(dst []byte, c byte) []byte {
	if len(dst) > maxRecordSize {
		return dst
	}
	return append(dst, c)
}
