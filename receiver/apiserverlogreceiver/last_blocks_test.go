package apiserverlogreceiver

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestALastBlockComesOnceWhateverBecomesOfItsFile(t *testing.T) {
	head, rest := halves(logtest.SlowGet(100, 0, 800))
	for name, change := range map[string]func(f *fixture, path string) (added string){
		"removed": func(f *fixture, path string) string {
			require.NoError(f.t, os.Remove(path))
			return ""
		},
		"replaced": func(f *fixture, path string) string {
			require.NoError(f.t, os.Remove(path))
			f.write("a.log", blocks(200, 1))
			return blocks(200, 1)
		},
		"finished and removed": func(f *fixture, _ string) string {
			require.NoError(f.t, os.Remove(f.write("a.log", rest)))
			return rest
		},
		"flushed and removed": func(f *fixture, path string) string {
			f.after(f.config.ForceFlushPeriod + f.config.PollInterval)
			require.NoError(f.t, os.Remove(path))
			return ""
		},
		"renamed": func(f *fixture, path string) string {
			require.NoError(f.t, os.Rename(path, path+".1"))
			return ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, before := range []string{"", blocks(1, 10)} {
				synctest.Test(t, func(t *testing.T) {
					f := newFixture(t)
					path := f.write("a.log", before+head)
					f.start()
					f.after(time.Second)
					added := change(f, path)
					logtest.RequireSameContent(t, logtest.Decode(t, before+head+added), f.after(3*settled))
				})
			}
		})
	}
}
