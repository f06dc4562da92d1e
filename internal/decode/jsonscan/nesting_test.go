package jsonscan

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNestingFindsTheEndHoweverAValueIsCut(t *testing.T) {
	for _, value := range []string{`{"a":[1,{"b":"}]\\"}],"c":"\"\\\""}`, `"a\\\\\"{"`, `[[],[[]]]`, `-12.5`, `null`, `""`} {
		text := []byte(value + `,"next"}`)
		for size := 1; size <= len(text); size++ {
			var nesting Nesting
			end := 0
			for isWhole := false; !isWhole; {
				require.Less(t, end, len(text), value)
				var n int
				n, isWhole = nesting.Scan(text[end:min(len(text), end+size)])
				end += n
			}
			require.Equal(t, value, string(text[:end]), "in pieces of %d", size)
		}
	}
}
