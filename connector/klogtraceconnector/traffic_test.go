package klogtraceconnector

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestWhatOnlyTheFastRequestsShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, log := newFixture(t), lines(logtest.TroubledAuditLog())
		require.NoError(t, f.send(batch(t, log[:500]...)))
		require.Empty(t, f.result().Named("server paused"), "a request of that time may still end")
		time.Sleep(time.Minute)
		require.Len(t, f.result().Named("server paused"), 1)
		require.NoError(t, f.send(batch(t, log[500:]...)))
		got := f.stop()
		assert.Len(t, got.Named("server paused"), 1)
		assert.NotEmpty(t, got.Events("apiserver.request.refusals"))
	})
}
