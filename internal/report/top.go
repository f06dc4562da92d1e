package report

// Top returns a copy of the report whose tables have at most that many rows. The rest count as others.
func (r *Report) Top(rows int) *Report {
	top := *r
	for _, table := range []*Table{&top.Causes, &top.Webhooks, &top.Leases, &top.LeaseFailures, &top.Clients, &top.Messages, &top.StorageWarnings} {
		for i := rows; i < len(table.Rows); i++ {
			table.Others.add(&table.Rows[i].Tally)
		}
		table.Rows = table.Rows[:min(rows, len(table.Rows))]
	}
	top.Slowest = top.Slowest[:min(rows, len(top.Slowest))]
	return &top
}
