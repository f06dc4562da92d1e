package traceblock

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDurationsAreReadAsTheyWerePrinted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		want := time.Duration(random.Int64N(1 << (1 + random.IntN(42))))
		got, ok := parseDuration(want.String())
		require.True(t, ok, want)
		require.Equal(t, want, got)
	}
}
