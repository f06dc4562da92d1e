package klogtraceconnector

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"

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
