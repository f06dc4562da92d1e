package recent

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecentHoldsExactlyItsLatestAdditions(t *testing.T) {
	const size, keys = 16, 40
	r, random := New[int, int](size), rand.New(rand.NewPCG(1, 2))
	addedAt := map[int]int{}
	for step := range 500 {
		added := random.IntN(keys)
		r.Add(added, step)
		addedAt[added] = step
		for key := range keys {
			want, wasAdded := addedAt[key]
			got, found := r.Get(key)
			require.Equal(t, wasAdded && step-want < size, found)
			if found {
				require.Equal(t, want, got)
			}
		}
	}
}

func TestTrimKeepsWhatCameSinceTheTrimBefore(t *testing.T) {
	m := New[int, int](8)
	for n := range 13 {
		if m.Add(n, n); n == 9 {
			m.Trim()
		}
	}
	has := func(key int) bool { _, found := m.Get(key); return found }
	m.Trim()
	require.Equal(t, []bool{false, true, true}, []bool{has(9), has(10), has(12)})
	m.Trim()
	require.False(t, has(12))
}

func TestLinksOutlastTheirWidth(t *testing.T) {
	const size = 16
	m := New[int, int](size)
	for n := range size {
		m.Add(-n-1, 0)
	}
	m.added = 1<<32 - size
	for n := range 3 * size {
		m.Add(n%5, n)
	}
	require.Equal(t, []int{45, 40, 35}, slices.Collect(m.All(0)))
}
