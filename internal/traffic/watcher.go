// Package traffic finds what shows only in all requests of a log together, the fast
// ones too: a server that did not run, a heavy client, and the clients that it refuses.
package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxLogs is how many logs are watched.
	maxLogs = 256
	// maxTicks and maxSeconds bound what one log holds if its times do not follow the clock.
	maxTicks   = 20_000
	maxSeconds = 600
	// forgetAfter is how long a silent log is remembered.
	forgetAfter = 10 * time.Minute
)

// Sink is told what a Watcher finds.
type Sink interface {
	// AddPause may be given one pause several times, as it grows.
	AddPause(model.Pause)
	// AddHeavyClient gets the same value again each time that it changes, until it IsOver.
	AddHeavyClient(*model.HeavyClient)
	AddRefusals(model.Refusals)
}

// Watcher follows the requests of several logs. It is not safe for concurrent use.
type Watcher struct {
	to Sink
	// logs is in order of appearance, which keeps the output stable.
	logs   []*log
	latest *log
}

type log struct {
	server *model.Server
	source model.Source
	// seen is the end of its latest request.
	seen         model.Instant
	pauses       pauseFinder
	heavyClients heavyClientFinder
	refusals     refusals
	refused      refusedClients
}

// NewWatcher returns a Watcher that has seen nothing.
func NewWatcher(to Sink) *Watcher { return &Watcher{to: to} }

// Add takes a request, and reports whether there was room for its log.
func (w *Watcher) Add(served *model.Served) (isWatched bool) {
	l := w.logOf(served)
	if l == nil {
		return false
	}
	l.seen = served.End
	l.pauses.add(served, bitOf(xxhash.Sum64String(cmp.Or(served.User, served.Program))))
	l.heavyClients.add(served)
	l.refusals.add(served)
	l.refused.add(served)
	switch ticks, seconds := l.pauses.ticks, l.heavyClients.seconds; {
	case len(ticks) > maxTicks:
		w.judge(l, ticks[maxTicks/2].at)
	case len(seconds) > maxSeconds:
		w.judge(l, seconds[maxSeconds/2].start)
	}
	return true
}

// bitOf returns a client's bit in the sets of a tick.
func bitOf(hash uint64) uint64 { return 1 << (hash % 64) }

func (w *Watcher) logOf(served *model.Served) *log {
	// Nearly always it is the log of the request before.
	if l := w.latest; l != nil && l.server == served.Server && l.source == served.Source {
		return l
	}
	i := slices.IndexFunc(w.logs, func(l *log) bool {
		return l.source == served.Source && (l.server == served.Server || l.server.Key() == served.Server.Key())
	})
	if i < 0 && len(w.logs) == maxLogs {
		return nil
	}
	if i < 0 {
		i, w.logs = len(w.logs), append(w.logs, &log{source: served.Source})
	}
	w.latest = w.logs[i]
	w.latest.server = served.Server
	return w.latest
}

// Advance takes it that every request which arrived before a time has been added. A request
// is logged when it ends, so that holds model.LongestRequest later. Never says that the logs have ended.
func (w *Watcher) Advance(until model.Instant) {
	w.logs = slices.DeleteFunc(w.logs, func(l *log) bool {
		w.judge(l, until)
		l.refused.advance(until+model.LongestRequest, func(found model.Refusals) {
			found.Server = l.server
			w.to.AddRefusals(found)
		})
		isGone := l.seen < until-forgetAfter && len(l.pauses.ticks) == 0
		if isGone || l.refusals.isEnough(until+model.LongestRequest) {
			if found, areMost := l.refusals.judge(); areMost {
				found.Server = l.server
				w.to.AddRefusals(found)
			}
		}
		if isGone {
			w.latest = nil
		}
		return isGone
	})
}

func (w *Watcher) judge(l *log, until model.Instant) {
	l.pauses.advance(until, func(found pause) {
		w.to.AddPause(model.Pause{Server: l.server, Interval: found.Interval, IsStarved: found.isStarved})
	})
	l.heavyClients.advance(until, func(client *model.HeavyClient) {
		client.Server = l.server
		w.to.AddHeavyClient(client)
	})
}
