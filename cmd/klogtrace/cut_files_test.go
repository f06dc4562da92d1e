package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestALogThatIsCutBeforeItsFirstLineIsNamed(t *testing.T) {
	for _, suffix := range []string{".gz", ".xz", ".bz2", ".zst", ".lzma"} {
		packed, err := os.ReadFile("../../internal/unpack/testdata/numbers" + suffix)
		require.NoError(t, err)
		for _, size := range []int{3, 9, 20, len(packed) / 2} {
			dir := t.TempDir()
			logtest.Write(t, dir, "api.log", []byte(logtest.SlowGet(1, 0, 600)))
			logtest.Write(t, dir, "api.log.1"+suffix, packed[:size])
			r := runConvert(t, dir)
			assert.Equal(t, exitFailed, r.code, "%s, %d bytes", suffix, size)
			assert.Contains(t, r.stderr, "api.log.1"+suffix)
			assert.NotEmpty(t, r.stdout)
		}
	}
}
