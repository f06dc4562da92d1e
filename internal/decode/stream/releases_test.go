package stream_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

// diagnosed returns the traces of a log with their verdicts, and its stalls.
func diagnosed(t *testing.T, log []byte) ([]*model.Trace, []*model.Stall) {
	t.Helper()
	traces, engine := logtest.Output(t, stream.Settings{}, log).Traces, verdict.New()
	engine.Diagnose(traces, time.Time{})
	engine.Flush()
	return traces, engine.TakeStalls()
}

func TestWatchListIsARequestAndNoStream(t *testing.T) {
	traces, _ := diagnosed(t, logtest.Read(t, "cases/v1.36-watchlist.log"))
	require.Len(t, traces, 4)
	for _, trace := range traces {
		r := trace.Request
		assert.Equal(t, []any{"WatchList pods", "watch", "my-operator", false}, []any{trace.Root().Name, r.Verb, r.Program, r.IsStream})
	}
	assert.Equal(t, model.CauseResponseWrite, traces[3].Verdict.Cause)
}

func TestStepsOf137(t *testing.T) {
	traces, _ := diagnosed(t, logtest.Read(t, "cases/v1.37-get-one.log"))
	assert.Equal(t, model.CauseStorage, traces[0].Verdict.Cause)

	traces, stalls := diagnosed(t, logtest.Read(t, "cases/v1.37-list-etcd.log"))
	for _, trace := range traces {
		assert.Equal(t, model.CauseStorage, trace.Verdict.Cause)
	}
	require.Len(t, stalls, 1)
	assert.Equal(t, 4, stalls[0].Requests)

	traces, _ = diagnosed(t, logtest.Read(t, "cases/v1.37-create-then-write.log"))
	assert.Equal(t, 1007*time.Millisecond, traces[0].Items[1].Length())
	assert.NotEqual(t, model.CauseStorage, traces[0].Verdict.Cause)
}

func TestUnknownStepDoesNotHideItsTrace(t *testing.T) {
	log := strings.Replace(string(logtest.Read(t, "cases/v1.37-get-one.log")), "Get call succeeded", "A step of a later release", 1)
	traces, _ := diagnosed(t, []byte(log))
	assert.Equal(t, model.CauseStorage, traces[0].Verdict.Cause)

	// An update runs admission inside its call to etcd.
	traces, _ = diagnosed(t, []byte(strings.Replace(log, "Get etcd3", "GuaranteedUpdate etcd3", 1)))
	assert.Empty(t, traces[0].Items[2].Cause)
}
