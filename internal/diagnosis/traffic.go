package diagnosis

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file follows all requests of each log, the fast ones too, for a Replay.

const (
	// maxLogs is how many logs are searched for pauses and heavy clients.
	maxLogs = 256
	// maxPauses is how many of a server's latest pauses and floods are remembered.
	maxPauses = 64
)

type trafficKey struct {
	server model.ServerKey
	source model.Source
}

// traffic follows all requests of one log.
type traffic struct {
	server       *model.Server
	source       model.Source
	latest       model.Instant
	pauses       pauseFinder
	heavyClients heavyClientFinder
	refusals     refusals
}

// trafficOf returns nil for a log past the limit.
func (r *Replay) trafficOf(served *model.Served) *traffic {
	// Nearly always it is the log of the request before.
	if t := r.latestTraffic; t != nil && t.server == served.Server && t.source == served.Source {
		return t
	}
	key := trafficKey{served.Server.Key(), served.Source}
	t := r.traffic[key]
	if t == nil && len(r.traffic) < maxLogs {
		t = &traffic{server: served.Server, source: served.Source}
		r.traffic[key], r.trafficOrder = t, append(r.trafficOrder, t)
	}
	r.latestTraffic = t
	return t
}

func (r *Replay) addServed(served *model.Served) {
	t := r.trafficOf(served)
	if t == nil {
		return
	}
	t.latest = max(t.latest, served.End)
	t.pauses.add(served, bitOf(xxhash.Sum64String(cmp.Or(served.User, served.Program))))
	t.heavyClients.add(served)
	t.refusals.add(served)
	r.judgeTraffic(t, t.latest-longestRequest)
}

func (r *Replay) judgeTraffic(t *traffic, until model.Instant) {
	t.pauses.advance(until, func(found pause) {
		s := r.engine.serverOf(t.server).process()
		s.addPause(found.Interval)
		r.incidents.addPause(s.latest, found)
	})
	t.heavyClients.advance(until, func(client *model.HeavyClient) {
		s := r.engine.serverOf(t.server).process()
		if 2*client.WholeLists > client.Requests {
			s.plane.loads = append(s.plane.loads[max(0, len(s.plane.loads)+1-maxPauses):], client)
		}
		r.incidents.addHeavyClient(s.latest, client)
	})
}

// sharePauses lets all logs of one request know of the pauses that its audit log
// shows. That log is joined with one other only, but may outlast it, as over a restart.
func sharePauses(traces []observed) {
	audit := slices.IndexFunc(traces, func(o observed) bool { return o.trace.Source == model.SourceAudit })
	if audit < 0 {
		return
	}
	from, during := traces[audit].server.process(), traces[audit].trace.Root().Interval
	for _, o := range traces {
		to := o.server.process()
		for _, pause := range from.pauses {
			if to != from && pause.Overlap(during) > 0 {
				to.addPause(pause)
			}
		}
	}
}
