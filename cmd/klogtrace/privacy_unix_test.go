//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestAnOutputIsAsPrivateAsTheLog(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	const none, pipe = 0, 1
	for _, c := range []struct{ log, earlier, want fs.FileMode }{
		{0o644, none, 0o644},
		{0o600, none, 0o600},
		{0o640, none, 0o600},
		{pipe, none, 0o600},
		{0o600, 0o644, 0o600},
		{0o600, 0o640, 0o640},
		{pipe, 0o644, 0o644},
	} {
		for command, flag := range map[string]string{"convert": "--output", "report": "--html"} {
			dir, text := t.TempDir(), logtest.SlowGet(1, 0, 600)
			open, log, output := logtest.Write(t, dir, "open.log", []byte(text)), "-", filepath.Join(dir, "out")
			require.NoError(t, os.Chmod(open, 0o644))
			if c.log != pipe {
				log = logtest.Write(t, dir, "a.log", []byte(text))
				require.NoError(t, os.Chmod(log, c.log))
			}
			if c.earlier != none {
				require.NoError(t, os.WriteFile(output, nil, c.earlier))
			}
			r := runWith(t, strings.NewReader(text), nil, command, flag, output, log, open)
			require.Equal(t, exitOK, r.code, r.stderr)
			info, err := os.Stat(output)
			require.NoError(t, err)
			assert.Equal(t, c.want, info.Mode(), "%s: %v", command, c)
		}
	}
}
