package apiserverlogreceiver

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestWhatOnlyTheFastRequestsShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write("audit.log", logtest.TroubledAuditLog())
		f.start()
		got := f.after(settled)
		require.Len(t, got.Named("server paused"), 1)
		assert.InDelta(t, 6, got.Named("server paused")[0].Duration().Seconds(), 0.1)
		assert.NotEmpty(t, got.Events("apiserver.request.refusals"))
	})
}

func TestAPauseIsToldThoughTheLogFallsSilent(t *testing.T) {
	for name, end := range map[string]func(*fixture){"time passes": func(f *fixture) { f.after(time.Minute) }, "shutdown": (*fixture).stop} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write("audit.log", strings.Join(strings.SplitAfter(logtest.TroubledAuditLog(), "\n")[:500], ""))
			f.start()
			require.Empty(t, f.after(settled).Named("server paused"), "a request of that time may still end")
			end(f)
			assert.Len(t, f.after(0).Named("server paused"), 1, name)
		})
	}
}
