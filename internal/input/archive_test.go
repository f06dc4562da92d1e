package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func tarOf(tb testing.TB, files fstest.MapFS) []byte {
	tb.Helper()
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	require.NoError(tb, writer.AddFS(files))
	require.NoError(tb, writer.Close())
	return out.Bytes()
}

func zipOf(tb testing.TB, files fstest.MapFS) []byte {
	tb.Helper()
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	require.NoError(tb, writer.AddFS(files))
	require.NoError(tb, writer.Close())
	return out.Bytes()
}

func bundle(tb testing.TB) fstest.MapFS {
	tb.Helper()
	const pod = "pods/kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log"
	head, rest, _ := strings.Cut(logtest.SlowGet(2, 0, 700), "\n")
	return fstest.MapFS{
		pod:                          {Data: []byte(rest)},
		pod + ".20260310-110000.gz":  {Data: logtest.Gzip(tb, []byte(logtest.SlowGet(1, 0, 600)+head+"\n"))},
		pod + ".20260310-110001.tmp": {Data: []byte(logtest.SlowGet(9, 0, 600))},
		"containers/kube-apiserver-cp_kube-system_kube-apiserver-" + strings.Repeat("a", 64) + ".log": {Data: []byte(rest)},
		"image.png": {Data: []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")},
	}
}

func TestAnArchiveIsReadAsAFolder(t *testing.T) {
	want, files := logtest.Decode(t, logtest.SlowGet(1, 0, 600)+logtest.SlowGet(2, 0, 700)), bundle(t)
	for name, data := range map[string][]byte{
		"a.tar": tarOf(t, files), "a.tar.gz": logtest.Gzip(t, tarOf(t, files)), "A.TGZ": logtest.Gzip(t, tarOf(t, files)), "a.zip": zipOf(t, files),
		"a.gz": logtest.Gzip(t, tarOf(t, files)), "nodes.zip": zipOf(t, fstest.MapFS{"node.tgz": {Data: logtest.Gzip(t, tarOf(t, files))}}),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, arg := range []string{logtest.Write(t, dir, name, data), dir} {
				got, result := read(t, nil, arg)
				logtest.RequireSameContent(t, want, got)
				assert.Len(t, got.From("k8s.pod.uid", "0a1b").Spans, 4)
				assert.Empty(t, result.Problems)
				assert.Len(t, result.PassedOver, 1)
			}
		})
	}
}

func TestAnArchiveBesideWhatWasUnpackedFromIt(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "bundle"), bundle(t)))
	logtest.Write(t, dir, "bundle.zip", zipOf(t, bundle(t)))
	_, result := read(t, nil, dir)
	assert.Equal(t, []int64{2, 0}, []int64{result.Stats.Blocks, result.Stats.Records})
}

func TestNamesAndLinksInAnArchiveLeadNowhere(t *testing.T) {
	dir, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	outside := logtest.Write(t, t.TempDir(), "outside.log", []byte(logtest.SlowGet(1, 0, 600)))
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, kind := range []byte{tar.TypeSymlink, tar.TypeLink} {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: "link.log", Typeflag: kind, Linkname: outside}))
	}
	require.NoError(t, writer.WriteHeader(&tar.Header{Name: "../../up.log", Size: int64(len(undated))}))
	_, err := io.WriteString(writer, undated)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	var links bytes.Buffer
	zipped, link := zip.NewWriter(&links), &zip.FileHeader{Name: "link.log"}
	link.SetMode(fs.ModeSymlink)
	target, err := zipped.CreateHeader(link)
	require.NoError(t, err)
	_, err = io.WriteString(target, outside)
	require.NoError(t, err)
	require.NoError(t, zipped.Close())

	c := newCollector(t)
	result := c.read(t, logtest.Write(t, dir, "a.tar", out.Bytes()), logtest.Write(t, dir, "b.zip", links.Bytes()))
	assert.Zero(t, result.Stats.Blocks)
	assert.Empty(t, result.PassedOver)
	require.Len(t, c.events(), 1)
	assert.Equal(t, filepath.Join(dir, "a.tar", "up.log"), c.events()[0].LogFile)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

// The headers alone must be enough: neither archive has the bytes that it announces.
func TestAnArchiveThatExpandsTooFarIsRefused(t *testing.T) {
	var tarred, zipped bytes.Buffer
	require.NoError(t, tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "a.log", Size: 256<<20 + 1}))
	writer := zip.NewWriter(&zipped)
	for _, name := range []string{"a.log", "b.log"} {
		_, err := writer.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: 128<<20 + 1})
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	dir := t.TempDir()
	_, result := read(t, nil, logtest.Write(t, dir, "a.tar", tarred.Bytes()), logtest.Write(t, dir, "a.zip", zipped.Bytes()), logtest.Write(t, dir, "a.log", []byte(undated)))
	require.Len(t, result.Problems, 2)
	for _, problem := range result.Problems {
		require.ErrorContains(t, problem, "expands past the limit")
	}
	assert.Equal(t, 1, result.Logs, "the other files are read")
}

func TestACutArchiveGivesWhatItHas(t *testing.T) {
	packed := logtest.Gzip(t, tarOf(t, fstest.MapFS{"a.log": {Data: logtest.Read(t, "field/etcd-stalls.log")}}))
	got, result := read(t, nil, logtest.Write(t, t.TempDir(), "a.tgz", packed[:len(packed)*3/4]))
	assert.NotEmpty(t, got.Spans)
	require.Len(t, result.Problems, 1)
	assert.ErrorIs(t, result.Problems[0], io.ErrUnexpectedEOF)
}

func TestAZipFileThatCannotBeReadSaysWhy(t *testing.T) {
	var locked bytes.Buffer
	writer := zip.NewWriter(&locked)
	_, err := writer.CreateRaw(&zip.FileHeader{Name: "a.log", Flags: 1})
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	whole := zipOf(t, bundle(t))
	for want, data := range map[string][]byte{"has a password": locked.Bytes(), "cut off or damaged": whole[:len(whole)/2]} {
		_, result := read(t, nil, logtest.Write(t, t.TempDir(), "a.zip", data))
		require.Len(t, result.Problems, 1)
		assert.ErrorContains(t, result.Problems[0], want)
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(tarOf(f, bundle(f)), false)
	f.Add(zipOf(f, bundle(f)), true)
	f.Fuzz(func(t *testing.T, data []byte, isZip bool) {
		name := map[bool]string{false: "a.tar", true: "a.zip"}[isZip]
		got, result := read(t, nil, logtest.Write(t, t.TempDir(), name, data))
		require.Len(t, got.Spans, int(result.Stats.Spans))
	})
}
