package audit

import (
	"bytes"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// An event can reach a reader in pieces: a pipe mixes a long write with others,
// and shippers split long lines. These functions keep a piece from passing for
// some other text, and so from being shown.

// lateKeys are the keys of the bodies and of the members after them, less
// their first letter, which AKS writes as a capital. GKE's bodies are in protoPayload.
var lateKeys = [][]byte{[]byte("equestObject"), []byte("esponseObject"), []byte("tageTimestamp"), []byte("rotoPayload")}

// IsPiece reports whether text that is no whole event holds the beginning of a
// body, or what comes after the bodies. Its quotes may be escaped.
func IsPiece(text []byte) bool {
	for _, key := range lateKeys {
		for _, rest, found := bytes.Cut(text, key); found; _, rest, found = bytes.Cut(rest, key) {
			if scan.HasPrefix(bytes.TrimLeft(rest, `\`), `":`) {
				return true
			}
		}
	}
	return false
}

// IsEnd reports whether text is the last piece of an event.
func IsEnd(text []byte) bool { return scan.HasSuffix(text, "}") && IsPiece(Before(text)) }

// IsWhole reports whether an event or a list has its last bracket.
func IsWhole(object []byte) bool {
	if !scan.HasSuffix(object, "}") {
		return false
	}
	it := jsonscan.Iterate(object)
	for it.Next() {
		continue
	}
	return it.Complete()
}

// Before returns the text before an event that was joined to it, or all of it.
func Before(text []byte) []byte {
	before, _, _ := bytes.Cut(text, []byte(serverStart))
	return before
}
