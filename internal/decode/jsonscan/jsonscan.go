// Package jsonscan walks one JSON value in place, without allocating.
//
// Most lines of a JSON log are dropped after a look at two or three members,
// which encoding/json cannot do without building all of them. The scanner
// checks structure only as far as it needs to find where a value ends.
package jsonscan

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// Value is the text of one JSON value. It points into the scanned input.
type Value []byte

// IsString reports whether v is a string.
func (v Value) IsString() bool { return len(v) >= 2 && v[0] == '"' }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return len(v) >= 2 && v[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return len(v) >= 2 && v[0] == '[' }

// Raw returns v without a string's quotes. Escapes stay as they are.
func (v Value) Raw() []byte {
	if v.IsString() {
		return v[1 : len(v)-1]
	}
	return v
}

// Text returns the content of a string, or the JSON of any other value.
func (v Value) Text() string {
	if !v.IsString() || bytes.IndexByte(v, '\\') < 0 {
		return string(v.Raw())
	}
	return string(v.AppendText(make([]byte, 0, len(v))))
}

// AppendText appends what Text returns to dst.
func (v Value) AppendText(dst []byte) []byte {
	rest := v.Raw()
	if !v.IsString() {
		return append(dst, rest...)
	}
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 || i == len(rest)-1 {
			return append(dst, rest...)
		}
		r, size := unescape(rest[i:])
		dst = utf8.AppendRune(append(dst, rest[:i]...), r)
		rest = rest[i+size:]
	}
}

func unescape(b []byte) (r rune, size int) {
	switch b[1] {
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case '"', '\\', '/':
		return rune(b[1]), 2
	}
	r, ok := codeUnit(b)
	if !ok {
		return '\\', 1
	}
	if low, ok := codeUnit(b[6:]); ok && utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// codeUnit reads \uXXXX.
func codeUnit(b []byte) (r rune, ok bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	for _, c := range b[2:6] {
		switch lower := c | 0x20; {
		case c >= '0' && c <= '9':
			r = r<<4 | rune(c-'0')
		case lower >= 'a' && lower <= 'f':
			r = r<<4 | rune(lower-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// CutString splits off the string that b begins with, or returns nil.
func CutString(b []byte) (value Value, rest []byte) {
	if n := valueLen(b); Value(b[:n]).IsString() {
		return b[:n], b[n:]
	}
	return nil, b
}

// Iterator steps through the members of an object or the elements of an array.
type Iterator struct {
	// Key is the current member's name, and nil in an array.
	Key []byte
	// Value is the current member or element.
	Value Value

	rest     []byte
	closer   byte
	complete bool
}

// Iterate starts on the object or array at the beginning of data.
func Iterate(data []byte) Iterator {
	switch {
	case len(data) > 0 && data[0] == '{':
		return Iterator{rest: data[1:], closer: '}'}
	case len(data) > 0 && data[0] == '[':
		return Iterator{rest: data[1:], closer: ']'}
	}
	return Iterator{}
}

// Resume goes on with the members of an object, in the text that follows one of them.
func Resume(rest []byte) Iterator { return Iterator{rest: rest, closer: '}'} }

// Next advances, and returns false at the end or at damage.
func (it *Iterator) Next() bool {
	rest := skip(it.rest, ',')
	it.rest = nil
	if len(rest) == 0 {
		return false
	}
	if rest[0] == it.closer {
		it.complete = true
		return false
	}
	if it.closer == '}' {
		n := stringLen(rest)
		if n == 0 {
			return false
		}
		it.Key, rest = rest[1:n-1], skip(rest[n:], ':')
	}
	n := valueLen(rest)
	if n == 0 {
		return false
	}
	it.Value, it.rest = rest[:n], rest[n:]
	return true
}

// Complete reports whether Next has reached the closing bracket.
func (it *Iterator) Complete() bool { return it.complete }

// skip passes over white space and one kind of separator.
func skip(b []byte, separator byte) []byte {
	for len(b) > 0 && (b[0] == separator || b[0] <= ' ') {
		b = b[1:]
	}
	return b
}

// valueLen returns the length of the value that b begins with, or 0.
func valueLen(b []byte) int {
	if len(b) == 0 {
		return 0
	}
	switch b[0] {
	case '"':
		return stringLen(b)
	case '{', '[':
		if n := flatObjectLen(b); n > 0 {
			return n
		}
		var nesting Nesting
		if n, isWhole := nesting.Scan(b); isWhole {
			return n
		}
		return 0
	}
	return scalarLen(b)
}

func scalarLen(b []byte) (n int) {
	for n < len(b) && b[n] > ' ' && b[n] != ',' && b[n] != '}' && b[n] != ']' {
		n++
	}
	return n
}

func stringLen(b []byte) int {
	if b[0] != '"' {
		return 0
	}
	for end := 1; ; end++ {
		i := bytes.IndexByte(b[end:], '"')
		if i < 0 {
			return 0
		}
		end += i
		backslashes := 0
		for b[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end + 1
		}
	}
}

// flatObjectLen is the quick way past an object without an object or an escape in
// it. Its first closing brace ends it, unless that is in a string. For others it returns 0.
func flatObjectLen(b []byte) int {
	if b[0] != '{' {
		return 0
	}
	end := bytes.IndexByte(b, '}')
	if end < 0 {
		return 0
	}
	inside := b[1:end]
	if bytes.IndexByte(inside, '{') >= 0 || bytes.IndexByte(inside, '\\') >= 0 || bytes.Count(inside, []byte{'"'})%2 == 1 {
		return 0
	}
	return end + 1
}
