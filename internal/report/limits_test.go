package report

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
)

func TestFullTableStillFindsALateFlood(t *testing.T) {
	var c counter
	for i := range 5 * maxCounted {
		c.add(Key{Name: fmt.Sprint("once-", i)}, &Tally{Count: 1})
		if i > 4*maxCounted {
			c.add(Key{Name: "flood"}, &Tally{Count: 1})
		}
		require.LessOrEqual(t, len(c.rows), maxCounted)
	}
	r := Report{Clients: c.table(defaultRows)}
	assert.Equal(t, "flood", r.Clients.Rows[0].Name)
	assert.Equal(t, 6*maxCounted-1, r.Clients.count())
	grid := r.Grids(3)[0]
	assert.Equal(t, "(others)", grid.Cells[3][0])
	assert.NotEmpty(t, grid.Footnote)
}

func TestTooManyServersCountAsOne(t *testing.T) {
	b := NewBuilder(Options{})
	for i := range maxServers + 5 {
		feed(t, b, stream.Settings{Resource: map[string]string{"service.instance.id": fmt.Sprint(i)}}, leaseRead(1, 0, second, "a", "b"))
	}
	servers := b.Report(1, &model.Stats{}).Servers
	require.Len(t, servers, maxServers+1)
	assert.Equal(t, Server{Name: otherServers, Blocks: 5, Requests: 5}, servers[maxServers])
}

func TestBatchesAreNotKeptAlive(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	b, padding, before := NewBuilder(Options{Timeline: true}), strings.Repeat("x", 200<<10), live()
	for i := range 100 {
		name := strings.Repeat("n", i+1)
		feed(t, b, stream.Settings{}, leaseRead(i+1, 0, second, name, name+"/"+padding)+"\n"+entry("E", 0, "x.go:1] "+name+" "+padding))
	}
	assert.Less(t, live()-before, int64(5<<20), "40 MB were read")
	runtime.KeepAlive(b)
}

func TestClean(t *testing.T) {
	assert.Equal(t, "a\uFFFD[2J b c\uFFFD\uFFFD\uFFFD é界", clean("a\x1b[2J\nb\u2028c\u202e\u009b\xff\té界", 100))
	assert.Equal(t, "a…", clean("a界", 3))
}
