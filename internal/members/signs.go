package members

import (
	"cmp"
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

// LoggedTime is a stretch that a server has logged.
type LoggedTime struct {
	model.Interval
	Server *model.Server
}

func (c *Cluster) onClusterClock(t LoggedTime) model.Interval { return t.Moved(-c.Ahead(t.Server)) }

func keepRecent(list []LoggedTime, added LoggedTime) []LoggedTime {
	return append(list[max(0, len(list)+1-maxRecent):], added)
}

func isGone(errorType model.ErrorType) bool {
	return errorType == model.ErrConnectionClosed || errorType == model.ErrConnectionRefused
}

func (c *Cluster) noteBreak(e *model.Event) {
	isBreak := (e.Kind == model.EtcdFailure && isGone(e.ErrorType)) || (e.Problem.Reason == model.ReasonUnreachable && e.Server.Program() == model.Etcd)
	if !isBreak || e.At() == 0 {
		return
	}
	c.broken, c.troubled = addToBurst(c.broken, e, electionTimeout), max(c.troubled, e.At())
}

func (c *Cluster) noteUnready(e *model.Event) {
	// The kubelet asks every second.
	const gap = 2500 * time.Millisecond
	if e.Kind == model.RequestFailure && e.Request != nil && e.Request.IsHealthCheck() && e.At() != 0 {
		c.unready = addToBurst(c.unready, e, gap)
	}
}

func (c *Cluster) noteAPIStart(e *model.Event) {
	if e.Kind == model.ProcessStart && e.Server.Program() == model.APIServer {
		c.apiStarts = keepLatest(c.apiStarts, LoggedTime{model.Interval{Start: e.At(), End: e.At()}, e.Server})
	}
}

// addToBurst prolongs the latest stretch of an event's server, or begins another after a gap.
func addToBurst(bursts []LoggedTime, e *model.Event, gap time.Duration) []LoggedTime {
	now := model.Interval{Start: e.At(), End: e.At()}
	for i := len(bursts) - 1; i >= max(0, len(bursts)-maxMembers); i-- {
		if known := &bursts[i]; known.Overlap(now) >= -gap && (known.Server == e.Server || known.Server.Key() == e.Server.Key()) {
			known.Interval = known.Union(now)
			return bursts
		}
	}
	return keepRecent(bursts, LoggedTime{now, e.Server})
}

// Unready returns the stretches within some time in which an API server failed its health checks, by the cluster's clock.
func (c *Cluster) Unready(during model.Interval) (stretches []LoggedTime) {
	for _, failed := range c.unready {
		if failed.Interval = c.onClusterClock(failed); failed.Overlap(during) >= 0 {
			stretches = append(stretches, failed)
		}
	}
	return stretches
}

// LostConnection reports whether an API server or a peer lost its connection to a member in some time.
func (c *Cluster) LostConnection(during model.Interval) bool {
	return slices.ContainsFunc(c.broken, func(broken LoggedTime) bool { return c.onClusterClock(broken).Overlap(during) >= 0 })
}

// BreaksOfAPIServers returns from when to when each API server lost connections in some time, by the cluster's clock and in order.
func (c *Cluster) BreaksOfAPIServers(during model.Interval) (breaks []LoggedTime) {
	for _, broken := range c.broken {
		if broken.Interval = c.onClusterClock(broken); broken.Server.Program() != model.APIServer || broken.Overlap(during) < 0 {
			continue
		}
		if i := slices.IndexFunc(breaks, func(known LoggedTime) bool { return known.Server.Key() == broken.Server.Key() }); i >= 0 {
			breaks[i].Interval = breaks[i].Union(broken.Interval)
		} else {
			breaks = append(breaks, broken)
		}
	}
	slices.SortStableFunc(breaks, func(a, b LoggedTime) int { return cmp.Compare(a.Start, b.Start) })
	return breaks
}

// HeartbeatDelay returns the longest delay of the heartbeats that were sent in some time, or 0 if it was little.
func (c *Cluster) HeartbeatDelay(during model.Interval) (longest time.Duration) {
	for _, late := range c.late {
		if owed := c.onClusterClock(late); owed.End >= during.Start && owed.End <= during.End {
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
