package members

import (
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file finds members that were frozen. Their connections stand, so their peers may log nothing of them.
// A member that has a leader is silent too. But one that runs campaigns within two election timeouts
// once it has none, and a leader that runs steps down as soon once it hears no majority.
// Only a silence that a line has ended counts, because a log may just have been cut short.

// hear takes the time of any line.
func (l *memberLog) hear(at model.Instant) {
	if l.heard > 0 && at-l.heard >= shortestDown {
		l.silence = model.Interval{Start: l.heard, End: at}
		if l.silence.Length() >= shortestCutOff {
			l.silences = keepLatest(l.silences, l.silence)
		}
	}
	l.heard = max(l.heard, at)
}

// addSilentMajorities adds the lost quorums that no death shows.
func (c *Cluster) addSilentMajorities(lost []Fault) []Fault {
	for _, log := range c.logs {
		for _, without := range log.leaderless {
			without = c.onOneClock(log, without)
			silent := c.silentMajority(log, &without)
			if len(silent) == 0 || slices.ContainsFunc(lost, func(f Fault) bool { return f.Overlap(without.Interval) > 0 }) {
				continue
			}
			f := Fault{Reason: model.ReasonQuorumLost, Interval: without.Interval, Witness: log.server, IsOpen: !without.isEnded}
			for _, other := range silent {
				f.Names, f.Logs = append(f.Names, other.label()), append(f.Logs, other.server)
			}
			slices.Sort(f.Names)
			lost = append(lost, f)
		}
	}
	return lost
}

// silentMajority returns the members that did nothing while one campaigned in vain, if nobody led and the rest were too few.
func (c *Cluster) silentMajority(log *memberLog, without *episode) (silent []*memberLog) {
	if without.campaigns < vainCampaigns || without.Length() < 2*shortestCutOff {
		return nil
	}
	// Members that wake need a moment for their election.
	core := model.Interval{Start: without.Start, End: without.End - shortestCutOff}
	covers := func(other model.Interval) bool { return other.Overlap(core) >= core.Length()-electionTimeout }
	isMuchOf := func(other model.Interval) bool { return other.Overlap(core) >= core.Length()/3 }
	hadNoLeader := false
	for _, other := range c.logs {
		if other == log || (len(log.voters) > 0 && !slices.Contains(log.voters, other.id)) {
			continue
		}
		if _, hasElected := c.firstIn(other, other.led, core.Start-Slack, core.End); hasElected || c.hasStretch(other, other.slow, isMuchOf) {
			return nil
		}
		if !c.hasStretch(other, other.silences, covers) {
			continue
		}
		silent = append(silent, other)
		if without.wasLeader {
			// By a clock that is off, an election at the start of a partition looks like one at its end.
			_, hasVoted := c.firstIn(other, other.led, core.End, without.End+Slack)
			hadNoLeader = hadNoLeader || (hasVoted && c.clocks.areCompared(log, other))
		} else if other.id == without.leader {
			// A leader that wakes says how late its heartbeat is.
			hadNoLeader = c.hasStretch(other, other.owed, covers)
		}
	}
	if size := max(len(log.voters), len(log.peers)+1, len(silent)+1); !hadNoLeader || len(silent) < max(2, size-size/2) {
		return nil
	}
	return silent
}

// HungLeader returns the leader that an election in some time replaced, if it did nothing until well after that. Else it returns "".
func (c *Cluster) HungLeader(during model.Interval) string {
	for _, voter := range c.logs {
		for _, vote := range voter.leaderless {
			vote = c.onOneClock(voter, vote)
			if vote.leader == "" || !vote.isEnded || vote.Overlap(during) < 0 {
				continue
			}
			old := c.logWithID(vote.leader)
			if old != nil && old != voter && c.clocks.areCompared(voter, old) && c.sleptThrough(old, vote.Interval) {
				return old.label()
			}
		}
	}
	return ""
}

// sleptThrough reports whether a member was silent through an election, and learned its result as soon as it went on.
func (c *Cluster) sleptThrough(log *memberLog, vote model.Interval) bool {
	return c.hasStretch(log, log.silences, func(silence model.Interval) bool {
		_, hasLearned := c.firstIn(log, log.led, silence.End-electionTimeout, silence.End+electionTimeout)
		_, hasRestarted := c.firstIn(log, log.starts, silence.Start, silence.End+Slack)
		return silence.Start <= vote.Start && silence.End >= vote.End+shortestCutOff && hasLearned && !hasRestarted
	})
}
