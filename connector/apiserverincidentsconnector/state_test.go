package apiserverincidentsconnector

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
)

var writeState = flag.String("write-state", "", "write the state that this release stores to a new file in testdata")

// stateInTrouble returns a state with a value of each sort. A scheduler has been down for 20 minutes, its cause is older than the
// journal, a failure of a webhook still waits, and the backend has taken nothing.
func stateInTrouble(t *testing.T) map[string][]byte {
	t.Helper()
	sleepUntil(at(0))
	g := startGateway(t)
	g.isDown.Store(true)
	stall, sync := slowDisk(t, 0, 15)
	stallAlone, syncAlone := slowDisk(t, 700, 703)
	g.sendInTime([]message{stall, sync, klogLine(t, scheduler, 12, "F", "leaderelection lost"), stallAlone, syncAlone, storm(t, 1200)[2][238]})
	g.kill()
	return g.disk.values
}

func TestTheStateOfAReleaseOpens(t *testing.T) {
	if *writeState != "" {
		synctest.Test(t, func(t *testing.T) {
			require.NoError(t, os.WriteFile(*writeState, must(json.MarshalIndent(stateInTrouble(t), "", " ")), 0o600))
		})
	}
	var values map[string][]byte
	require.NoError(t, json.Unmarshal(must(os.ReadFile("testdata/state-v1.json")), &values))
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(1200))
		g := newGateway(t, values)
		g.start()
		assert.Equal(t, map[string]float64{diskWarning: 1}, g.series(&countMetric))
		assert.Contains(t, g.series(&lastSeenMetric), "prod storage_stall disk critical etcd-cp2")
		g.sendInTime([]message{klogLine(t, scheduler, 1300, "I", `"Starting Kubernetes Scheduler" version="v1.33.0"`)})
		sleepUntil(at(2400))
		assert.Empty(t, g.warnings.All())
		got := g.result()
		requireEachOpeningIsClosed(t, got)
		assert.Len(t, got.Named("incident webhook_failed_closed"), 1)
		require.Len(t, got.Named("incident storage_stall"), 2)
		exit := got.Named("effect leader_election_lost")
		require.Len(t, exit, 1)
		cause := got.Named("incident storage_stall")[1]
		assert.Equal(t, cause.TraceID, exit[0].Attributes[attr.IncidentCausedBy])
		assert.Contains(t, cause.Attributes[attr.IncidentTitle], "etcd-cp2's disk took 15")
		assert.Len(t, cause.Links, 4, "three requests and the sync")
	})
}

// requireFindsIncidents sends a stall, and waits for its trace.
func (g *gateway) requireFindsIncidents(t *testing.T, second int) {
	t.Helper()
	stall, sync := slowDisk(t, second, second+3)
	g.sendInTime([]message{stall, sync})
	sleepUntil(at(second + 300))
	require.True(t, slices.ContainsFunc(g.result().Named("incident storage_stall"), func(s logtest.Span) bool { return model.InstantOf(s.Start) == at(second) }))
}

func TestNoDamagedValueStopsIt(t *testing.T) {
	var whole map[string][]byte
	synctest.Test(t, func(t *testing.T) { whole = stateInTrouble(t) })
	for key, value := range whole {
		flipped, later := bytes.Clone(value), bytes.Clone(value)
		flipped[len(value)/2] ^= 1
		later[0]++
		for _, damaged := range [][]byte{flipped, later, value[:len(value)-1], {}, seal([]byte("no JSON and no protobuf"))} {
			synctest.Test(t, func(t *testing.T) {
				sleepUntil(at(1200))
				g := newGateway(t, maps.Clone(whole))
				g.disk.values[key] = damaged
				g.start()
				assert.Equal(t, 1, g.warnings.FilterMessage(lostWarning).Len(), key)
				g.kill()
				g.start()
				g.requireFindsIncidents(t, 1400)
			})
		}
	}
}

func TestAStorageThatFailsStopsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0))
		g := newGateway(t, map[string][]byte{})
		g.disk.readError, g.disk.writeError = syscall.EACCES, syscall.EACCES
		g.start()
		g.requireFindsIncidents(t, 10)
		assert.Positive(t, g.warnings.FilterMessage(storeWarning).Len())

		g.sendInTime([]message{klogLine(t, scheduler, 400, "F", "leaderelection lost")})
		g.stop()
		requireEachOpeningIsClosed(t, g.result())
		assert.Len(t, g.result().Named("incident leader_election_lost"), 1, "what cannot be handed over is closed")
	})
}

func TestItCatchesUpWhenTheDiskHasRoomAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(at(0))
		g := startGateway(t)
		g.disk.failWrites(syscall.ENOSPC)
		g.sendInTime([]message{klogLine(t, scheduler, 1, "F", "leaderelection lost")})
		sleepUntil(at(200))
		alerts := slices.Collect(maps.Keys(g.series(&lastSeenMetric)))
		require.Len(t, alerts, 1)
		g.disk.failWrites(nil)
		time.Sleep(2 * retryAfter)
		g.kill()
		g.disk.failWrites(syscall.ENOSPC)
		g.start()
		time.Sleep(5 * time.Minute)
		assert.InDelta(t, time.Now().Unix(), g.series(&lastSeenMetric)[alerts[0]], 90)
		assert.Len(t, g.result().Found.Records, 1)
		assert.Empty(t, g.warnings.FilterMessage(lostWarning).All())
	})
}

func TestAProgramWhoseStartWasLostIsNotSaidToBeDown(t *testing.T) {
	for name, lose := range map[string]func(g *gateway, sendStart func()){
		"full disk, crash":    func(g *gateway, sendStart func()) { g.disk.failWrites(syscall.ENOSPC); sendStart(); g.kill() },
		"full disk, shutdown": func(g *gateway, sendStart func()) { g.disk.failWrites(syscall.ENOSPC); sendStart(); g.stop() },
		"room again": func(g *gateway, sendStart func()) {
			g.disk.failWrites(syscall.ENOSPC)
			sendStart()
			g.disk.failWrites(nil)
			time.Sleep(2 * retryAfter)
			g.kill()
		},
		"damage": func(g *gateway, sendStart func()) { sendStart(); g.kill(); g.disk.values[entryKey(0, 1)][sealSize]++ },
	} {
		// At the first, the end of the program still waits.
		for _, back := range []int{5, 210} {
			synctest.Test(t, func(t *testing.T) {
				sleepUntil(at(0))
				g := newGateway(t, map[string][]byte{})
				g.disk.cfg = &folder{t.TempDir()}
				g.start()
				g.sendInTime([]message{klogLine(t, scheduler, 1, "F", "leaderelection lost")})
				sleepUntil(at(back))
				lose(g, func() {
					g.sendInTime([]message{klogLine(t, scheduler, back, "I", `"Starting Kubernetes Scheduler" version="v1.33.0"`)})
				})
				g.disk.failWrites(nil)
				g.start()
				time.Sleep(5 * time.Second)
				assert.False(t, g.finder().keeper.client.IsStale(), name)
				g.kill()
				g.start()
				time.Sleep(30 * time.Minute)
				signs := slices.Collect(maps.Values(g.series(&lastSeenMetric)))
				require.NotEmpty(t, signs, name)
				assert.Less(t, slices.Max(signs), at(back+1).Seconds(), name)
				assert.NotEmpty(t, g.result().Named("incident leader_election_lost"), name)
			})
		}
	}
}

func TestAStateIsGivenUpInACrashLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, stateInTrouble(t))
		for crashes := range maxStarts + 2 {
			g.start()
			assert.Equal(t, crashes < maxStarts, len(g.series(&countMetric)) > 0, crashes)
			time.Sleep(10 * time.Second)
			g.kill()
		}
		g.start()
		g.requireFindsIncidents(t, 1400)
	})
}

func TestAStorageThatDoesNotExistIsAnError(t *testing.T) {
	factory := NewFactory()
	c := must(factory.CreateLogsToLogs(t.Context(), connectortest.NewNopSettings(factory.Type()), &Config{Storage: &diskID}, consumertest.NewNop()))
	require.ErrorContains(t, c.Start(t.Context(), componenttest.NewNopHost()), `'storage' names "disk"`)
	require.NoError(t, c.Shutdown(t.Context()))
}

func TestThePastTellsWhoTheMembersAre(t *testing.T) {
	var events []*model.Event
	for _, batch := range decode(t, "clusters/ha-faults/logs") {
		events = append(events, batch.Events...)
	}
	// The other members name the one whose log is missing.
	missing := events[slices.IndexFunc(events, func(e *model.Event) bool { return e.Server.Program() == model.Etcd })].Server
	events = slices.DeleteFunc(events, func(e *model.Event) bool { return e.Server.Key() == missing.Key() })
	namesBy := func(given []*model.Event) []string {
		var known members.Cluster
		for _, e := range given {
			known.AddEvent(e)
		}
		return known.Missing()
	}
	past := must(unmarshalEvents(marshalEvents(incident.Lasting(events, maxPastSize))))
	assert.Less(t, len(past), len(events)/10)
	require.Len(t, namesBy(events), 1)
	assert.Equal(t, namesBy(events), namesBy(past))
}
