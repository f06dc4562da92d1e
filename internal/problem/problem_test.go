package problem

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachRowIsFoundByItsID(t *testing.T) {
	for _, p := range All {
		assert.Same(t, p, Find(p.ID()), "two rows are called %v", p.ID())
	}
}

func TestEachRowSaysWhatItIsAndWhatToDo(t *testing.T) {
	for _, p := range All {
		assert.NotEmpty(t, p.Meaning, p.ID())
		assert.NotEmpty(t, p.Advice, p.ID())
		assert.NotEmpty(t, p.Sample, p.ID())
	}
}

func TestARowBreaksOnlyLaterServicesThanItShows(t *testing.T) {
	for _, p := range All {
		assert.GreaterOrEqual(t, bits.TrailingZeros16(uint16(p.Breaks)), bits.Len16(uint16(p.Shows)), p.ID())
	}
}
