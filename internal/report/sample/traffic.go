package sample

import (
	"math/bits"
	"net/http"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report"
	"github.com/klogtrace/klogtrace/internal/report/census"
)

// This file keeps requests of any speed, so that a page can count the traffic of one server or of some time.

const (
	// maxFast and maxNotable are how many requests are kept. The slow and the failed
	// ones are few and decide most figures, so they are thinned out apart from the rest.
	maxFast    = 40_000
	maxNotable = 20_000
	// trafficRows is how many rows a table of the whole log has.
	trafficRows = 100
)

// Traffic holds the tables of the whole log, and requests from which those of a part can be counted.
type Traffic struct {
	// Ways has the order of a request's names, and Shown the tables that the report has.
	Ways   []census.By                `json:"ways"`
	Shown  []census.By                `json:"shown"`
	Tables map[census.By]census.Table `json:"tables"`
	Names  []string                   `json:"names,omitempty"`
	// Origin is in milliseconds since 1970.
	Origin int64     `json:"origin"`
	Strata []Stratum `json:"strata,omitempty"`
}

// Stratum holds requests of which each stands for Weight of them.
type Stratum struct {
	Weight int `json:"weight"`
	// Requests have their start in milliseconds from the Origin, their length in
	// microseconds, and indexes into Names: the server, and one for each of the Ways.
	Requests [][]int64 `json:"requests"`
}

// thinned keeps all requests, then a random half, a quarter and so on.
type thinned struct {
	limit, halvings int
	kept            []drawn
}

type drawn struct {
	model.Served
	// survives is the number of halvings that leave it.
	survives int
}

func (t *thinned) add(request *model.Served, survives int) {
	if survives < t.halvings {
		return
	}
	t.kept = append(t.kept, drawn{*request, survives})
	t.kept[len(t.kept)-1].Trace = nil
	for len(t.kept) > t.limit {
		t.halvings++
		t.kept = slices.DeleteFunc(t.kept, func(d drawn) bool { return d.survives < t.halvings })
	}
}

func (k *Sampler) keepServed(request *model.Served) {
	stratum := &k.fast
	if request.Length() >= model.SlowRequest || request.Status == http.StatusTooManyRequests || request.Status >= http.StatusInternalServerError {
		stratum = &k.notable
	}
	stratum.add(request, bits.TrailingZeros64(k.lots.Uint64()))
}

// traffic returns nil if the logs have only slow requests.
func (k *Sampler) traffic(r *report.Report, answerers map[string]string) *Traffic {
	if r.AllRequests.Count == 0 {
		return nil
	}
	t := &Traffic{Ways: census.Ways, Shown: r.Ways, Tables: map[census.By]census.Table{}, Origin: r.Input.First.UnixMilli()}
	for _, by := range t.Ways {
		t.Tables[by] = k.report.Census().Table(by, trafficRows)
	}
	indexes := map[string]int64{}
	indexOf := func(name string) int64 {
		if _, isKnown := indexes[name]; !isKnown {
			indexes[name], t.Names = int64(len(t.Names)), append(t.Names, name)
		}
		return indexes[name]
	}
	for _, from := range []*thinned{&k.fast, &k.notable} {
		stratum := Stratum{Weight: 1 << from.halvings, Requests: [][]int64{}}
		for i := range from.kept {
			request := &from.kept[i].Served
			row := []int64{request.Start.Milliseconds() - t.Origin, max(0, request.Length().Microseconds()), indexOf(answerers[k.report.NameOf(request.Server)])}
			for _, by := range t.Ways {
				row = append(row, indexOf(census.Label(by.NameOf(request))))
			}
			stratum.Requests = append(stratum.Requests, row)
		}
		t.Strata = append(t.Strata, stratum)
	}
	return t
}
