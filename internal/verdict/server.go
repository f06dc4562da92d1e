package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// maxRuns has room for all the rotated parts that the kubelet keeps of a log.
const maxRuns = 8

// server is what is remembered of one server.
type server struct {
	// latest is how its latest trace described it.
	latest *model.Server
	plane  *controlPlane
	// sameAs is set once this server's log is seen to be a second log of another
	// server, as an audit log is. All that follows is then kept there.
	sameAs      *server
	isForgotten bool
	// hasBlocks is set once its log has shown a request's block.
	hasBlocks bool
	moments   slowMoments
	// pauses holds the latest stretches in which it did not run. Only a Timeline is told of them.
	pauses []model.Interval

	// runs is in the order of the log's time.
	runs   []*run
	closed []*model.Stall
	// seen is when, by the wall clock, the latest trace came.
	seen time.Time
}

// process returns the server that keeps the state for all logs of this one's process.
func (s *server) process() *server {
	for s.sameAs != nil && !s.sameAs.isForgotten {
		s = s.sameAs
	}
	return s
}

// joinServers takes it that two logs which tell of one request are of one
// process. The log with the blocks keeps the state, since it has the calls.
// One audit log may hold several servers' events, so a log is joined only once.
func joinServers(first, second *server) {
	if second.hasBlocks {
		first, second = second, first
	}
	if second.process() != second || second.hasBlocks || first.process() == second {
		return
	}
	second.sameAs = first
	first.process().moments.takeOver(&second.moments)
	first.process().pauses = append(first.process().pauses, second.pauses...)
}

// addPause may be given one pause several times, as it grows.
func (s *server) addPause(pause model.Interval) {
	s.pauses = slices.DeleteFunc(s.pauses, func(known model.Interval) bool { return known.Start == pause.Start })
	s.pauses = append(s.pauses[max(0, len(s.pauses)+1-maxPauses):], pause)
}

// pausedTime returns for how much of an interval the server did not run.
func (s *server) pausedTime(during model.Interval) (paused time.Duration) {
	for _, pause := range s.pauses {
		paused = max(paused, pause.Overlap(during))
	}
	return paused
}

// run is a sequence of traces that come in order. A server has several while
// rotated parts of its log are read side by side, or the older after the newer.
type run struct {
	calls  recentCalls
	waits  recentWaits
	stalls stallFinder
}

// runOf returns the latest run that a trace with that end is not too late for.
func (s *server) runOf(end model.Instant) *run {
	ahead, _ := slices.BinarySearchFunc(s.runs, end+MaxLateness+1, func(r *run, limit model.Instant) int {
		return cmp.Compare(r.stalls.latest, limit)
	})
	if ahead > 0 {
		return s.runs[ahead-1]
	}
	if len(s.runs) == maxRuns {
		s.closed = s.runs[0].stalls.flush(s.closed)
		s.runs = s.runs[1:]
	}
	s.runs = slices.Insert(s.runs, 0, &run{})
	return s.runs[0]
}

// pass lets the log's time run on for that long after each run's latest trace.
func (s *server) pass(silence time.Duration) {
	for _, r := range s.runs {
		s.closed = r.stalls.advance(r.stalls.latest+silence-MaxLateness, s.closed)
	}
}

func (s *server) flush() {
	for _, r := range s.runs {
		s.closed = r.stalls.flush(s.closed)
	}
}
