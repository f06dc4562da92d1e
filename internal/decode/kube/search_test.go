package kube

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/problem"
)

func randomText(random *rand.Rand, letters string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

func TestBeginningsFindTheFirstRowThatFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var tree beginnings[string]
		table := make([]string, 12)
		for i := range table {
			table[i] = randomText(random, "abc", 2+random.IntN(5))
			tree.add(table[i], &table[i])
		}
		for range 50 {
			message := randomText(random, "abc", random.IntN(8))
			var want *string
			if i := slices.IndexFunc(table, func(text string) bool { return strings.HasPrefix(message, text) }); i >= 0 {
				want = &table[i]
			}
			require.Equal(t, want, rowOf(&tree, message), "%s in %s", message, table)
		}
	}
}

func TestTriplesRuleOutNoPartOfAText(t *testing.T) {
	text := randomText(rand.New(rand.NewPCG(1, 2)), "az AZ\x00\xff\x80:", 60)
	var set tripleSet
	set.add(text)
	for end := range len(text) + 1 {
		for start := range end + 1 {
			require.True(t, set.hasAll(triplesOf(text[start:end])))
		}
	}
	require.False(t, set.hasAll(triplesOf("connection refused")))
}

// GrowCatalog makes the catalog that many times as large for the rest of a benchmark. A
// new sign begins as an old one does, up to some place.
func GrowCatalog(b *testing.B, times int) {
	b.Helper()
	random, problems := rand.New(rand.NewPCG(1, 2)), slices.Clone(problem.All)
	for _, p := range slices.Repeat(problem.All, times-1) {
		another := *p
		another.Signs = slices.Clone(p.Signs)
		for i := range another.Signs {
			s := &another.Signs[i]
			s.Begins = s.Begins[:random.IntN(len(s.Begins)+1)] + randomText(random, "abcdefghilmnoprstuACDEFS ", 20)
		}
		problems = append(problems, &another)
	}
	usual := signs
	signs = catalogOf(problems)
	b.Cleanup(func() { signs = usual })
}
