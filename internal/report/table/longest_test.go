package table

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLongestKeepsTheFirstOfEquals(t *testing.T) {
	l := Longest[int]{Limit: 3}
	for i, duration := range []Millis{5, 1, 9, 5, 2, 5, 7} {
		l.Add(duration, &i)
	}
	assert.Equal(t, []int{2, 6, 0}, l.All())
}
