package apiserverlogreceiver

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func forEachPacking(t *testing.T, test func(t *testing.T, f *fixture, suffix string, pack func(string) []byte)) {
	t.Helper()
	for suffix, newWriter := range map[string]func(io.Writer) (io.WriteCloser, error){
		".xz":  func(to io.Writer) (io.WriteCloser, error) { return xz.NewWriter(to) },
		".zst": func(to io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1)) },
	} {
		t.Run(suffix, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, newFixture(t), suffix, func(text string) []byte {
					var packed bytes.Buffer
					writer, err := newWriter(&packed)
					require.NoError(t, err)
					_, err = io.WriteString(writer, text)
					require.NoError(t, errors.Join(err, writer.Close()))
					return packed.Bytes()
				})
			})
		})
	}
}

func TestAPackedFileIsReadOnce(t *testing.T) {
	forEachPacking(t, func(t *testing.T, f *fixture, suffix string, pack func(string) []byte) {
		t.Helper()
		old := versionLine + blocks(1, 2000)
		path := f.write("a.log.1"+suffix, string(pack(old)))
		f.write("a.log", errorLine)
		f.refuse(errors.New("down"), nil)
		f.start()
		f.after(time.Minute)
		restart(f, 0)
		f.refuse(nil, nil)
		f.after(time.Minute)
		require.NoError(t, os.Rename(path, f.dir+"/a.log.2"+suffix))
		restart(f, 0)
		logtest.RequireSameContent(t, logtest.Decode(t, old+errorLine), f.after(time.Minute).From("service.version", "v1.29.4"))
		assert.Zero(t, f.logged.Len())
	})
}

func TestALogThatIsPackedBeforeItsEndIsRead(t *testing.T) {
	for _, isDown := range []bool{false, true} {
		forEachPacking(t, func(t *testing.T, f *fixture, suffix string, pack func(string) []byte) {
			t.Helper()
			path := f.write("a.log", blocks(1, 100))
			f.start()
			if f.after(time.Second); isDown {
				f.stop()
			}
			require.NoError(t, os.Remove(path))
			packed := pack(blocks(1, 2000))
			if f.writeNow("a.log.1"+suffix, packed[:len(packed)/2]); isDown {
				f.start()
			}
			assert.Len(t, f.after(time.Minute).Roots(), 100, "it is still being written")
			f.writeNow("a.log.1"+suffix, packed[len(packed)/2:])
			logtest.RequireSameContent(t, logtest.Decode(t, blocks(1, 2000)), f.after(time.Minute))
		})
	}
}

func TestAPackedFileBesideItsOriginal(t *testing.T) {
	forEachPacking(t, func(t *testing.T, f *fixture, suffix string, pack func(string) []byte) {
		t.Helper()
		f.write("a.log.1", blocks(1, 100))
		f.write("a.log.1"+suffix, string(pack(blocks(1, 100))))
		f.start()
		assert.Len(t, f.after(time.Minute).Roots(), 100)
	})
}

func TestAPackedFileThatStaysCutOffIsNamed(t *testing.T) {
	forEachPacking(t, func(t *testing.T, f *fixture, suffix string, pack func(string) []byte) {
		t.Helper()
		packed := pack(blocks(1, 2000))
		f.writeNow("a.log.1"+suffix, packed[:len(packed)-20])
		f.start()
		f.after(writerPatience + settled)
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("Cannot read a compressed file").Len())
	})
}

func TestBzip2(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		packed, err := os.ReadFile("testdata/golden/input.log.bz2")
		require.NoError(t, err)
		log, err := os.ReadFile("testdata/golden/input.log")
		require.NoError(t, err)
		f.write("a.log.1.bz2", string(packed))
		f.start()
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(time.Minute))
	})
}
