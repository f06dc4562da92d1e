package jsonscan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBraceInAStringEndsNoObject(t *testing.T) {
	for _, object := range []string{`{}`, `{"a":["b",1]}`, `{"a":"}"}`, `{"a":"\"}"}`, `{"a":"\\"}`, `{"a":"{"}`, `{"a":{"b":1},"c":2}`} {
		assert.Equal(t, len(object), valueLen([]byte(object+`,"next":"}"}`)), object)
	}
}

func TestWrongGuessLosesNoMember(t *testing.T) {
	it := Iterate([]byte(`{"a":1,"b":"x","c":3}`))
	assert.Equal(t, Value(`1`), it.TakeAfter(`"a":`))
	assert.Nil(t, it.TakeAfter(`,"c":`))
	require.True(t, it.Next())
	assert.Equal(t, Value(`"x"`), it.Value)
	assert.Equal(t, Value(`3`), it.TakeAfter(`,"c":`))
	assert.False(t, it.Next())
	assert.True(t, it.Complete())
}
