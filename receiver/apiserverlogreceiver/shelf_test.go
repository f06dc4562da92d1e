package apiserverlogreceiver

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShelfGivesBackEveryToken(t *testing.T) {
	s := newShelf()
	split := s.store(func(data []byte, _ bool) (int, []byte, error) { return len(data), data, nil })
	var texts, tokens [][]byte
	for i, size := range []int{0, len(ticket{}), readSize - 1, readSize, readSize + 1} {
		text := bytes.Repeat([]byte{'a' + byte(i)}, size)
		buffer := bytes.Clone(text)
		advance, token, err := split(buffer, false)
		require.NoError(t, err)
		require.Equal(t, size, advance)
		texts, tokens = append(texts, text), append(tokens, bytes.Clone(token))
		clear(buffer) // The file consumer reads on.
	}
	require.Len(t, s.byTicket, 2)
	defer s.take(tokens)()
	assert.Equal(t, texts, tokens)
	assert.Empty(t, s.byTicket)
}
