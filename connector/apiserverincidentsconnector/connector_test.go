package apiserverincidentsconnector

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/problem"
)

var (
	apiserver = &model.Server{Service: model.APIServer, Instance: "a", Pod: "kube-apiserver-cp1", Cluster: "prod"}
	etcd      = &model.Server{Service: model.Etcd, Instance: "b", Pod: "etcd-cp2", Cluster: "prod"}
)

// at returns the time of logtest's lines.
func at(seconds int) model.Instant { return model.InstantOf(logtest.At(1000 * seconds)) }

// logged returns the message that an agent makes of some lines, and sends at that second.
func logged(tb testing.TB, server *model.Server, second int, lines string) message {
	tb.Helper()
	out := logtest.Output(tb, stream.Settings{}, []byte(lines))
	for _, t := range out.Traces {
		t.Server = server
	}
	for _, e := range out.Events {
		e.Server = server
	}
	return newMessage(at(second), out, &model.Traffic{})
}

// slowDisk is a stall of three requests, and the sync on another host that explains it.
func slowDisk(tb testing.TB, from, to int) (stall, sync message) {
	tb.Helper()
	var blocks string
	for n := range 3 {
		blocks += logtest.SlowGet(10*from+n+1, 1000*from, 1000*to+n)
	}
	return logged(tb, apiserver, to, blocks), logged(tb, etcd, to, fmt.Sprintf(
		`{"level":"warn","ts":%q,"caller":"wal/wal.go:805","msg":"slow fdatasync","took":"%ds","expected-duration":"1s"}`+"\n",
		logtest.At(1000*to).Format("2006-01-02T15:04:05.000000Z"), to-from))
}

// startLive starts a connector whose wall clock is at the second 0 of the logs. It needs synctest.
func startLive(t *testing.T) *fixture {
	t.Helper()
	sleepUntil(at(0))
	return start(t)
}

func (f *fixture) counted(name string) (sum int64) {
	if m, err := f.telemetry.GetMetric("otelcol_apiserver_incidents_" + name); err == nil {
		for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
			sum += point.Value
		}
	}
	return sum
}

const diskWarning = "prod storage_stall disk warning"

func TestTheLifeOfAnIncident(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		stall, sync := slowDisk(t, 0, 3)
		f.sendInTime([]message{stall, sync, stall})
		sleepUntil(at(95))
		require.Equal(t, []string{diskWarning + " etcd-cp2"}, slices.Collect(maps.Keys(f.series(&lastSeenMetric))))
		assert.InDelta(t, at(3).Seconds(), f.series(&lastSeenMetric)[diskWarning+" etcd-cp2"], 0.01)
		require.Len(t, f.result().Found.Records, 1)
		opened := f.result().Found.Records[0]
		assert.Contains(t, opened.Body, "etcd-cp2's disk took 3")
		assert.Equal(t, map[string]any{"service.name": "control-plane", "k8s.cluster.name": "prod"}, opened.Resource)
		assert.Subset(t, opened.Attributes, map[string]any{
			"apiserver.incident.state": "open", "apiserver.incident.id": opened.TraceID, "apiserver.incident.kind": "storage_stall",
			"apiserver.incident.reason": "disk", "apiserver.incident.severity": "warning", "apiserver.incident.servers": []any{"kube-apiserver-cp1"},
		})
		assert.Empty(t, f.result().Found.Spans)

		sleepUntil(at(150))
		assert.Equal(t, map[string]float64{diskWarning: 0}, f.series(&countMetric), "a counter starts at 0")
		requireEachOpeningIsClosed(t, f.result())
		require.Len(t, f.result().Found.Spans, 1)
		root := f.result().Named("incident storage_stall")[0]
		assert.Equal(t, opened.TraceID, root.TraceID)
		assert.Len(t, root.Links, 4, "three requests and the sync")
		assert.NotContains(t, root.Attributes, attr.IncidentOngoing)

		sleepUntil(at(300))
		assert.Equal(t, map[string]float64{diskWarning: 1}, f.series(&countMetric))
		assert.InDelta(t, 3, f.series(&lengthMetric)[diskWarning], 0.1)
		assert.Equal(t, map[string]float64{"": 1}, f.series(&clustersMetric))

		time.Sleep(forgetAfter)
		assert.Empty(t, f.series(&lastSeenMetric))
		assert.Equal(t, map[string]float64{"": 0}, f.series(&clustersMetric))
	})
}

func TestAnIncidentThatGrowsGraverKeepsOneSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		var all []message
		for from := 0; from < 60; from += 5 {
			stall, sync := slowDisk(t, from, from+1)
			all = append(all, stall, sync)
		}
		f.sendInTime(all)
		for range 200 {
			time.Sleep(time.Second)
			require.LessOrEqual(t, len(f.series(&lastSeenMetric)), 1)
		}
		f.stop()
		assert.Contains(t, f.everShown, lastSeenMetric.name+" "+diskWarning+" etcd-cp2")
		assert.Contains(t, f.series(&lastSeenMetric), "prod storage_stall disk critical etcd-cp2")
	})
}

func TestAnEffectIsInTheTraceOfItsCauseAndHasNoSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		stall, sync := slowDisk(t, 0, 15)
		lost := logged(t, scheduler, 12, "F"+logtest.At(12_000).Format("0102 15:04:05.000000")+" 1 server.go:1] leaderelection lost\n")
		f.sendInTime([]message{stall, sync, lost})
		sleepUntil(at(120))
		assert.Equal(t, []string{"prod storage_stall disk critical etcd-cp2"}, slices.Collect(maps.Keys(f.series(&lastSeenMetric))))
		f.stop()
		got := f.result()
		cause, child, own := got.Named("incident storage_stall")[0], got.Named("effect leader_election_lost")[0], got.Named("incident leader_election_lost")[0]
		assert.Equal(t, []any{cause.TraceID, cause.ID, own.TraceID}, []any{child.TraceID, child.Parent, child.Attributes[attr.IncidentID]})
		assert.Equal(t, cause.TraceID, own.Attributes[attr.IncidentCausedBy])
		assert.Equal(t, true, cause.Attributes[attr.IncidentOngoing], "the shutdown closed it")
	})
}

func TestABackendThatIsDownBlindsNoMetricAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		f.isDown.Store(true)
		stall, sync := slowDisk(t, 0, 3)
		f.sendInTime([]message{stall, sync})
		sleepUntil(at(95))
		assert.Len(t, f.series(&lastSeenMetric), 1)
		sleepUntil(at(600))
		f.isDown.Store(false)
		sleepUntil(at(700))
		assert.Len(t, f.result().Found.Records, 2)
		assert.Len(t, f.result().Found.Spans, 1)
		assert.Zero(t, f.counted("dropped_items"))
	})
}

func TestWhatIsStillRefusedAtTheShutdownIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		f.isDown.Store(true)
		stall, sync := slowDisk(t, 0, 3)
		f.sendInTime([]message{stall, sync})
		f.stop()
		assert.EqualValues(t, 3, f.counted("dropped_items"))
	})
}

func TestWhatAnOutageHeldUpIsNotLateAndKeepsItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		f.sendInTime([]message{logged(t, apiserver, 1, logtest.SlowGet(1, 0, 600))})
		stall, sync := slowDisk(t, 300, 303)
		stall.at, sync.at = at(3000), at(3020)
		f.sendInTime([]message{stall, sync})
		sleepUntil(at(3200))
		assert.InDelta(t, at(303).Seconds(), f.series(&lastSeenMetric)[diskWarning+" etcd-cp2"], 0.01)
		assert.Zero(t, f.counted("missed_items"))
	})
}

func TestALogWithAWrongClockHoldsUpNoAlert(t *testing.T) {
	for _, skew := range []int{-5 * 3600, 5 * 3600} {
		synctest.Test(t, func(t *testing.T) {
			f := startLive(t)
			stall, sync := slowDisk(t, 10, 13)
			all, other := []message{stall, sync}, &model.Server{Service: model.APIServer, Instance: "z", Cluster: "prod"}
			for second := range 170 {
				all = append(all, logged(t, other, second, "E"+logtest.At(1000*(second+skew)).Format("0102 15:04:05.000000")+" 1 a.go:1] an error\n"))
			}
			f.sendInTime(all)
			assert.Contains(t, f.series(&lastSeenMetric), diskWarning+" etcd-cp2", skew)
			assert.Positive(t, f.counted("missed_items"), skew)
		})
	}
}

func TestTheLimitOnClustersIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startLive(t)
		var batch model.Batch
		for n := range maxClusters + 7 {
			batch.Events = append(batch.Events, &model.Event{Server: &model.Server{Cluster: fmt.Sprint(n)}, Time: time.Now(), Severity: model.Error})
		}
		f.send(newMessage(0, &batch, &model.Traffic{}))
		f.stop()
		assert.Equal(t, map[string]float64{"": maxClusters}, f.series(&clustersMetric))
		assert.EqualValues(t, 7, f.counted("missed_items"))
	})
}

func TestItsOwnOutputAndThatOfOtherProgramsIsPassedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := startLive(t)
		stall, sync := slowDisk(t, 0, 3)
		first.sendInTime([]message{stall, sync})
		first.stop()
		traces, logs := first.traces.AllTraces()[0], first.logs.AllLogs()[0]
		traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetName(otlp.PauseName)
		logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().SetEventName(string(model.ProcessStop))
		assert.Empty(t, slices.Concat(newItemReader().ofTraces(traces), newItemReader().ofLogs(logs)))
	})
}

func TestASubjectIsNoUserPathOrUID(t *testing.T) {
	about := func(kind model.ProblemKind, subject string) *model.Incident {
		i := &model.Incident{Problem: model.ProblemID{Kind: kind}, Servers: []*model.Server{apiserver}}
		i.Subjects.Add(subject, 1)
		return i
	}
	client := about(problem.HeavyClient, "ann@example.com")
	client.Client = &model.HeavyClient{User: "ann@example.com", Program: "kubectl"}
	assert.Equal(t, "kubectl", subjectOf(client))
	assert.Equal(t, "a.example.com", subjectOf(about(problem.WebhookFailedClosed, "a.example.com")))
	for _, i := range []*model.Incident{
		about(problem.AuthorizationFailure, "ann@example.com"), about(problem.EncryptionFailure, "/run/kms.sock"),
		about(problem.OtherTrouble, "211004fe-a1d0-4231-b7fd-348c48547e74"),
	} {
		assert.Equal(t, "kube-apiserver-cp1", subjectOf(i))
	}
}

func TestAHealthyClusterRaisesNoAlert(t *testing.T) {
	all := slices.Concat(asSent(decode(t, "clusters/ha-healthy/logs"))...)
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(slices.MinFunc(all, func(a, b message) int { return cmp.Compare(a.at, b.at) }).at)
		f := start(t)
		f.sendInTime(all)
		time.Sleep(10 * time.Minute)
		f.stop()
		require.NotEmpty(t, f.result().Found.Records, "its restarts are notes")
		for name := range f.everShown {
			assert.NotRegexp(t, " (warning|critical)", name)
		}
	})
}
