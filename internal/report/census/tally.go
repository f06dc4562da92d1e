package census

import (
	"net/http"
	"time"

	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// accuracy is the largest relative error of a percentile.
const accuracy = 0.01

// bins maps a duration to its bin in a DDSketch. All tables share the result, so they use the sketch's two halves directly.
var bins, _ = mapping.NewCubicallyInterpolatedMapping(accuracy) // Only an accuracy outside 0 to 1 fails.

// Figures sum up some requests.
type Figures struct {
	Count   int          `json:"count"`
	Total   table.Millis `json:"total_ms"`
	Median  table.Millis `json:"p50_ms"`
	P99     table.Millis `json:"p99_ms"`
	Longest table.Millis `json:"longest_ms"`
	// Throttled counts the status 429, and Failed 5xx.
	Throttled int `json:"throttled"`
	Failed    int `json:"failed"`
}

// measurement is what a tally needs of one request.
type measurement struct {
	length      time.Duration
	bin, status int
}

func measure(request *model.Served) measurement {
	length := max(0, request.Length()) // The clock may have been set back meanwhile.
	return measurement{length, bins.Index(float64(max(1, length))), request.Status}
}

type tally struct {
	count, throttled, failed int
	total, shortest, longest time.Duration
	sketch                   *store.BufferedPaginatedStore
}

func newTally() tally { return tally{shortest: model.Never, sketch: store.NewBufferedPaginatedStore()} }

func (t *tally) add(one measurement) {
	t.count++
	t.total += min(one.length, model.Never-t.total)
	t.shortest, t.longest = min(t.shortest, one.length), max(t.longest, one.length)
	t.sketch.Add(one.bin)
	switch {
	case one.status == http.StatusTooManyRequests:
		t.throttled++
	case one.status >= http.StatusInternalServerError:
		t.failed++
	}
}

func (t *tally) merge(other *tally) {
	t.count, t.throttled, t.failed = t.count+other.count, t.throttled+other.throttled, t.failed+other.failed
	t.total += min(other.total, model.Never-t.total)
	t.shortest, t.longest = min(t.shortest, other.shortest), max(t.longest, other.longest)
	t.sketch.MergeWith(other.sketch)
}

func (t *tally) figures() Figures {
	if t.count == 0 {
		return Figures{}
	}
	return Figures{
		Count: t.count, Total: table.Millis(t.total), Median: t.percentile(50), P99: t.percentile(99), Longest: table.Millis(t.longest),
		Throttled: t.throttled, Failed: t.failed,
	}
}

// percentile returns the least duration that so many of a hundred requests do not exceed.
func (t *tally) percentile(percent int) table.Millis {
	rank := (t.count*percent + 99) / 100
	estimate := time.Duration(bins.Value(t.sketch.KeyAtRank(float64(rank - 1))))
	return table.Millis(min(max(estimate, t.shortest), t.longest))
}
