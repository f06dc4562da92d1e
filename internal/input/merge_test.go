package input

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// collector keeps all that a Reader gives.
type collector struct {
	Reader
	batches  []*model.Batch
	warnings []string
}

func newCollector(t *testing.T) *collector {
	t.Helper()
	c := &collector{}
	c.Options = logtest.Options(t, stream.Settings{})
	c.Warn = func(warning string) { c.warnings = append(c.warnings, warning) }
	c.Emit = func(batch *model.Batch) error {
		batch.Served = slices.Clone(batch.Served)
		c.batches = append(c.batches, batch)
		return nil
	}
	return c
}

func (c *collector) read(t *testing.T, args ...string) Result {
	t.Helper()
	files, problems := Find(args)
	require.Empty(t, problems)
	result, err := c.Read(t.Context(), files)
	require.NoError(t, err)
	return result
}

func (c *collector) events() (events []*model.Event) {
	for _, batch := range c.batches {
		events = append(events, batch.Events...)
	}
	return events
}

func errorAt(millisecond int, message string) string {
	return "E" + logtest.At(millisecond).Format("0102 15:04:05.000000") + " 1 a.go:1] " + message + "\n"
}

func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd") // None are counted on a system without it.
	return len(entries)
}

// There are more long logs than stay open, more queues than one merge takes, and more items than memory holds.
func TestManyOverlappingLogsComeInOrderOfTime(t *testing.T) {
	dir, random, total := t.TempDir(), rand.New(rand.NewPCG(1, 2)), 0
	const logs = 32*32 + 200
	for i := range logs {
		count := random.IntN(3)
		if i%40 == 0 {
			count = 1500
		}
		log, at := strings.Builder{}, 1000
		log.WriteString("I0310 00:00:00.000000 1 a.go:1] healthy\n")
		if i%2 == 0 {
			log.WriteString(logtest.SlowGet(i, 0, 600))
		}
		for n := range count {
			at += random.IntN(100_000/count + 1)
			log.WriteString(errorAt(at, fmt.Sprint(i, " ", n)))
		}
		total += count
		logtest.Write(t, dir, fmt.Sprintf("%04d.log", i), []byte(log.String()))
	}

	c, before, mostOpen := newCollector(t), openFiles(), 0
	c.longLog = 1
	keep := c.Emit
	c.Emit = func(batch *model.Batch) error {
		mostOpen = max(mostOpen, openFiles()-before)
		return keep(batch)
	}
	assert.Equal(t, logs, c.read(t, dir).Logs)
	assert.LessOrEqual(t, mostOpen, maxStreamed+maxStarting)
	events := c.events()
	require.Len(t, events, total)
	assert.True(t, slices.IsSortedFunc(events, func(a, b *model.Event) int { return a.Time.Compare(b.Time) }))

	next, covered := map[*model.Server]int{}, 0
	for _, batch := range c.batches {
		covered += len(batch.Coverage)
	}
	for _, e := range events {
		require.True(t, strings.HasSuffix(e.Message, fmt.Sprint(" ", next[e.Server])), "each log keeps its order and its one Server")
		next[e.Server]++
	}
	assert.Equal(t, logs, covered)

	again := newCollector(t)
	again.longLog = 1
	again.read(t, dir)
	require.Len(t, again.batches, len(c.batches))
	for i, batch := range again.batches {
		require.True(t, slices.EqualFunc(batch.Events, c.batches[i].Events, func(a, b *model.Event) bool { return a.UID == b.UID }), "the same batches")
	}
}

func TestKindsOfItemsAreMergedTogether(t *testing.T) {
	c := newCollector(t)
	c.Options.CountRequests = true
	dir := t.TempDir()
	var blocks, audit strings.Builder
	for i := range 8000 {
		blocks.WriteString(logtest.SlowGet(i, i*100, i*100+600))
		at := logtest.At(i * 100).Format("2006-01-02T15:04:05.000000Z")
		fmt.Fprintf(&audit, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","requestURI":"/api","verb":"get","requestReceivedTimestamp":%q,"stageTimestamp":%[2]q}`+"\n", i, at)
	}
	c.read(t, logtest.Write(t, dir, "a.log", []byte(blocks.String())), logtest.Write(t, dir, "audit.log", []byte(audit.String())))
	require.Greater(t, len(c.batches), 3)
	var reached model.Instant
	for _, batch := range c.batches {
		var times []model.Instant
		for _, trace := range batch.Traces {
			times = append(times, trace.Root().End)
		}
		for _, served := range batch.Served {
			times = append(times, served.End)
		}
		require.NotEmpty(t, batch.Served)
		require.GreaterOrEqual(t, slices.Min(times), reached)
		reached = slices.Max(times)
	}
}

func TestAnErrorEndsAllLogs(t *testing.T) {
	dir, c, failure := t.TempDir(), newCollector(t), errors.New("full")
	for _, name := range []string{"a.log", "b.log"} {
		logtest.Write(t, dir, name, []byte(strings.Repeat(logtest.SlowGet(1, 0, 600), 5000)))
	}
	files, _ := Find([]string{dir})
	c.longLog = 1
	c.Emit = func(*model.Batch) error { return failure }
	_, err := c.Read(t.Context(), files)
	require.ErrorIs(t, err, failure)

	ctx, cancel := context.WithCancel(t.Context())
	c.Emit = func(*model.Batch) error {
		cancel()
		return nil
	}
	_, err = c.Read(ctx, files)
	require.ErrorIs(t, err, context.Canceled)
}
