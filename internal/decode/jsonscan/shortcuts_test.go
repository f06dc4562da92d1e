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

func TestResumeReadsTheRestOfAnObject(t *testing.T) {
	it := Resume([]byte(`,"b":"x"}`))
	require.True(t, it.Next())
	assert.Equal(t, Value(`"x"`), it.Value)
	assert.False(t, it.Next())
	assert.True(t, it.Complete())
}
