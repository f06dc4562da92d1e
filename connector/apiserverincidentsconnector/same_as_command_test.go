package apiserverincidentsconnector

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// closedIn returns what the closing records say of each incident.
func closedIn(result logtest.Result) (incidents []string) {
	for _, record := range result.Events(otlp.IncidentEvent) {
		a := record.Attributes
		if a[attr.IncidentState] == "closed" && a[attr.IncidentMergedInto] == nil {
			incidents = append(incidents, fmt.Sprintln(a[attr.IncidentFirst], a[attr.IncidentLast], a[attr.IncidentKind], a[attr.IncidentReason],
				a[attr.IncidentSeverity], a[attr.IncidentCount], a[attr.IncidentNames], a[attr.IncidentID], "after", a[attr.IncidentCausedBy]))
		}
	}
	slices.Sort(incidents)
	return incidents
}

func byTheCommand(t *testing.T, batches []*model.Batch) []string {
	t.Helper()
	var words describe.Updates
	var logs []plog.Logs
	replay := incident.NewReplay(func(out *model.Batch) error {
		for _, i := range out.Closed {
			logs = append(logs, otlp.IncidentRecordBatches([]*model.IncidentUpdate{words.Closed(i)}, time.Time{})[0].Write())
		}
		return nil
	})
	for _, batch := range batches {
		require.NoError(t, replay.Add(batch))
	}
	require.NoError(t, replay.Finish())
	return closedIn(logtest.Flatten(nil, logs))
}

// requireEachOpeningIsClosed also checks that each incident has its trace.
func requireEachOpeningIsClosed(t *testing.T, result logtest.Result) {
	t.Helper()
	open, traces := map[string]int{}, map[string]int{}
	for _, record := range result.Events(otlp.IncidentEvent) {
		if record.Attributes[attr.IncidentState] == "open" {
			open[record.TraceID]++
			continue
		}
		require.Positive(t, open[record.TraceID], record.Body)
		if open[record.TraceID]--; open[record.TraceID] == 0 {
			delete(open, record.TraceID)
		}
		if record.Attributes[attr.IncidentMergedInto] == nil && record.Attributes[attr.IncidentLast] != nil {
			traces[record.TraceID]++
		}
	}
	require.Empty(t, open)
	roots := map[string]int{}
	for _, span := range result.Found.Spans {
		if span.Parent == "" {
			roots[span.TraceID]++
		}
	}
	require.Equal(t, traces, roots)
}

func TestTheSameIncidentsAsTheCommand(t *testing.T) {
	for seed, name := range logtest.Names(t, "field/*", "cases/*", "shapes/*", "problems/*", "captured/*/apiserver.log.gz", "incidents/*/logs", "clusters/*/logs") {
		t.Run(name, func(t *testing.T) {
			batches := decode(t, name)
			logs := asSent(batches)
			want, all := byTheCommand(t, batches), slices.Concat(logs...)
			if len(all) == 0 {
				require.Empty(t, want)
				return
			}
			during := model.Interval{Start: model.Never}
			for _, m := range all {
				during = during.Union(model.Interval{Start: m.at, End: m.at})
			}
			check := func(how string, from model.Instant, send func(*fixture)) {
				synctest.Test(t, func(t *testing.T) {
					sleepUntil(from)
					f := start(t)
					send(f)
					f.stop()
					got := closedIn(f.result())
					assert.Empty(t, without(want, got), "missing in %s", how)
					assert.Empty(t, without(got, want), "invented in %s", how)
					assert.Equal(t, len(want), len(got), how)
					requireEachOpeningIsClosed(t, f.result())
				})
			}
			check("a backlog", during.End+24*time.Hour, func(f *fixture) { f.sendAsBacklog(logs, rand.New(rand.NewPCG(1, uint64(seed)))) })
			// Each second of waiting costs a tick.
			if during.Length() < time.Hour {
				check("live reading", during.Start, func(f *fixture) { f.sendInTime(all) })
			}
		})
	}
}

func without(some, others []string) []string {
	return slices.DeleteFunc(slices.Clone(some), func(one string) bool { return slices.Contains(others, one) })
}

// sendAsBacklog has each log begin at another moment and come at another speed, with some spans twice.
func (f *fixture) sendAsBacklog(logs [][]message, random *rand.Rand) {
	var all []message
	for _, log := range logs {
		at, gap := model.InstantOf(time.Now())+time.Duration(random.IntN(20))*time.Second, time.Duration(random.IntN(200))*time.Millisecond
		for _, m := range log {
			m.at, at = at, at+gap
			if all = append(all, m); random.IntN(10) == 0 {
				all = append(all, message{at: m.at, traces: m.traces})
			}
		}
	}
	f.sendInTime(all)
	time.Sleep(patience.Backlog + tickInterval)
}
