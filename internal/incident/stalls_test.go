package incident_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// follow reads a log second by second, and returns when the first incident opened, and the grave ones that follow from no other.
func follow(t *testing.T, lineAt func(second int) string) (opened time.Duration, roots []*model.Incident) {
	t.Helper()
	timeline := incident.New()
	for second := range 240 {
		batch := decodeFile(t, "apiserver.log", lineAt(second))
		timeline.Advance(model.InstantOf(logtest.At(1000 * second)))
		for _, trace := range batch.Traces {
			timeline.AddTrace(trace)
		}
		for _, event := range batch.Events {
			timeline.AddEvent(event)
		}
		if len(timeline.Take().Opened) > 0 && opened == 0 {
			opened = time.Duration(second) * time.Second
		}
	}
	timeline.Finish()
	for _, i := range timeline.Take().Closed {
		if i.CausedBy == nil && i.MergedInto == nil && i.Harm > model.HarmNote {
			roots = append(roots, i)
		}
	}
	return opened, roots
}

func TestAnOutageThatLastsIsToldSoonAndOnce(t *testing.T) {
	opened, roots := follow(t, func(second int) (lines string) {
		if second < 34 {
			return ""
		}
		if at := 1000 * second; second%5 == 4 {
			lines = auditLog(asked{id: second, startMS: at - 34_000, endMS: at, status: 504, latencies: []string{`"etcd":"34s"`}})
		}
		return lines + logtest.At(1000*second).Format("E0102 15:04:05.000000") +
			`       1 status.go:71] apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{code:0xe, desc:"etcdserver: request timed out"}` + "\n"
	})
	assert.InDelta(t, 115*time.Second, opened, float64(5*time.Second), "its second request ends after 39 s")
	require.Len(t, roots, 1)
	assert.True(t, roots[0].IsOngoing)
}

func TestSlowStorageThatLastsIsToldSoonAndOnce(t *testing.T) {
	opened, roots := follow(t, func(second int) string {
		if second < 4 {
			return ""
		}
		return logtest.SlowGet(second, 1000*second-4000, 1000*second)
	})
	assert.InDelta(t, 85*time.Second, opened, float64(5*time.Second))
	require.Len(t, roots, 1)
	assert.Equal(t, 236, roots[0].Requests)
}

func TestAStallGetsTheReasonThatIsLoggedAtItsEnd(t *testing.T) {
	timeline, end := incident.New(), 150
	var opened []model.Reason
	for second := range 300 {
		timeline.Advance(model.InstantOf(logtest.At(1000 * second)))
		var traces []*model.Trace
		if second >= 4 && second <= end {
			traces = decodeFile(t, "apiserver.log", logtest.SlowGet(second, 1000*second-4000, 1000*second)).Traces
		}
		if second == end {
			traces = append(traces, decodeFile(t, "etcd.log", fmt.Sprintf(
				`{"level":"warn","ts":%q,"caller":"wal/wal.go:805","msg":"slow fdatasync","took":"%ds","expected-duration":"1s"}`+"\n",
				logtest.At(1000*end).Format("2006-01-02T15:04:05.000000Z"), end)).Traces...)
		}
		for _, trace := range traces {
			timeline.AddTrace(trace)
		}
		out := timeline.Take()
		for _, i := range out.Opened {
			opened = append(opened, i.Problem.Reason)
		}
		for _, i := range out.Closed {
			assert.Equal(t, []any{model.ReasonDisk, 1, end - 3}, []any{i.Problem.Reason, i.Count, i.Requests})
		}
	}
	assert.Equal(t, []model.Reason{model.ReasonUnknown}, opened)
	assert.True(t, timeline.IsIdle())
}
