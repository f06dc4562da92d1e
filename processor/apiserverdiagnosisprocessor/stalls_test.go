package apiserverdiagnosisprocessor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/traffic"
)

func TestAPausedServerGivesNoStall(t *testing.T) {
	traces := logtest.Output(t, stream.Settings{}, []byte(logtest.TroubledAuditLog())).Traces
	own := model.Pause{Server: traces[0].Server, Interval: traces[len(traces)-1].Root().Interval}
	for name, test := range map[string]struct {
		pause  model.Pause
		stalls int
	}{
		"its own pause":    {own, 0},
		"another server's": {model.Pause{Server: &model.Server{Service: model.APIServer, Instance: "other"}, Interval: own.Interval}, 1},
		"an earlier one":   {model.Pause{Server: own.Server, Interval: model.Interval{Start: own.Start - 9*time.Second, End: own.Start}}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := start(t)
			require.NoError(t, f.ConsumeTraces(t.Context(), otlp.Write(traces)))
			time.Sleep(model.LongestRequest + 2*time.Second)
			require.NoError(t, f.ConsumeTraces(t.Context(), otlp.TrafficBatches(&model.Traffic{Pauses: []model.Pause{test.pause}})[0].Write()))
			time.Sleep(20 * time.Second)
			assert.Len(t, f.result().Named(stallName), test.stalls, name)
			require.NoError(t, f.Shutdown(t.Context()))
			assert.Len(t, f.result().Named(stallName), test.stalls, name)
		})
	}
}

// readRun returns the stalls that the command finds in a run, and the batches that a receiver makes of each of its logs.
func readRun(t *testing.T, run string) (want []*model.Stall, logs [][]ptrace.Traces) {
	t.Helper()
	files, problems := input.Find([]string{logtest.Path(t, run)})
	require.Empty(t, problems)
	read := func(files []input.File, use func(*model.Batch) error) {
		reader := &input.Reader{Options: logtest.Options(t, stream.Settings{}), Emit: use}
		reader.Options.CountRequests = true
		_, err := reader.Read(t.Context(), files)
		require.NoError(t, err)
	}
	type log struct {
		batches  []ptrace.Traces
		reporter traffic.Reporter
	}
	var inOrder []*log
	byServer := map[model.ServerKey]*log{}
	of := func(server *model.Server) *log {
		if byServer[server.Key()] == nil {
			byServer[server.Key()] = &log{}
			inOrder = append(inOrder, byServer[server.Key()])
		}
		return byServer[server.Key()]
	}
	report := func(l *log) {
		for _, batch := range otlp.TrafficBatches(new(l.reporter.Take())) {
			l.batches = append(l.batches, batch.Write())
		}
	}
	replay := incident.NewReplay(func(out *model.Batch) error {
		want = append(want, out.Stalls...)
		return nil
	})
	read(files, func(batch *model.Batch) error {
		for i, trace := range batch.Traces {
			of(trace.Server).batches = append(of(trace.Server).batches, otlp.Write(batch.Traces[i:i+1]))
		}
		for i, served := range batch.Served {
			of(served.Server).reporter.Add(batch.Served[i : i+1])
			report(of(served.Server))
		}
		return replay.Add(batch)
	})
	require.NoError(t, replay.Finish())
	for _, l := range inOrder {
		l.reporter.Flush()
		report(l)
		logs = append(logs, l.batches)
	}
	return want, logs
}

// describeStalls leaves out the reasons of some stalls, by their IDs.
func describeStalls(result logtest.Result, withoutReason map[string]bool) (stalls []string) {
	for _, s := range result.Named(stallName) {
		reason := s.Attributes["apiserver.stall.reason"]
		if withoutReason[s.ID] {
			reason = nil
		}
		stalls = append(stalls, fmt.Sprintln(s.Start, s.Duration(), s.ID, s.Attributes["apiserver.stall.requests"], reason))
	}
	slices.Sort(stalls)
	return stalls
}

// shuffled mixes some logs, each at a speed of its own.
func shuffled(logs [][]ptrace.Traces, random *rand.Rand) (all []ptrace.Traces) {
	for logs = slices.Clone(logs); len(logs) > 0; {
		i := random.IntN(len(logs))
		count := min(len(logs[i]), random.IntN(200))
		for _, batch := range logs[i][:count] {
			all = append(all, ptrace.NewTraces())
			batch.CopyTo(all[len(all)-1])
		}
		if logs[i] = logs[i][count:]; len(logs[i]) == 0 {
			logs = slices.Delete(logs, i, i+1)
		}
	}
	return all
}

func TestABacklogGivesTheStallsOfTheCommand(t *testing.T) {
	for seed, run := range logtest.Names(t, "incidents/*/logs", "clusters/*/logs") {
		stalls, logs := readRun(t, run)
		// The other reasons rest on log records, which a processor of traces does not get.
		isOfRecords := map[string]bool{}
		for _, stall := range stalls {
			isOfRecords[stall.Ref.Span.String()] = stall.Work == nil && stall.Reason != model.ReasonUnknown
		}
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(afterTheRuns))
			f := start(t)
			for _, batch := range shuffled(logs, rand.New(rand.NewPCG(1, uint64(seed)))) {
				require.NoError(t, f.ConsumeTraces(t.Context(), batch))
				time.Sleep(time.Millisecond)
			}
			time.Sleep(3 * time.Minute)
			assert.Equal(t, describeStalls(logtest.Of(&model.Batch{Stalls: stalls}), isOfRecords), describeStalls(f.result(), isOfRecords), run)
			require.NoError(t, f.Shutdown(t.Context()))
		})
	}
}

var afterTheRuns = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
