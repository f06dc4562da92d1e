package filter

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// runGap is below the gap that separates two incidents, so that a run lies within one of them.
	runGap = 4 * time.Second
	// maxRuns bounds the memory. Past it, the latest run of each key grows instead.
	maxRuns = 1 << 16
	// maxMissed is how many failures may come between those that two logs have of one request.
	maxMissed = 4096
)

// members remembers when the things happened that have passed. Incidents come only
// at the end of the logs, and lack the attributes of their requests and records.
type members struct {
	runs  map[memberKey][]run
	count int
	// missed holds, by audit ID, the latest failed requests that have not passed.
	missed *simplelru.LRU[uint64, miss]
}

type miss struct {
	key memberKey
	at  model.Instant
}

// memberKey says which incidents something can be part of.
type memberKey struct {
	kind   trouble.Kind
	cause  model.Cause
	server model.ServerKey
	why    string
}

// run is some members with one key that lie close together.
type run struct {
	model.Interval
	count int
}

func (m *members) add(key memberKey, during model.Interval) {
	runs := m.runs[key]
	if last := len(runs) - 1; last >= 0 && (runs[last].Overlap(during) > -runGap || m.count >= maxRuns) {
		runs[last] = run{runs[last].Union(during), runs[last].count + 1}
		return
	}
	if m.runs == nil {
		m.runs = map[memberKey][]run{}
	}
	if m.count < maxRuns {
		m.runs[key], m.count = append(runs, run{during, 1}), m.count+1
	}
}

func (m *members) addTrace(t *model.Trace) {
	switch {
	case t.Source == model.SourceStorage && t.Work != model.WorkCompaction:
		m.add(memberKey{kind: trouble.SlowStorage, server: t.Server.Key()}, t.Whole())
	case t.Request != nil && !t.Request.IsStream:
		m.add(memberKey{kind: trouble.SlowRequests, cause: t.Verdict.Cause, server: t.Owner().Key()}, t.Whole())
		if t.Verdict.Detail == model.DetailPaused {
			m.add(memberKey{kind: trouble.ServerPaused, server: t.Owner().Key()}, t.Whole())
		}
	}
}

// addEvent takes every event, since a failed request counts with the first log that tells of it,
// and only the second may have what the filter asks for, as the audit log has the user.
func (m *members) addEvent(e *model.Event, passes bool) {
	at := e.At()
	key, isFailure := memberKey{kind: e.Trouble, server: e.Server.Key()}, e.Kind == model.RequestFailure && e.AuditID != ""
	switch {
	case isFailure && e.Trouble != "" && !passes:
		m.missedFailures().Add(xxhash.Sum64String(e.AuditID), miss{key, at})
	case isFailure && e.Trouble == "" && passes:
		id := xxhash.Sum64String(e.AuditID)
		first, _ := m.missedFailures().Peek(id)
		m.missed.Remove(id)
		key, at = first.key, first.at
	case e.Kind == model.ProcessStart:
		key.kind = trouble.Restart // A program's first start may turn out to be one only at the end.
	case e.Trouble == trouble.OtherTrouble:
		key.why = e.Why
	}
	if passes && key.kind != "" && key.kind != trouble.OtherErrors {
		m.add(key, model.Interval{Start: at, End: at})
	}
}

func (m *members) missedFailures() *simplelru.LRU[uint64, miss] {
	if m.missed == nil {
		m.missed, _ = simplelru.NewLRU[uint64, miss](maxMissed, nil) // Only a size below 1 fails.
	}
	return m.missed
}

// of counts the members that are what the incident counts, or for a pause those that it held up.
func (m *members) of(i *model.Incident) (count int) {
	whys := []string{""}
	if i.Kind == trouble.OtherTrouble {
		whys = i.Whys.Sorted()
	}
	for _, server := range i.Servers {
		for _, why := range whys {
			count += m.during(memberKey{i.Kind, i.Cause, server.Key(), why}, i.Interval)
		}
	}
	return count
}

// areIn reports whether any was part of the incident, or was held up by it.
func (m *members) areIn(i *model.Incident) bool {
	if i.Kind != trouble.StorageStall {
		return m.of(i) > 0
	}
	return slices.ContainsFunc(i.Servers, func(server *model.Server) bool {
		return m.during(memberKey{kind: trouble.SlowRequests, cause: model.CauseStorage, server: server.Key()}, i.Interval) > 0
	})
}

func (m *members) during(key memberKey, during model.Interval) (count int) {
	for _, r := range m.runs[key] {
		if r.Start <= during.End && during.Start <= r.End {
			count += r.count
		}
	}
	return count
}
