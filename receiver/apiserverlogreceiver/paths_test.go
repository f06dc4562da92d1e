package apiserverlogreceiver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

const dockerLog = "containers/0123/0123-json.log"

// writeAsDocker begins a new file, and gives each older one the next number.
func (f *fixture) writeAsDocker(log string) {
	path := filepath.Join(f.dir, dockerLog)
	for number := 4; number > 1; number-- {
		_ = os.Rename(fmt.Sprint(path, ".", number-1), fmt.Sprint(path, ".", number)) // It may not be there yet.
	}
	_ = os.Rename(path, path+".1")
	for line := range strings.Lines(log) {
		f.write(dockerLog, fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-03-10T11:00:06.000000001Z"}`+"\n", line))
	}
}

func TestDockersRotationsDuringAnOutageAreRead(t *testing.T) {
	outages := map[string]func(f *fixture) (end func()){
		"collector": func(f *fixture) func() {
			f.stop()
			return f.start
		},
		"backend": func(f *fixture) func() {
			f.refuse(errors.New("down"), nil)
			return func() { f.refuse(nil, nil) }
		},
	}
	for name, beginOutage := range outages {
		for _, isPodNew := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				f, link := newFixture(t), filepath.Join("pods", podLog)
				f.config.Include = []string{filepath.Join(f.dir, link+"*")}
				if isPodNew {
					f.start()
				}
				// The later rotations cut blocks.
				log := blocks(1, 41)
				lines := strings.SplitAfter(log, "\n")
				const linesInFile = 31
				f.writeAsDocker(strings.Join(lines[:30], ""))
				require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(f.dir, link)), 0o750))
				require.NoError(t, os.Symlink(filepath.Join(f.dir, dockerLog), filepath.Join(f.dir, link)))
				if !isPodNew {
					f.start()
				}
				f.after(settled)
				endOutage := beginOutage(f)
				for part := range slices.Chunk(lines[30:len(lines)-1], linesInFile) {
					f.writeAsDocker(strings.Join(part, ""))
					f.after(time.Second)
				}
				endOutage()
				got := f.after(time.Minute)
				logtest.RequireSameContent(t, logtest.Decode(t, log), got)
				assert.Len(t, got.From("k8s.pod.name", "kube-apiserver-cp").Roots(), 41, name)
				assert.Zero(t, f.logged.FilterMessage(gapWarning).Len(), name)
			})
		}
	}
}
