package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/census"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

// This file joins the census of all requests to the report.

// defaultWays are the traffic tables unless others are asked for.
var defaultWays = []census.By{census.User, census.Resource}

func newCensus(ways []census.By) *census.Census {
	if len(ways) == 0 {
		return census.New(append(slices.Clone(defaultWays), census.Agent))
	}
	return census.New(ways)
}

// AddInput takes a batch as it was decoded, before its Timeline does. Only that has the fast requests.
func (b *Builder) AddInput(batch *model.Batch) {
	keep := b.options.Filter
	if keep.NoteTimes(batch); keep.NeedsDiagnosis() {
		return
	}
	for i := range batch.Served {
		if request := &batch.Served[i]; request.Action != nil && keep.AdmitsServed(request) {
			b.census.Add(request)
		}
	}
}

// countDiagnosed counts a request that has passed a filter which no fast request can pass.
func (b *Builder) countDiagnosed(t *model.Trace) {
	told := slices.Concat([]*model.Trace{t}, t.Others)
	i := slices.IndexFunc(told, func(t *model.Trace) bool { return t.Source != model.SourceBlock })
	if i < 0 {
		return
	}
	r := t.WholeRequest()
	action := model.NewAction(r.Verb, r.Group, r.Resource, r.Subresource, r.Path)
	action.Verb, action.Target = strings.Clone(action.Verb), strings.Clone(action.Target)
	// The Timeline has joined its logs already, so it needs no ID, and no wait for an audit event.
	b.census.Add(&model.Served{
		Server: t.Owner(), Source: model.SourceAudit, Interval: told[i].Root().Interval, Status: r.Status, Action: action,
		User: strings.Clone(r.User), Program: strings.Clone(r.Program), Namespace: strings.Clone(r.Namespace),
	})
}

// Census returns what counts the traffic, for a page that needs more of it.
func (b *Builder) Census() *census.Census { return b.census }

func (b *Builder) addTraffic(r *Report, rows int) {
	b.census.Finish()
	r.Ways, r.AllRequests, r.Traffic = b.options.By, b.census.Total(), map[census.By]census.Table{}
	if len(r.Ways) == 0 {
		r.Ways = defaultWays
	}
	for _, by := range r.Ways {
		r.Traffic[by] = b.census.Table(by, rows)
	}
	// Request lines name no user.
	if len(b.options.By) == 0 && r.AllRequests.Count > 0 && !b.census.HasUsers() {
		r.Ways, r.Traffic[census.Agent] = []census.By{census.Agent, census.Resource}, b.census.Table(census.Agent, rows)
	}
}

// TrafficGrids returns the traffic tables, with up to that many rows and one for the others. Without an audit log or request lines there are none.
func (r *Report) TrafficGrids(rows int) (grids []Grid) {
	if r.AllRequests.Count == 0 {
		return nil
	}
	for _, by := range r.Ways {
		counted := new(r.Traffic[by]).Top(rows)
		g := Grid{Columns: []Column{{Title: "All requests by " + string(by)}}}
		for _, title := range []string{"count", "total", "median", "p99", "longest", "429", "5xx"} {
			g.Columns = append(g.Columns, Column{Title: title, Figure: true})
		}
		if counted.Others.Count > 0 {
			counted.Rows = append(counted.Rows, census.Row{Name: "(others)", Figures: counted.Others})
		}
		for _, row := range counted.Rows {
			g.Cells = append(g.Cells, []string{
				row.Name, words.Number(row.Count), row.Total.String(), exactly(row.Median), exactly(row.P99), exactly(row.Longest),
				words.Number(row.Throttled), words.Number(row.Failed),
			})
		}
		if counted.Approximate {
			g.Footnote = fmt.Sprintf("Over %s different names: a light row may have lost some of its count to the others.", words.Number(census.MaxNames))
		}
		grids = append(grids, g)
	}
	return grids
}

// exactly has room for what a healthy request takes.
func exactly(length table.Millis) string {
	if d := time.Duration(length); d < 9950*time.Microsecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return length.String()
}

// TrafficSummary says in a sentence how all requests fared, or returns "".
func (r *Report) TrafficSummary() string {
	all := &r.AllRequests
	if all.Count == 0 {
		return ""
	}
	return fmt.Sprintf("Of %s, %s failed with a status of 5xx and %s got the status 429. Half took up to %s, 99%% up to %s, and the longest %s.",
		words.Count(all.Count, "request"), words.Number(all.Failed), words.Number(all.Throttled), exactly(all.Median), exactly(all.P99), exactly(all.Longest))
}
