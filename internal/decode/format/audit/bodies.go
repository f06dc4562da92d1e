package audit

import "bytes"

// BodyFilter takes the bodies out of the JSON of an event or a list, which it
// gets piece by piece. The times of an event come after its bodies, so a reader
// that only cuts a long line would lose them.
//
// The zero value stands at the beginning of a text. A filter holds no more than
// a key of the text, and may be copied.
type BodyFilter struct {
	inString, escaped bool
	// key is the beginning of the latest string. keyLen can be larger than key.
	key    [len("responseObject")]byte
	keyLen int

	body bodyState
	// depth counts the brackets that are open inside a body.
	depth int
}

type bodyState uint8

const (
	outsideBody bodyState = iota
	beforeBody            // After its key and the colon.
	insideBody
)

// Append appends the piece to dst, with a 0 in the place of each body. It never
// appends more than it has read, so dst may end where the piece begins.
func (f *BodyFilter) Append(dst, piece []byte) []byte {
	for len(piece) > 0 {
		n := 1
		if f.inString {
			n = f.readString(piece)
		} else if f.readStructure(piece[0]) {
			dst = append(dst, '0')
		}
		if f.body != insideBody {
			dst = append(dst, piece[:n]...)
		}
		piece = piece[n:]
	}
	return dst
}

// readString passes over some of the current string, and returns how much.
func (f *BodyFilter) readString(piece []byte) int {
	n := bytes.IndexByte(piece, '"')
	content := piece
	if n >= 0 {
		content = piece[:n]
	}
	backslashes := len(content) - len(bytes.TrimRight(content, `\`))
	if f.escaped && backslashes == len(content) {
		backslashes++
	}
	f.escaped = backslashes%2 == 1
	copy(f.key[min(f.keyLen, len(f.key)):], content)
	f.keyLen = min(f.keyLen+len(content), len(f.key)+1)
	if n < 0 {
		return len(piece)
	}
	f.inString, f.escaped = f.escaped, false
	return n + 1
}

// readStructure takes a byte outside of strings, and reports whether a body begins with it.
func (f *BodyFilter) readStructure(c byte) (begins bool) {
	if c <= ' ' {
		return false
	}
	if f.body == beforeBody {
		f.body, begins = insideBody, true
	}
	switch inside := f.body == insideBody; {
	case c == '"':
		f.inString, f.keyLen = true, 0
	case !inside:
		if c == ':' && f.keyLen <= len(f.key) && memberOf(f.key[:f.keyLen]) == memberBody {
			f.body = beforeBody
		}
		f.keyLen = 0
	case c == '{' || c == '[':
		f.depth++
	case f.depth > 0 && (c == '}' || c == ']'):
		f.depth--
	case f.depth == 0 && !begins && (c == ',' || c == '}' || c == ']'):
		f.body, f.keyLen = outsideBody, 0
	}
	return begins
}
