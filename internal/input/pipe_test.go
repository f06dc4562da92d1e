package input

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// livePipe is standard input with a Reader behind it. It needs synctest's clock.
type livePipe struct {
	t *testing.T
	*io.PipeWriter
	// passed counts the traces and events that Idle has followed.
	passed    atomic.Int64
	interrupt func()
	result    chan Result
}

func startLive(t *testing.T, args ...string) *livePipe {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	c, emitted := newCollector(t), 0
	p := &livePipe{t: t, interrupt: interrupt, result: make(chan Result, 1)}
	c.Stdin, p.PipeWriter = io.Pipe()
	t.Cleanup(func() { _ = p.Close() })
	c.Emit = func(batch *model.Batch) error {
		emitted += len(batch.Traces) + len(batch.Events)
		return nil
	}
	c.Idle = func(time.Duration) error {
		p.passed.Store(int64(emitted))
		return nil
	}
	files, _ := Find(append(args, StdinName))
	go func() {
		result, err := c.Read(ctx, files)
		assert.NoError(t, err)
		p.result <- result
	}()
	return p
}

func (p *livePipe) write(text string, thenWait time.Duration) {
	_, err := io.WriteString(p, text)
	require.NoError(p.t, err)
	time.Sleep(thenWait)
}

func TestALivePipeGivesEachEntryWithinTwoSeconds(t *testing.T) {
	block := logtest.SlowGet(1, 0, 600)
	indented, err := json.MarshalIndent(object{"ts": 1773140400000.5, "caller": "a.go:1", "msg": "boom"}, "", "  ")
	require.NoError(t, err)
	for name, entry := range map[string]string{
		"a block":                    block,
		"an error without a year":    undated,
		"a block without its end":    block[:strings.LastIndex(block, "Trace[")],
		"a log that went through jq": string(indented) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := startLive(t)
				for i := range int64(3) {
					p.write(entry, 1900*time.Millisecond)
					require.Equal(t, i+1, p.passed.Load())
				}
				require.NoError(t, p.Close())
				assert.False(t, (<-p.result).IsInterrupted)
			})
		})
	}
}

func TestAPipeThatNeverRestsIsLiveToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startLive(t)
		for i := range 100 {
			p.write(logtest.SlowGet(i, 0, 600), 100*time.Millisecond)
			require.Greater(t, p.passed.Load(), int64(i-19))
		}
	})
}

func TestSilenceWithinALineCutsNoBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, block := startLive(t), logtest.SlowGet(1, 0, 600)
		p.write(block[:len(block)-10], time.Minute)
		p.write(block[len(block)-10:], 0)
		require.NoError(t, p.Close())
		stats := (<-p.result).Stats
		assert.Equal(t, []int64{1, 0}, []int64{stats.Blocks, stats.Incomplete})
	})
}

func TestASilentPipeDoesNotHoldUpAFile(t *testing.T) {
	path := logtest.Write(t, t.TempDir(), "a.log", []byte(logtest.SlowGet(1, 0, 600)))
	synctest.Test(t, func(t *testing.T) {
		p := startLive(t, path)
		time.Sleep(7 * time.Second)
		assert.Equal(t, int64(1), p.passed.Load())
		p.write(undated+logtest.SlowGet(2, 0, 600), 1900*time.Millisecond)
		assert.Equal(t, int64(3), p.passed.Load())
	})
}

func TestAnInterruptEndsAPipeWithWhatItGave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := startLive(t), time.Now()
		p.write(logtest.SlowGet(1, 0, 600)+undated, 0)
		synctest.Wait()
		p.interrupt()
		result := <-p.result
		assert.True(t, result.IsInterrupted)
		assert.Equal(t, []int64{1, 1}, []int64{result.Stats.Blocks, result.Stats.Records})
		assert.Zero(t, time.Since(start))
	})
}
