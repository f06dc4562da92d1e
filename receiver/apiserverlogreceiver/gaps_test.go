package apiserverlogreceiver

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestFilesThatWereRemovedUnreadAreReported(t *testing.T) {
	outages := map[string]func(f *fixture) (end func()){
		"collector": func(f *fixture) func() {
			f.stop()
			return f.start
		},
		"backend": func(f *fixture) func() {
			f.refuse(errors.New("down"), nil)
			f.write("a.log", blocks(11, 1))
			f.after(time.Minute)
			return func() { f.refuse(nil, nil) }
		},
	}
	for name, beginOutage := range outages {
		for _, isRemoved := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				path := f.write("a.log", blocks(1, 10))
				f.start()
				f.after(settled)
				endOutage := beginOutage(f)
				if !isRemoved {
					text, err := os.ReadFile(path)
					require.NoError(t, err)
					f.write("a.log.2.gz", string(logtest.Gzip(t, text)))
				}
				require.NoError(t, os.Remove(path))
				f.write("a.log.1", blocks(30, 10))
				f.write("a.log", blocks(40, 10))
				endOutage()
				f.after(time.Minute)
				gaps, err := f.telemetry.GetMetric("otelcol_apiserver_log_gaps")
				require.NoError(t, err)
				want := map[bool]int{true: 1}[isRemoved]
				assert.Equal(t, want, f.logged.FilterMessage(gapWarning).Len(), name)
				assert.EqualValues(t, want, gaps.Data.(metricdata.Sum[int64]).DataPoints[0].Value, name)
				restart(f, 0)
				f.after(settled)
				assert.Zero(t, f.logged.FilterMessage(gapWarning).Len(), name)
			})
		}
	}
}

func TestAFileThatIsRemovedBeforeItsTurnIsReported(t *testing.T) {
	for removed, want := range map[string]int{"a.log.1": 1, "a.log.2.gz": 1, "b.log": 1, "read.log": 0, "": 0} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write("read.log", blocks(1, 10))
			f.start()
			f.after(settled)
			f.refuse(errors.New("down"), nil)
			f.write("a.log.2.gz", string(logtest.Gzip(t, []byte(blocks(20, 10)))))
			f.write("a.log.1", blocks(30, 10))
			f.write("a.log", blocks(40, 10))
			f.write("b.log", blocks(50, 10))
			f.after(time.Minute)
			f.stop()
			if removed != "" {
				require.NoError(t, os.Remove(filepath.Join(f.dir, removed)))
			}
			f.refuse(nil, nil)
			f.start()
			f.after(settled)
			assert.Equal(t, want, f.logged.FilterMessage(gapWarning).Len(), removed)

			f.stop()
			require.NoError(t, os.RemoveAll(f.dir))
			f.start()
			assert.Zero(t, f.logged.FilterMessage(gapWarning).Len(), "all has been read by now")
		})
	}
}
