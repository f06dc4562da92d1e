package audit

import (
	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
)

// BodyFilter takes the bodies out of the JSON of an event or a list, which it
// gets piece by piece. The times of an event come after its bodies, so a reader
// that only cuts a long line would lose them.
//
// The zero value stands at the beginning of a text. A filter holds no more than
// a key of the text, and may be copied.
type BodyFilter struct {
	place place
	// value is the body or string that is being read.
	value jsonscan.Nesting
	// key is the beginning of the latest string, in its quotes. keyLen can be larger than key.
	key    [len(`"responseObject"`)]byte
	keyLen int
}

type place uint8

const (
	outside place = iota
	inString
	beforeBody // After its key and the colon.
	inBody
)

// Append appends the piece to dst, with a 0 in the place of each body. It never
// appends more than it has read, so dst may end where the piece begins.
func (f *BodyFilter) Append(dst, piece []byte) []byte {
	for len(piece) > 0 {
		n, isKept := 1, f.place != inBody
		switch c := piece[0]; {
		case f.place == inString || f.place == inBody:
			n = f.readValue(piece)
		case c <= ' ':
		case f.place == beforeBody:
			f.place, f.value = inBody, jsonscan.Nesting{}
			n, isKept = max(1, f.readValue(piece)), false
			dst = append(dst, '0')
		case c == '"':
			f.place, f.value, f.keyLen = inString, jsonscan.Nesting{}, 0
			n = f.readValue(piece)
		case c == ':' && f.keyLen <= len(f.key) && memberOf(jsonscan.Value(f.key[:f.keyLen]).Raw()) == memberBody:
			f.place, f.keyLen = beforeBody, 0
		default:
			f.keyLen = 0
		}
		if isKept {
			dst = append(dst, piece[:n]...)
		}
		piece = piece[n:]
	}
	return dst
}

// readValue passes over some of the current string or body, and returns how much.
func (f *BodyFilter) readValue(piece []byte) int {
	n, isWhole := f.value.Scan(piece)
	if f.place == inString {
		copy(f.key[min(f.keyLen, len(f.key)):], piece[:n])
		f.keyLen = min(f.keyLen+n, len(f.key)+1)
	}
	if isWhole {
		f.place = outside
	}
	return n
}
