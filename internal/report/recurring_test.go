package report

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

func stallsAt(t *testing.T, minutes ...float64) *Report {
	t.Helper()
	var lines []string
	for i, minute := range minutes {
		lines = append(lines, logtest.Stalled(10*i+1, 3, time.Duration(minute*float64(time.Minute)), 3*second))
	}
	return reportOf(t, lines...)
}

func TestTheVerdictSaysThePeriod(t *testing.T) {
	r := stallsAt(t, 0, 30.1, 59.9, 90, 120)
	assert.Equal(t, []Recurrence{{Kind: problem.StorageStall, Reason: model.ReasonUnknown, Count: 5, Period: table.Millis(30 * time.Minute)}}, r.Recurring)
	assert.Contains(t, r.Verdict, "It came 5 times, about every 30 min")

	for name, minutes := range map[string][]float64{
		"three times":          {0, 30, 60},
		"one run did no harm":  {0, 30, 60, 120, 150},
		"two did none":         {0, 30, 90, 120, 150, 210, 240},
		"one came between":     {0, 30, 41, 60, 90, 120, 150},
		"member after member":  {0, 1, 2, 30, 31, 32, 60, 61, 62},
		"one came days before": {0, 3000, 3030, 3060, 3090, 3120, 3150},
		"one came days after":  {0, 30, 60, 90, 120, 150, 3000},
		"each is a bout":       {0, 0.3, 30, 30.4, 60, 90},
	} {
		assert.Contains(t, stallsAt(t, minutes...).Verdict, "about every 30 min", name)
	}
}

func hasPeriod(starts []model.Instant) bool {
	_, every := rhythm(starts)
	return every > 0
}

func TestIrregularTroubleHasNoPeriod(t *testing.T) {
	r := stallsAt(t, 0, 7, 48, 61, 140)
	assert.Equal(t, []Recurrence{{Kind: problem.StorageStall, Reason: model.ReasonUnknown, Count: 5}}, r.Recurring)
	assert.NotContains(t, r.Verdict, "every")
	assert.NotContains(t, stallsAt(t, 0, 1, 2, 30, 31, 32).Verdict, "every")
	assert.NotContains(t, stallsAt(t, 0, 1, 2, 3, 4, 300).Verdict, "every", "five members in turn")
	assert.Empty(t, stallsAt(t, 0, 30).Recurring)

	random := rand.New(rand.NewPCG(1, 2))
	for n := 3; n < 30; n++ {
		const tries = 2000
		regular := 0
		for range tries {
			starts := make([]model.Instant, n)
			for i := range starts {
				starts[i] = time.Duration(random.Int64N(int64(24 * time.Hour)))
			}
			if slices.Sort(starts); hasPeriod(starts) {
				regular++
			}
		}
		require.Less(t, regular, tries/50, "%d random times", n)
	}
}

func TestAPeriodIsAsRoundAsASchedule(t *testing.T) {
	for want, period := range map[string]time.Duration{"": 0, "45 s": 45200 * time.Millisecond, "30 min": 1803 * second, "24 h": 24 * time.Hour} {
		assert.Equal(t, want, Recurrence{Period: table.Millis(period)}.Every())
	}
}
