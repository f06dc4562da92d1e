package input

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func compress(t *testing.T, suffix string, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	var writer io.WriteCloser
	var err error
	if suffix == ".xz" {
		writer, err = xz.NewWriter(&out)
	} else {
		writer, err = zstd.NewWriter(&out)
	}
	require.NoError(t, err)
	_, err = writer.Write(data)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return out.Bytes()
}

func TestRotatedPartsInOtherCompressionsBelongToTheirLog(t *testing.T) {
	dir := t.TempDir()
	head, rest, _ := strings.Cut(logtest.SlowGet(2, 0, 700), "\n")
	logtest.Write(t, dir, "a.log.2.xz", compress(t, ".xz", []byte(logtest.SlowGet(1, 0, 600))))
	logtest.Write(t, dir, "a.log.1.zst", compress(t, ".zst", []byte(head+"\n")))
	logtest.Write(t, dir, "a.log", []byte(rest))
	got, result := read(t, nil, dir)
	assert.Empty(t, result.PassedOver)
	logtest.RequireSameContent(t, logtest.Decode(t, logtest.SlowGet(1, 0, 600)+logtest.SlowGet(2, 0, 700)), got.From("service.instance.id", filepath.Join(dir, "a.log")))
}

func TestBundlesInOtherCompressions(t *testing.T) {
	want := logtest.Decode(t, logtest.SlowGet(1, 0, 600)+logtest.SlowGet(2, 0, 700))
	for name, suffix := range map[string]string{"a.tar.xz": ".xz", "a.txz": ".xz", "a.tar.zst": ".zst"} {
		got, result := read(t, nil, logtest.Write(t, t.TempDir(), name, compress(t, suffix, tarOf(t, bundle(t)))))
		assert.Empty(t, result.Problems)
		logtest.RequireSameContent(t, want, got)
	}
}
