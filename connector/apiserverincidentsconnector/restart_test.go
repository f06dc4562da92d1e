package apiserverincidentsconnector

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/problem"
)

var seeds = flag.Int("seeds", 1, "how often each run is tried with restarts")

// randomOutages returns some that begin within a time, and last from a moment to twenty minutes.
func randomOutages(random *rand.Rand, during model.Interval, isKill bool) (outages []outage) {
	for range maxStarts - 1 {
		at := during.Start + time.Duration(random.Int64N(int64(during.Length())))
		longest := [...]time.Duration{time.Second, 20 * time.Second, 20 * time.Second, 3 * time.Minute, 20 * time.Minute}[random.IntN(5)]
		outages = append(outages, outage{model.Interval{Start: at, End: at + time.Duration(random.Int64N(int64(longest)))}, isKill})
	}
	slices.SortFunc(outages, func(a, b outage) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(outages); i++ {
		outages[i].Interval = outages[i].Moved(max(0, outages[i-1].End+time.Second-outages[i].Start))
	}
	return outages
}

// compareWithRestarts gives the logs to one connector without storage, and to one that is restarted at random moments.
func compareWithRestarts(t *testing.T, logs [][]message, firstSeed, count, maxSize int) {
	t.Helper()
	during := model.Interval{Start: model.Never}
	for _, m := range slices.Concat(logs...) {
		during = during.Union(model.Interval{Start: m.at, End: m.at})
	}
	// Ticks and messages must not fall on one moment, since their order would be by chance.
	begin, end := during.Start-time.Millisecond, during.End+16*time.Minute
	var want []string
	var wantTotals map[string]float64
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(begin)
		f := start(t)
		f.sendInTime(slices.Concat(logs...))
		sleepUntil(end)
		want, wantTotals = toldIn(f.result(), false), f.series(&countMetric)
	})
	require.NotEmpty(t, want)
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		synctest.Test(t, func(t *testing.T) {
			random, isKill, how := rand.New(rand.NewPCG(1, uint64(seed))), seed%2 == 0, fmt.Sprint("with the seed ", seed)
			sleepUntil(begin)
			g := newGateway(t, map[string][]byte{})
			g.maxSize = maxSize
			g.start()
			g.run(logs, randomOutages(random, during, isKill), func(o outage) time.Duration {
				return time.Duration(random.Int64N(int64(min(15*time.Second+o.Length()/2, 2*time.Minute))))
			})
			sleepUntil(max(end, model.InstantOf(time.Now())+6*time.Minute))
			assertSame(t, want, toldIn(g.result(), isKill), how)
			assert.Equal(t, wantTotals, g.series(&countMetric), how)
			assert.Empty(t, g.warnings.FilterMessageSnippet("state").All(), how)
		})
	}
}

func TestARestartChangesNoIncident(t *testing.T) {
	for number, name := range logtest.Names(t, "incidents/*/logs", "clusters/*/logs") {
		t.Run(name, func(t *testing.T) {
			compareWithRestarts(t, asSent(decode(t, name)), number, *seeds, maxJournalSize)
		})
	}
}

var scheduler = &model.Server{Service: model.Scheduler, Instance: "c", Cluster: "prod"}

func klogLine(tb testing.TB, server *model.Server, second int, severity, text string) message {
	tb.Helper()
	return logged(tb, server, second, severity+logtest.At(1000*second+1).Format("0102 15:04:05.000000")+" 1 server.go:1] "+text+"\n")
}

// storm is a disk that stalls every five seconds, and a webhook that fails as often.
func storm(tb testing.TB, seconds int) (logs [][]message) {
	tb.Helper()
	logs = make([][]message, 3)
	for from := 0; from < seconds; from += 5 {
		stall, sync := slowDisk(tb, from, from+3)
		failure := klogLine(tb, apiserver, from+4, "W", `Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": connection refused`)
		logs[0], logs[1], logs[2] = append(logs[0], stall), append(logs[1], sync), append(logs[2], failure)
	}
	return logs
}

func TestAnIncidentThatIsOlderThanTheJournalGoesOn(t *testing.T) {
	compareWithRestarts(t, storm(t, 3600), 0, *seeds+1, maxJournalSize)
}

func TestAStormThatDoesNotFitGoesOn(t *testing.T) {
	// That is about five minutes of it.
	const maxSize = 256 << 10
	logs := storm(t, 3600)
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0) - time.Millisecond)
		g := newGateway(t, map[string][]byte{})
		g.maxSize = maxSize
		g.start()
		g.run(logs, []outage{{model.Interval{Start: at(3000), End: at(3010)}, true}}, func(outage) time.Duration { return 0 })
		sleepUntil(at(4000))
		size := 0
		for _, value := range g.disk.copyOfValues() {
			size += len(value)
		}
		assert.Less(t, size, maxSize)
		requireEachOpeningIsClosed(t, g.result())
		counts := map[any]any{}
		for _, span := range g.result().Found.Spans {
			counts[span.Attributes[attr.IncidentKind]] = span.Attributes[attr.IncidentCount]
		}
		assert.Len(t, g.result().Found.Spans, 2)
		assert.Equal(t, map[any]any{"storage_stall": int64(720), "webhook_failed_closed": int64(720)}, counts)

		time.Sleep(2 * forgetAfter)
		assert.Equal(t, []string{indexKey}, slices.Collect(maps.Keys(g.disk.copyOfValues())), "a cluster that is forgotten leaves nothing")
	})
}

func TestAProgramStaysDownOverRestarts(t *testing.T) {
	const day = 24 * 3600
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0))
		g := startGateway(t)
		g.sendInTime([]message{klogLine(t, scheduler, 1, "F", "leaderelection lost")})
		sleepUntil(at(1200))
		alerts := slices.Collect(maps.Keys(g.series(&lastSeenMetric)))
		require.Len(t, alerts, 1)
		for _, back := range []int{1210, day, 3 * day} {
			g.kill()
			sleepUntil(at(back))
			g.start()
			assert.Equal(t, alerts, slices.Collect(maps.Keys(g.series(&lastSeenMetric))), "the series is there at once")
			time.Sleep(25 * time.Minute)
			assert.InDelta(t, time.Now().Unix(), g.series(&lastSeenMetric)[alerts[0]], 90)
		}
		require.Len(t, g.result().Found.Records, 1)

		g.stop()
		time.Sleep(time.Minute)
		g.start()
		g.send(klogLine(t, scheduler, 3*day+1510, "I", `"Starting Kubernetes Scheduler" version="v1.33.0"`))
		time.Sleep(20 * time.Minute)
		requireEachOpeningIsClosed(t, g.result())
		exit, restart := g.result().Named("incident leader_election_lost"), g.result().Named("incident restart")
		require.Len(t, exit, 1)
		require.Len(t, restart, 1)
		assert.EqualValues(t, problem.RestartAfterExit.Reason, restart[0].Attributes[attr.IncidentReason])
	})
}

func TestWhatTheBackendHasNotTakenOutlastsARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0))
		g := startGateway(t)
		g.isDown.Store(true)
		stall, sync := slowDisk(t, 0, 3)
		g.sendInTime([]message{stall, sync})
		sleepUntil(at(100))
		g.stop()
		assert.Zero(t, g.counted("dropped_items"))
		g.start()
		time.Sleep(5 * time.Minute)
		g.kill()
		g.isDown.Store(false)
		for range 2 {
			g.start()
			time.Sleep(time.Minute)
			g.stop()
		}
		assert.Len(t, g.result().Found.Records, 2)
		requireEachOpeningIsClosed(t, g.result())
	})
}

func TestAStorageThatMayBeLostClosesAtTheShutdownAndYetGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0))
		g := newGateway(t, map[string][]byte{})
		g.config.CloseAtShutdown = true
		g.start()
		g.run(storm(t, 600)[:2], []outage{{Interval: model.Interval{Start: at(300), End: at(310)}}}, func(outage) time.Duration { return 0 })
		sleepUntil(at(900))
		var told []string
		records := g.result().Events(otlp.IncidentEvent)
		for _, record := range records {
			assert.Equal(t, records[0].TraceID, record.TraceID)
			told = append(told, fmt.Sprint(record.Attributes[attr.IncidentState], " ", record.Attributes[attr.IncidentOngoing], " ", record.Attributes[attr.IncidentCount]))
		}
		assert.Equal(t, []string{"closed true 60", "closed <nil> 120"}, told[1:])
	})
}

func TestALastShutdownWaitsOnlyForANewAlertToBeScraped(t *testing.T) {
	for second, wait := range map[int]time.Duration{20: scrapeWait, 200: 0, 2000: 0} {
		synctest.Test(t, func(t *testing.T) {
			sleepUntil(at(0))
			g := newGateway(t, map[string][]byte{})
			g.config.CloseAtShutdown = true
			g.start()
			stall, sync := slowDisk(t, 0, 3)
			g.sendInTime([]message{stall, sync})
			sleepUntil(at(second))
			g.stop()
			assert.Equal(t, wait, time.Since(model.TimeOf(at(second))), second)
			assert.Contains(t, g.series(&lastSeenMetric), diskWarning+" etcd-cp2")
		})
	}
}

func TestClustersThatShareABatchAreKeptApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0))
		g := startGateway(t)
		var batch model.Batch
		for n := range 3 {
			out := logtest.Output(t, stream.Settings{}, []byte("F"+logtest.At(1).Format("0102 15:04:05.000000")+" 1 server.go:1] leaderelection lost\n"))
			out.Events[0].Server = &model.Server{Service: model.Scheduler, Instance: "c", Cluster: fmt.Sprint(n)}
			batch.Events = append(batch.Events, out.Events...)
		}
		g.send(newMessage(0, &batch, &model.Traffic{}))
		g.kill()
		g.start()
		time.Sleep(3 * time.Minute)
		assert.Len(t, g.series(&lastSeenMetric), 3)
	})
}
