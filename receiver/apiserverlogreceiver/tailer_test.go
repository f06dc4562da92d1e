package apiserverlogreceiver

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// writeNow also gives the file the fake clock's time.
func (f *fixture) writeNow(name string, data []byte) {
	require.NoError(f.t, os.Chtimes(f.write(name, string(data)), time.Now(), time.Now()))
}

func TestAGzipFileThatIsWrittenSlowly(t *testing.T) {
	for name, c := range map[string]struct {
		pause      time.Duration
		hasStorage bool
	}{
		"steadily":        {300 * time.Millisecond, true},
		"with pauses":     {time.Minute, true},
		"without storage": {time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, log := newFixture(t), blocks(100, 2000)
				if f.config.StartAt = "end"; !c.hasStorage {
					f.config.Storage = nil
				}
				f.start()
				f.after(time.Second)
				packed, live := logtest.Gzip(t, []byte(log)), 0
				for piece := range slices.Chunk(packed, len(packed)/5+1) {
					assert.Len(t, f.after(0).Roots(), live, "other files are read meanwhile")
					f.writeNow("[old]/a.log.1.gz", piece)
					f.after(c.pause)
					live++
					f.write("b.log", blocks(live, 1))
					f.after(time.Second)
				}
				logtest.RequireSameContent(t, logtest.Decode(t, blocks(1, live)+log), f.after(2*settled))
			})
		})
	}
}

func TestACompressorMayPauseWhileItsOriginalIsThere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, log := newFixture(t), blocks(1, 2000)
		f.config.Include, f.config.PollInterval = []string{f.dir + "/*.gz"}, 5*time.Second
		original, packed := f.write("a.log.1", log), logtest.Gzip(t, []byte(log))
		f.writeNow("a.log.1.gz", packed[:len(packed)/2])
		f.start()
		f.after(3 * writerPatience)
		f.writeNow("a.log.1.gz", packed[len(packed)/2:])
		require.NoError(t, os.Remove(original))
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(time.Minute))
	})
}

func TestANewGzipFileRepeatsNothingOfOtherFiles(t *testing.T) {
	for name, latency := range map[string]time.Duration{"fast pipeline": time.Millisecond, "slow pipeline": time.Second} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.latency = latency
				f.writeNow("a.log.1.gz", logtest.Gzip(t, []byte(blocks(1, 2000))))
				time.Sleep(time.Hour)
				unfinished := logtest.Gzip(t, []byte(blocks(2001, 2000)))
				f.writeNow("a.log.2.gz", unfinished[:len(unfinished)/2])
				f.writeNow("a.log.3.gz", logtest.Gzip(t, []byte(blocks(4001, 2000))))
				f.write("b.log", blocks(6001, 2000))
				f.start()
				assert.Len(t, f.after(time.Minute).Roots(), 6000)
				f.writeNow("a.log.2.gz", unfinished[len(unfinished)/2:])
				assert.Len(t, f.after(time.Minute).Roots(), 8000)
			})
		})
	}
}

func TestALogThatIsCompressedBeforeItsEndIsRead(t *testing.T) {
	for name, unread := range map[string]int{"one block": 1, "many blocks": 2000} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				path := f.write("a.log", blocks(1, 100))
				f.start()
				f.after(time.Second)
				require.NoError(t, os.Remove(path))
				f.writeNow("a.log.1.gz", logtest.Gzip(t, []byte(blocks(1, 100+unread))))
				assert.Len(t, f.after(2*settled).Roots(), 100+unread)
			})
		})
	}
}

func TestAGzipFileThatIsFinishedWhileItIsRead(t *testing.T) {
	dir, text := t.TempDir(), []byte(blocks(1, 100))
	path := logtest.Write(t, dir, "a.log.1.gz", logtest.Gzip(t, text))
	assert.False(t, new(unfinishedFiles).putAsideIfUnfinished(path, text))
	assert.True(t, new(unfinishedFiles).putAsideIfUnfinished(path, []byte(blocks(1, 99))), "it was shorter when it was opened")
	assert.True(t, new(unfinishedFiles).putAsideIfUnfinished(path, nil))
}

func TestAGzipFileThatStaysCutOffGivesWhatItHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		packed := logtest.Gzip(t, []byte(blocks(1, 2000)))
		f.writeNow("a.log.1.gz", packed[:len(packed)/2])
		f.start()
		assert.Greater(t, len(f.after(writerPatience+settled).Roots()), 800)
		assert.Positive(t, f.logged.FilterMessageSnippet("failed during scan").Len())
	})
}

func TestAFileThatIsTruncatedButKeepsItsHead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, head := newFixture(t), blocks(1, 10)
		path := f.write("a.log", head+blocks(11, 100))
		f.start()
		f.after(time.Second)
		require.NoError(t, os.Truncate(path, int64(len(head))))
		f.write("a.log", blocks(111, 5))
		assert.Len(t, f.after(settled).Roots(), 110+15, "its head comes again")
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("become shorter").Len())

		// Compressing makes a file shorter too, and must repeat nothing.
		f.writeNow("a.log.1.gz", logtest.Gzip(t, []byte(head+blocks(111, 5))))
		require.NoError(t, os.Remove(path))
		assert.Len(t, f.after(2*settled).Roots(), 110+15)
	})
}

func TestAFileThatLosesItsEndWhileTheCollectorIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, head := newFixture(t), blocks(1, 10)
		path := f.write("a.log", head+blocks(11, 100))
		f.start()
		f.after(time.Second)
		f.stop()
		require.NoError(t, os.Truncate(path, int64(len(head))))
		f.write("a.log", blocks(111, 5))
		f.start()
		assert.Len(t, f.after(settled).Roots(), 110+15, "its head comes again")
	})
}

func TestCopyAndTruncate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		path := f.write("a.log", blocks(1, 100))
		f.start()
		f.after(time.Second)
		f.write("a.log.1", blocks(1, 101))
		require.NoError(t, os.Truncate(path, 0))
		f.write("a.log", blocks(102, 10))
		logtest.RequireSameContent(t, logtest.Decode(t, blocks(1, 111)), f.after(settled))
		assert.Zero(t, f.logged.Len())
	})
}

func TestABlockThatIsUnfinishedWhenItsLogIsCompressed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A read of gzip ends at each multiple of its window, which here lies in the block's first line.
		const window = 32 << 10
		filler := func(size int) string {
			return cri(blocks(10, 1) + "I0310 11:00:05.000000 1 a.go:1] " + strings.Repeat("x", size) + "\n")
		}
		log := filler(window-100-len(filler(0))) + cri(blocks(1, 2))
		f := newFixture(t)
		path := f.write(podLog, log[:window+strings.IndexByte(log[window:], '\n')+1])
		f.refuse(errors.New("down"), nil)
		f.start()
		f.after(settled)
		require.NoError(t, os.Remove(path))
		f.writeNow(podLog+".20260310-000001.gz", logtest.Gzip(t, []byte(log)))
		f.refuse(nil, nil)
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(time.Minute))
	})
}
