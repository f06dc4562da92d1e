package incident

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file finds a host that was suspended. A healthy log is nearly silent, so silence
// alone proves nothing. But the API server has etcd compact every five minutes, and a
// cluster that runs writes all the time. Hours between two compactions with no more
// writes than usual are a sleep. With more, they are lines that were left out.

const (
	compactionInterval = 5 * time.Minute
	shortestSleep      = 3 * compactionInterval
	// slowestWrites is how often the quietest cluster writes: its API server and its node renew their leases.
	slowestWrites = 10 * time.Second
)

type sleep struct {
	// heard is the latest time of any log.
	heard model.Instant
	// compacted is the time of the latest compaction, and stoppedCompacting is set if one came shortly before the silence.
	compacted         model.Instant
	stoppedCompacting bool
	// silence is the latest stretch of at least shortestSleep without any, and latest the latest that was a sleep.
	silence, latest model.Interval
}

// compaction is the latest of one member of etcd.
type compaction struct {
	at model.Instant
	// growth is how many revisions it lies after the one before.
	revision, growth int64
}

func (s *sleep) hear(at model.Instant) {
	if s.heard > 0 && at-s.heard >= shortestSleep {
		s.silence = model.Interval{Start: s.heard, End: at}
		s.stoppedCompacting = s.compacted > 0 && s.heard-s.compacted <= 2*compactionInterval
	}
	s.heard = max(s.heard, at)
}

// mayHaveSlept reports whether the compaction that would show a sleep may still come.
func (t *Timeline) mayHaveSlept() bool {
	s := &t.lives.sleep
	return s.silence != s.latest && t.now < s.silence.End+compactionInterval+time.Minute && t.settled < s.silence.End+compactionInterval &&
		slices.ContainsFunc(t.open, func(g *group) bool { return g.End >= s.silence.End })
}

func (t *Timeline) noteCompaction(trace *model.Trace) {
	fields := trace.Root().Fields
	i := slices.IndexFunc(fields, func(f model.Field) bool { return f.Key == "compact-revision" })
	if i < 0 {
		return
	}
	life, s := t.lives.of(trace.Server), &t.lives.sleep
	before, now := life.compaction, compaction{at: trace.Root().End, revision: fields[i].Number}
	if before.at > 0 {
		now.growth = now.revision - before.revision
	}
	life.compaction, s.compacted = now, now.at

	isAround := before.at > 0 && before.at <= s.silence.Start && s.silence.End <= now.at
	hadNoWrites := now.growth > 0 && now.growth <= max(2*before.growth, int64(s.silence.Length()/slowestWrites))
	hasRestarted := slices.ContainsFunc(t.lives.changes, func(c change) bool {
		return c.stage == started && c.at > before.at && problem.ProvidedBy(c.server) != 0
	})
	if isAround && hadNoWrites && !hasRestarted && s.latest != s.silence {
		t.addSleep(trace.Server, s.silence)
	}
}

// noteSuspension takes the line about a request in the middle of which the host slept. Several tell of one sleep.
func (t *Timeline) noteSuspension(e *model.Event) {
	s, slept := &t.lives.sleep, problem.SleepIn(e)
	if slept.Start < s.latest.End {
		return
	}
	if slept.Overlap(s.silence) > 0 {
		s.silence = slept // The next compaction need not tell of it again.
	}
	t.addSleep(e.Server, slept)
}

func (t *Timeline) addSleep(server *model.Server, slept model.Interval) {
	t.lives.sleep.latest = slept
	t.place(newTimedGroup(keyOf(problem.HostSlept, server, ""), server, slept, model.TraceID{}))
}

// wasOff reports whether storage, which logs a compaction every five minutes while it runs, missed several before a start.
func (s *sleep) wasOff(start change) bool {
	return s.stoppedCompacting && (start.at-s.silence.End).Abs() <= waitForBoot
}
