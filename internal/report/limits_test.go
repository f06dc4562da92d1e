package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

func TestFullTableStillFindsALateFlood(t *testing.T) {
	var c table.Counter
	for i := range 5 * table.MaxRows {
		c.Add(table.Key{Name: fmt.Sprint("once-", i)}, &table.Tally{Count: 1})
		if i > 4*table.MaxRows {
			c.Add(table.Key{Name: "flood"}, &table.Tally{Count: 1})
		}
	}
	require.LessOrEqual(t, len(c.Sorted(table.Every)), table.MaxRows)
	r := Report{Clients: c.Table(defaultRows)}
	assert.Equal(t, "flood", r.Clients.Rows[0].Name)
	assert.Equal(t, 6*table.MaxRows-1, countOf(&r.Clients))
	grid := r.Grids(3)[0]
	assert.Equal(t, "(others)", grid.Cells[3][0])
	assert.NotEmpty(t, grid.Footnote)
}

func TestTooManyServersCountAsOne(t *testing.T) {
	b := NewBuilder(Options{})
	for i := range maxServers + 5 {
		feed(t, b, stream.Settings{Resource: map[string]string{"service.instance.id": fmt.Sprint(i)}}, logtest.LeaseRead(1, 0, second, "a", "b"))
	}
	servers := b.Report(1, &model.Stats{}).Servers
	require.Len(t, servers, maxServers+1)
	assert.Equal(t, Server{Name: otherServers, Blocks: 5, Requests: 5}, servers[maxServers])
}
