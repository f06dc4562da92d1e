package apiserverlogreceiver

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// blocks returns so many blocks of two spans, numbered from first.
func blocks(first, count int) string {
	var text strings.Builder
	for number := first; number < first+count; number++ {
		text.WriteString(logtest.SlowGet(number, 0, 600))
	}
	return text.String()
}

// largeBlock returns a block with so many steps of half a megabyte.
func largeBlock(steps int) string {
	step := `---"a" k:` + strings.Repeat("x", 500_000) + " 1ms (11:00:00.001)"
	return logtest.Block(1, 0, 600, `"Get"`, slices.Repeat([]string{step}, steps)...)
}

func longLine(size int) string {
	return strings.TrimSpace(errorLine) + strings.Repeat("x", size) + "\n"
}

// The fixture checks the size of every batch.
func TestABacklogAfterALongEntryArrives(t *testing.T) {
	for name, c := range map[string]struct {
		entry string
		spans int
	}{
		"a line over the limit": {longLine(2_200_000), 0},
		"a legal block":         {largeBlock(3), 4},
		"a block over a batch":  {largeBlock(14), 15},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write(podLog, c.entry+blocks(2, 15_000))
			f.start()
			time.Sleep(settled)
			assert.Equal(t, c.spans+30_000, f.traces.SpanCount(), name)
		})
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnOutageHoldsLittleOfABacklog(t *testing.T) {
	const files = 50
	for name, c := range map[string]struct {
		text  string
		spans int
	}{
		"small entries": {strings.Repeat("I0310 11:00:05.000000 1 a.go:1] "+strings.Repeat("x", 1000)+"\n", 2000), 0},
		"large entries": {strings.Repeat(largeBlock(1), 4), 8},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			for i := range files {
				f.write(fmt.Sprintf("%d.log", i), blocks(2+i, 1)+c.text)
			}
			f.refuse(errors.New("down"), nil)
			before := liveHeap()
			f.start()
			f.after(15 * time.Second)
			assert.Less(t, liveHeap()-before, int64(files*len(c.text)*2/3), name)
			f.refuse(nil, nil)
			time.Sleep(time.Minute)
			assert.Equal(t, files*(2+c.spans), f.traces.SpanCount(), name)
		})
	}
}

func TestManyFiles(t *testing.T) {
	for _, files := range []int{2 * usualOpenFiles, maxOpenFiles + 1} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.start()
			for round := range 2 {
				for i := range files {
					f.write(fmt.Sprintf("%d.log", i), blocks(1+round*files+i, 1))
				}
				assert.Len(t, f.after(time.Second).Roots(), (round+1)*files)
			}
			if files <= maxOpenFiles {
				require.NoError(t, os.Remove(f.write("0.log", blocks(1+2*files, 1))))
				assert.Len(t, f.after(time.Second).Roots(), 2*files+1, "the last lines of a removed file")
			}
		})
	}
}

func TestALongEntryInSmallPiecesIsLookedAtInLinearTime(t *testing.T) {
	text, looked := largeBlock(8), 0
	split := splitAt(func(data []byte, atEOF bool) int {
		looked += len(data)
		return stream.Cut(data, atEOF)
	}, []byte("\n"))
	scanner := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(text)))
	scanner.Buffer(make([]byte, readSize), maxTokenSize)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if looked > 8*len(text) {
			return 0, nil, fmt.Errorf("looked at %d bytes", looked)
		}
		return split(data, atEOF)
	})
	require.True(t, scanner.Scan(), scanner.Err())
	assert.Len(t, scanner.Bytes(), len(text))
}

func TestOnePipelinesFinalRefusalCostsAnotherNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write(podLog, blocks(1, 1)+errorLine)
		both := errors.Join(consumererror.NewPermanent(errors.New("400")), errors.New("503"))
		f.refuse(both, both)
		f.start()
		f.after(5 * time.Second)
		f.refuse(nil, both)
		assert.Len(t, f.after(time.Minute).Spans, 2)
		f.refuse(nil, nil)
		assert.Len(t, f.after(time.Minute).Records, 1)
	})
}

func TestZerosBeforeALineDoNotSwallowIt(t *testing.T) {
	for _, zeros := range []int{2 << 20, maxTokenSize + 100} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write(podLog, cri(blocks(1, 1))+strings.Repeat("\x00", zeros)+cri(blocks(2, 1)))
			f.start()
			logtest.RequireSameContent(t, logtest.Decode(t, blocks(1, 2)), f.after(settled))
		})
	}
}
