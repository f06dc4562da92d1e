package apiserverdiagnosisprocessor

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

const (
	// pauseWait is how long a stall waits for word of a pause. The receiver knows of one only when all requests of its time have ended.
	pauseWait = model.LongestRequest + model.GrowthInterval
	// logsApart is how long it waits to learn that there is a log with all requests, which may be read a little later.
	logsApart = 2 * time.Second
	// maxHeld is how many stalls may wait, and maxPauses how many of the latest pauses of a cluster are known.
	maxHeld     = 10_000
	maxPauses   = 256
	maxClusters = 10_000
)

// pauseFilter takes out the stalls that were a paused server. Its requests look as if storage had held them up.
type pauseFilter struct {
	engine *verdict.Engine
	// pauses has an entry for each cluster in which a pause can be told: it has an audit log or request lines.
	pauses *simplelru.LRU[string, []model.Pause]
	held   []heldStall
}

type heldStall struct {
	*model.Stall
	since time.Time
}

func newPauseFilter(engine *verdict.Engine) *pauseFilter {
	pauses, _ := simplelru.NewLRU[string, []model.Pause](maxClusters, nil) // Only a size below 1 fails.
	return &pauseFilter{engine: engine, pauses: pauses}
}

func (f *pauseFilter) learn(traces []*model.Trace, pauses []model.Pause) {
	for _, t := range traces {
		if t.Request != nil && t.Source != model.SourceBlock && !f.pauses.Contains(t.Server.Cluster) {
			f.pauses.Add(t.Server.Cluster, nil)
		}
	}
	for _, pause := range pauses {
		f.engine.AddPause(pause)
		known, _ := f.pauses.Get(pause.Server.Cluster)
		f.pauses.Add(pause.Server.Cluster, append(known[max(0, len(known)+1-maxPauses):], pause))
	}
}

// take returns the engine's stalls that have waited enough, or all of them.
func (f *pauseFilter) take(now time.Time, all bool) (stalls []*model.Stall) {
	for _, stall := range f.engine.TakeStalls() {
		f.held = append(f.held, heldStall{stall, now})
	}
	tooMany := len(f.held) - maxHeld
	f.held = slices.DeleteFunc(f.held, func(held heldStall) bool {
		tooMany--
		waited := now.Sub(held.since)
		if !all && tooMany < 0 && (waited < logsApart || (waited < pauseWait && f.pauses.Contains(held.Server.Cluster))) {
			return false
		}
		if !f.wasPause(held.Stall) {
			stalls = append(stalls, held.Stall)
		}
		return true
	})
	return stalls
}

func (f *pauseFilter) wasPause(stall *model.Stall) bool {
	pauses, _ := f.pauses.Get(stall.Server.Cluster)
	return slices.ContainsFunc(pauses, func(pause model.Pause) bool {
		if pause.Overlap(stall.Interval) <= stall.Length()/2 {
			return false
		}
		// An audit log outlasts a restart of its server, which may then have another name.
		isSameHost := pause.Server.Host != "" && pause.Server.Host == stall.Server.Host
		return isSameHost || f.engine.Process(pause.Server).Key() == f.engine.Process(stall.Server).Key()
	})
}
