package klogtraceconnector

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

func TestALargeRequestGivesBatchesWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		var records []record
		for number := range 3000 {
			records = append(records, record{body: logtest.Block(1+number, 0, 600, `"Get" key:`+strings.Repeat("k", 2000), logtest.Step("a", 0, 600))})
		}
		f.tracesErr.Store(&errRefused)
		require.ErrorIs(t, f.send(batch(t, records...)), errRefused)
		f.tracesErr.Store(nil)
		require.NoError(t, f.send(batch(t, records...)))
		assert.Equal(t, 6000, f.traces.SpanCount())
		for _, traces := range f.traces.AllTraces() {
			assert.LessOrEqual(t, (&ptrace.ProtoMarshaler{}).TracesSize(traces), otlp.MaxBatchSize)
		}
	})
}

func TestARetryGoesOnWithTheBatchThatWasRefused(t *testing.T) {
	var q queue[int]
	for i := range 4 {
		q.batches = append(q.batches, otlp.Batch[int]{Write: func() int { return i }})
	}
	var offered []int
	answers := []error{nil, consumererror.NewPermanent(errRefused), errRefused, nil, nil}
	offer := func(i int) error {
		offered = append(offered, i)
		return answers[len(offered)-1]
	}
	assert.True(t, mayRetry(q.send(offer)))
	require.NoError(t, q.send(offer))
	assert.Equal(t, []int{0, 1, 2, 2, 3}, offered)
}

func TestOnePipelinesFinalRefusalCostsAnotherNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, log := newFixture(t), logtest.SlowGet(1, 0, 600)+errorLine
		both := errors.Join(consumererror.NewPermanent(errors.New("400")), errRefused)
		f.tracesErr.Store(&both)
		err := f.send(batch(t, lines(log)...))
		require.ErrorIs(t, err, errRefused)
		assert.False(t, consumererror.IsPermanent(err), "the sender must try again")
		f.tracesErr.Store(nil)
		require.NoError(t, f.send(batch(t, lines(log)...)))
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.stop())
	})
}

func TestABackendWithoutLogsHoldsUpNoSpans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, noLogs := newFixture(t), consumererror.NewPermanent(status.Error(codes.Unimplemented, "not supported"))
		f.logsErr.Store(&noLogs)
		for number := range 2 {
			assert.True(t, consumererror.IsPermanent(f.send(batch(t, lines(logtest.SlowGet(1+number, 0, 600)+errorLine)...))))
		}
		assert.Len(t, f.result().Roots(), 2)
	})
}

func TestASenderThatWouldNotRetryWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, func(c *Config) { c.WaitForPipelines = true })
		expired := consumererror.NewPermanent(status.Error(codes.Unauthenticated, "expired"))
		f.tracesErr.Store(&expired)
		time.AfterFunc(time.Hour, func() { f.tracesErr.Store(nil) })
		log := errorLine + logtest.SlowGet(1, 0, 600) + logtest.SlowGet(2, 0, 600)
		// The first batch ends inside the second block.
		for records := range slices.Chunk(lines(log), len(lines(log))-1) {
			require.NoError(t, f.send(batch(t, records...)))
		}
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.result())

		f.tracesErr.Store(&expired)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorContains(t, f.instances[0].ConsumeLogs(ctx, batch(t, lines(logtest.SlowGet(3, 0, 600))...)), "expired")
		f.tracesErr.Store(nil)
	})
}
