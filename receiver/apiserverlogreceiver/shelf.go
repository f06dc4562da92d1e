package apiserverlogreceiver

import (
	"bufio"
	"encoding/binary"
	"math/rand/v2"
	"sync"
)

// shelf carries text from the split function to the callback in buffers that are used again.
//
// The file consumer copies each token into new memory, so all of a log would
// become garbage once more. The split function puts the text on the shelf
// instead, and gives a short ticket as the token. Offsets are not affected:
// they go by how far the split function advances.
type shelf struct {
	mu       sync.Mutex
	byTicket map[ticket][]byte
}

// ticket is random, so that no text of a log can be taken for one.
type ticket [16]byte

var readBuffers = sync.Pool{New: func() any { return new([readSize]byte) }}

func newShelf() *shelf { return &shelf{byTicket: map[ticket][]byte{}} }

// store returns a split function that gives tickets for the tokens that fill most of a buffer.
func (s *shelf) store(split bufio.SplitFunc) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := split(data, atEOF)
		if len(token) < readSize*3/4 || len(token) > readSize {
			return advance, token, err
		}
		var t ticket
		binary.NativeEndian.PutUint64(t[:8], rand.Uint64())
		binary.NativeEndian.PutUint64(t[8:], rand.Uint64())
		text := readBuffers.Get().(*[readSize]byte)[:len(token)]
		copy(text, token)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.byTicket[t] = text
		return advance, t[:], err
	}
}

// take replaces the tickets among the tokens with their texts, which are valid until release is called.
func (s *shelf) take(tokens [][]byte) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var taken [][]byte
	for i, token := range tokens {
		if len(token) != len(ticket{}) {
			continue
		}
		if text, isTicket := s.byTicket[ticket(token)]; isTicket {
			delete(s.byTicket, ticket(token))
			tokens[i], taken = text, append(taken, text)
		}
	}
	return func() {
		for _, text := range taken {
			readBuffers.Put((*[readSize]byte)(text[:readSize]))
		}
	}
}
