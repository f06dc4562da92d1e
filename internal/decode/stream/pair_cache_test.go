package stream

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPairCacheGivesNoOtherPairsValue(t *testing.T) {
	var cache pairCache[[2]int]
	for i := range 50 * 50 * 2 {
		pair := [2]int{i % 50, i / 50 % 50}
		first, second := []byte(strconv.Itoa(pair[0])), []byte(strconv.Itoa(pair[1]))
		if value, isKnown := cache.at(first, second); !isKnown {
			*value = pair
		}
		value, isKnown := cache.at(first, second)
		require.True(t, isKnown)
		require.Equal(t, pair, *value)
	}
}
