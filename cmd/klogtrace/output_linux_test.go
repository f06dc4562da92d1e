package main

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// Nothing is written to the earlier file, so there is no moment at which a kill leaves a mix.
func TestAnEarlierOutputIsReplacedInOneStep(t *testing.T) {
	dir := t.TempDir()
	probe, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
	if err != nil {
		t.Skip("this file system has no files without a name")
	}
	require.NoError(t, probe.Close())
	path, log := logtest.Write(t, dir, "out.jsonl", []byte("earlier\n")), slowLog(t)
	require.NoError(t, os.Chmod(path, 0o640))
	earlier, err := os.Open(path)
	require.NoError(t, err)
	defer earlier.Close()

	require.Equal(t, exitOK, runConvert(t, "-o", path, log).code)
	assert.Equal(t, runConvert(t, log).stdout, contentOf(t, path))
	assert.Equal(t, []string{"out.jsonl"}, namesIn(t, dir))
	kept, err := io.ReadAll(earlier)
	require.NoError(t, err)
	assert.Equal(t, "earlier\n", string(kept))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}
