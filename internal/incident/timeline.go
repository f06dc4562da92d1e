// Package incident turns the traces and events of one cluster into incidents. It alone
// groups by time, says what belongs to an incident, joins effects to causes and sets
// severities. What it knows of each problem, it reads in the catalog.
//
// Trouble passes through three stages. A trace first waits for the requests beside it,
// and gets its verdict. Then it, or a short run of like events, waits as a part until
// all that could explain it is known. At last it joins an open incident, or opens one.
package incident

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/members"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/recent"
	"github.com/klogtrace/klogtrace/internal/traffic"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

const (
	// stepLength is how far the clock must move before anything is looked at again.
	stepLength = time.Second
	// maxSeen is how many of the latest traces and events are known if they come again.
	maxSeen = 50_000
)

// Timeline follows one cluster, in bounded memory. It takes its input in about the
// order of time. No input moves its clock: the caller does, with Advance.
// It is not safe for concurrent use.
type Timeline struct {
	// now is the log's time, and stepped what it was when everything was last looked at.
	now, stepped model.Instant
	// settled is the time before which all stalls, pauses and heavy clients are known.
	settled model.Instant
	// logsEnd is the latest time that any log is known to cover.
	logsEnd model.Instant

	engine  *verdict.Engine
	traffic *traffic.Watcher
	seen    *recent.Map[identity, struct{}]

	traces  waitingTraces
	parts   waitingParts
	signs   signs
	holdUps holdUps
	lives   lives
	members members.Cluster
	// faultsFrom is the time before which all faults of members have their places.
	faultsFrom model.Instant
	// moved holds by how much each waiting trace has been moved to the cluster's clock.
	moved map[*model.Trace]time.Duration
	// open is in order of opening.
	open   []*group
	groups map[*model.Incident]*group

	out     *model.Batch
	outSize int
}

// identity is equal for a trace or an event and its repeat.
type identity struct {
	id, server uint64
	at         model.Instant
}

// New returns a Timeline that has seen nothing.
func New() *Timeline {
	t := &Timeline{
		engine: verdict.New(), seen: recent.New[identity, struct{}](maxSeen),
		signs: newSigns(), holdUps: newHoldUps(), lives: newLives(),
		groups: map[*model.Incident]*group{}, moved: map[*model.Trace]time.Duration{}, out: &model.Batch{},
	}
	t.engine.Tell(verdict.WhileLasting)
	t.traffic = traffic.NewWatcher(t)
	return t
}

// AddServed takes any request, however fast.
func (t *Timeline) AddServed(served *model.Served) {
	t.noteSign(served.Server, served.End-t.members.Ahead(served.Server))
	if !t.traffic.Add(served) {
		t.out.Forgotten.Unwatched++
	}
}

// AddCoverage takes the time that one log covers.
func (t *Timeline) AddCoverage(log model.Coverage) {
	t.members.AddLog(log.Server)
	if !log.Last.IsZero() {
		last := model.InstantOf(log.Last) - t.members.Ahead(log.Server)
		t.logsEnd = max(t.logsEnd, last)
		t.lives.of(log.Server).see(last)
	}
	t.out.Coverage = append(t.out.Coverage, log)
}

// Advance says that the logs have reached a time. An earlier one than before does nothing.
func (t *Timeline) Advance(now model.Instant) {
	t.now = max(t.now, now)
	if t.now-t.stepped >= stepLength {
		t.step(t.now)
	}
}

func (t *Timeline) step(now model.Instant) {
	t.stepped = t.now
	t.parts.early.run(now)
	t.placeFaults(now - faultWait)
	t.traffic.Advance(now - model.LongestRequest)
	t.decideTraces(now)
	t.engine.Advance(now - model.LookAhead)
	t.takeStalls()
	t.settle(now - model.LookAhead)
	t.parts.late.run(t.settled)
	t.announce()
	t.closeQuiet()
}

// Hurry gives all waiting traces their verdicts, for a live log that has been silent
// for so long and whose reader will not wait.
func (t *Timeline) Hurry(silence time.Duration) {
	t.placeFaults(t.now)
	t.decideTraces(model.Never)
	t.engine.Advance(t.now + silence)
	t.takeStalls()
}

// Finish judges all that waits, and closes all incidents. Those that the logs end in are ongoing.
func (t *Timeline) Finish() {
	if t.logsEnd == 0 {
		t.logsEnd = t.now
	}
	t.parts.early.run(model.Never)
	t.placeFaults(model.Never)
	t.traffic.Advance(model.Never)
	t.decideTraces(model.Never)
	t.engine.Flush()
	t.takeStalls()
	t.parts.late.run(model.Never)
	t.closeAll()
	t.out.Gaps = model.Gaps{Missing: t.members.Missing(), Skews: t.members.Skews()}
}

// Take returns what has come of the input since the last call: traces with their
// verdicts, events, stalls, and the incidents that have opened and closed.
// A stall comes after the requests that it held up.
func (t *Timeline) Take() *model.Batch {
	out := t.out
	t.out, t.outSize = &model.Batch{}, 0
	return out
}

// MustBeTaken reports whether Take has an incident to give, or so much else that it should not wait.
func (t *Timeline) MustBeTaken() bool {
	return t.outSize >= batchSize || len(t.out.Opened)+len(t.out.Closed) > 0
}

// Open returns the incidents that have opened and not yet closed, as they stand now.
func (t *Timeline) Open() (incidents []*model.Incident) {
	t.assess(t.open)
	for _, g := range t.open {
		if g.isAnnounced {
			incidents = append(incidents, g.Incident)
		}
	}
	return incidents
}
