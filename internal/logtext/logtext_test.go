package logtext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenCutsBetweenCharacters(t *testing.T) {
	assert.Equal(t, "aé", Shorten("aé", 3))
	assert.Equal(t, "a…", Shorten("aé", 2))
}

func TestPrintableLeavesNoControlCode(t *testing.T) {
	assert.Equal(t, "é b \uFFFD[2J\uFFFDc", Printable("é\nb\t\x1b[2J\u202ec"))
}

func TestLine(t *testing.T) {
	assert.Equal(t, "a\uFFFD[2J b c\uFFFD\uFFFD\uFFFD é界", Line("a\x1b[2J\nb\u2028c\u202e\u009b\xff\té界", 100))
	assert.Equal(t, "a…", Line("a界", 3))
}
