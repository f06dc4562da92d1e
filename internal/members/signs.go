package members

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file has what the logs show of the members short of a fault.

const (
	// maxRecent is how many broken connections and late heartbeats are remembered. They are asked about two minutes later.
	maxRecent = 256
	// briefElection is how long a vote takes at most, if nobody has to wait for a timeout.
	briefElection = electionTimeout / 2
)

func keepRecent(list []model.Interval, added model.Interval) []model.Interval {
	return append(list[max(0, len(list)+1-maxRecent):], added)
}

func (c *Cluster) noteBreak(e *model.Event) {
	isGone := e.ErrorType == model.ErrConnectionClosed || e.ErrorType == model.ErrConnectionRefused
	isBreak := (e.Kind == model.EtcdFailure && isGone) || (e.Problem.Reason == model.ReasonUnreachable && e.Server.Program() == model.Etcd)
	if !isBreak || e.At() == 0 {
		return
	}
	now := model.Interval{Start: e.At(), End: e.At()}.Moved(-c.Ahead(e.Server))
	if last := len(c.broken) - 1; last >= 0 && c.broken[last].Overlap(now) >= -electionTimeout {
		c.broken[last] = c.broken[last].Union(now)
	} else {
		c.broken = keepRecent(c.broken, now)
	}
}

// LostConnection reports whether an API server or a peer lost its connection to a member in some time.
func (c *Cluster) LostConnection(during model.Interval) bool {
	return slices.ContainsFunc(c.broken, func(broken model.Interval) bool { return broken.Overlap(during) >= 0 })
}

// HeartbeatDelay returns the longest delay of the heartbeats that were sent in some time, or 0 if it was little.
func (c *Cluster) HeartbeatDelay(during model.Interval) (longest time.Duration) {
	for _, owed := range c.late {
		if owed.End >= during.Start && owed.End <= during.End {
			longest = max(longest, owed.Length())
		}
	}
	return longest
}

// LeaderlessSince returns since when a member has campaigned, if it still does as the logs end. Else it returns Never.
func (c *Cluster) LeaderlessSince(logsEnd model.Instant) model.Instant {
	since := model.Never
	for _, log := range c.logs {
		if without := openAt(log.leaderless, "", log.heard); without != nil {
			if during := without.Moved(-c.Ahead(log.server)); logsEnd-during.End <= Slack {
				since = min(since, during.Start)
			}
		}
	}
	return since
}

// noteHandOver takes the time at which a peer closed its connection. A leader that is killed does
// that before the election. One that is told to stop has its successor elected at once, and ends then.
func (l *memberLog) noteHandOver(peer string, closed model.Instant) {
	if len(l.leaderless) == 0 {
		return
	}
	vote := &l.leaderless[len(l.leaderless)-1]
	if vote.leader == peer && vote.isEnded && vote.campaigns == 0 && vote.Length() <= briefElection && closed-vote.End <= electionTimeout {
		extend(&l.handOvers, peer, vote.Start).isEnded = true
	}
}
