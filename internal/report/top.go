package report

import (
	"github.com/klogtrace/klogtrace/internal/report/census"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// Top returns a copy of the report whose tables have at most that many rows. The rest count as others.
func (r *Report) Top(rows int) *Report {
	top := *r
	for _, t := range []*table.Table{&top.Causes, &top.Webhooks, &top.SlowWebhooks, &top.Leases, &top.LeaseFailures, &top.Clients, &top.Messages, &top.StorageWarnings} {
		for i := rows; i < len(t.Rows); i++ {
			t.Others.Add(&t.Rows[i].Tally)
		}
		t.Rows = t.Rows[:min(rows, len(t.Rows))]
	}
	top.Traffic = map[census.By]census.Table{}
	for by, counted := range r.Traffic {
		top.Traffic[by] = counted.Top(rows)
	}
	top.Slowest = top.Slowest[:min(rows, len(top.Slowest))]
	return &top
}
