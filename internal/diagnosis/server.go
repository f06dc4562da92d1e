package diagnosis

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
	// runs is in the order of the log's time.
	runs   []*run
	closed []*model.Stall
	// printsLists is set once the server is seen to read its lists from etcd.
	printsLists bool
	// seen is when, by the wall clock, the latest trace came.
	seen time.Time
	// holds counts its batches that are on their way to a backend.
	holds int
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
