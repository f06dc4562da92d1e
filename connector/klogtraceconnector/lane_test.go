package klogtraceconnector

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func fromHost(host int, records ...record) []record {
	for i := range records {
		records[i].resource = map[string]any{"host.name": fmt.Sprint(host)}
	}
	return records
}

func TestASlowAnswerDoesNotHoldUpAllSources(t *testing.T) {
	// The first call is answered only when a second has come.
	var first sync.Once
	second, factory := make(chan struct{}, 1), NewFactory()
	next, _ := consumer.NewLogs(func(context.Context, plog.Logs) error {
		isFirst := false
		first.Do(func() { isFirst = true })
		if isFirst {
			<-second
		}
		select {
		case second <- struct{}{}:
		default:
		}
		return nil
	})
	c, err := factory.CreateLogsToLogs(t.Context(), connectortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), next)
	require.NoError(t, err)
	var senders sync.WaitGroup
	for host := range 4 * laneCount {
		logs := batch(t, fromHost(host, lines(errorLine)...)...)
		senders.Go(func() { assert.NoError(t, c.ConsumeLogs(t.Context(), logs)) })
	}
	senders.Wait()
	require.NoError(t, c.Shutdown(t.Context()))
}

func TestARetryRepeatsNothingInTheLanesThatWereNotRefused(t *testing.T) {
	const hosts = 4 * laneCount
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		all := fromHost(hosts, lines(logtest.SlowGet(1, 0, 600))...)
		for host := range hosts {
			all = append(all, fromHost(host, lines(errorLine)...)...)
		}
		f.tracesErr.Store(&errRefused)
		require.ErrorIs(t, f.send(batch(t, all...)), errRefused)
		f.tracesErr.Store(nil)
		require.NoError(t, f.send(batch(t, all...)))
		got := f.stop()
		assert.Len(t, got.Records, hosts)
		assert.Len(t, got.Spans, 2)
	})
}
