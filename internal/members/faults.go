package members

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file says what became of the members. A frozen member, a host without power
// and a cut cable all look alike from outside, so each answer asks for its own proof.

const (
	// electionTimeout is how long a member waits for its leader, at least and by default.
	electionTimeout = time.Second
	// shortestDown leaves out a connection that flaps.
	shortestDown = 500 * time.Millisecond
	// Slack is how far apart two logs may put one thing, if their clocks could not be compared.
	Slack = 6 * time.Second
	// A member that reaches a majority has a leader after one campaign, or after two if the vote is split.
	vainCampaigns   = 2
	shortestCutOff  = 2500 * time.Millisecond
	longestStopping = 15 * time.Second
)

// Fault is a stretch in which some members were down or cut off. Its times are by the cluster's clock.
type Fault struct {
	// Reason is ReasonMemberDown, ReasonQuorumLost or ReasonPartition.
	Reason model.Reason
	model.Interval
	// Names holds the members at fault, and Logs their logs, as far as those were given.
	Names []string
	Logs  []*model.Server
	// Witness is a log that shows it.
	Witness *model.Server
	// IsPlanned is set if all those members were told to stop. IsOpen is set if no line has ended it.
	IsPlanned, IsOpen bool
}

// absence is a stretch in which other members could not reach one.
type absence struct {
	episode
	witness *memberLog
	// isDown is set if its process is known not to have run.
	isDown, isPlanned bool
}

// Faults returns those that lie at least partly within some time. One that goes on is returned again as it grows.
func (c *Cluster) Faults(within model.Interval) []Fault {
	if c.troubled+longestSilence+MaxSkew < within.Start || c.troubled == 0 {
		return nil
	}
	absences := c.absences()
	lost := c.lostQuorums(absences)
	lost = c.addSilentMajorities(lost)
	faults := slices.Clone(lost)
	for i := range absences {
		a := &absences[i]
		isPartOfLoss := slices.ContainsFunc(lost, func(f Fault) bool { return f.Overlap(a.Interval) > max(0, a.Length()-Slack) })
		if a.isDown && !isPartOfLoss {
			faults = append(faults, c.faultOf(model.ReasonMemberDown, a.Interval, a))
		}
	}
	for _, log := range c.logs {
		for _, without := range log.leaderless {
			without = c.onOneClock(log, without)
			if c.wasCutOff(log, &without, absences) && len(c.silentMajority(log, &without)) == 0 {
				faults = append(faults, Fault{
					Reason: model.ReasonPartition, Interval: without.Interval, Names: []string{log.label()},
					Logs: []*model.Server{log.server}, Witness: log.server, IsOpen: !without.isEnded,
				})
			}
		}
	}
	faults = slices.DeleteFunc(faults, func(f Fault) bool { return f.Overlap(within) < 0 })
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Start, b.Start) })
	return faults
}

// onOneClock moves an episode to the cluster's clock. One that is open lasts until the log's latest line.
func (c *Cluster) onOneClock(log *memberLog, e episode) episode {
	if e.isOpenAt(log.heard) {
		e.End = log.heard
	} else {
		e.isEnded = true
	}
	e.Interval = e.Moved(-c.Ahead(log.server))
	return e
}

// firstIn returns the first of some times of a log that lies within a stretch, both by the cluster's clock.
func (c *Cluster) firstIn(log *memberLog, times []model.Instant, start, end model.Instant) (_ model.Instant, found bool) {
	for _, at := range times {
		if at -= c.Ahead(log.server); at >= start && at <= end {
			return at, true
		}
	}
	return 0, false
}

// hasStretch reports whether one of some stretches of a log fits, by the cluster's clock.
func (c *Cluster) hasStretch(log *memberLog, stretches []model.Interval, fits func(model.Interval) bool) bool {
	ahead := c.Ahead(log.server)
	return slices.ContainsFunc(stretches, func(during model.Interval) bool { return fits(during.Moved(-ahead)) })
}

// absences joins what all logs say of each peer, in order of time.
func (c *Cluster) absences() (joined []absence) {
	var all []absence
	for _, log := range c.logs {
		for _, away := range log.away {
			all = append(all, absence{episode: c.onOneClock(log, away), witness: log})
		}
	}
	all = append(all, c.unwitnessedDeaths()...)
	slices.SortStableFunc(all, func(a, b absence) int { return cmp.Compare(a.Start, b.Start) })
	for _, a := range all {
		i := slices.IndexFunc(joined, func(b absence) bool { return b.peer == a.peer && b.Overlap(a.Interval) >= -electionTimeout })
		if i < 0 {
			joined = append(joined, a)
			continue
		}
		b := &joined[i]
		if a.End > b.End {
			b.End, b.isEnded, b.witness = a.End, a.isEnded, a.witness
		}
		b.isRefused, b.isClosed = b.isRefused || a.isRefused, b.isClosed || a.isClosed
	}
	joined = slices.DeleteFunc(joined, func(a absence) bool { return a.Length() < shortestDown })
	for i := range joined {
		c.judge(&joined[i])
	}
	return joined
}

// judge looks in a member's own log for whether it ran.
func (c *Cluster) judge(a *absence) {
	a.isDown = a.isRefused
	a.isPlanned = c.hasHandedOver(a.peer, a.Start-longestStopping, a.Start+Slack)
	own := c.logWithID(a.peer)
	if own == nil {
		return
	}
	_, wasStopped := c.firstIn(own, own.stops, a.Start-longestStopping, a.Start+Slack)
	restart, hasRestarted := c.firstIn(own, own.starts, a.Start, a.End+Slack)
	a.isDown, a.isPlanned = a.isDown || wasStopped || hasRestarted, wasStopped
	for _, without := range own.leaderless {
		// A member that campaigns runs. A firewall can refuse connections too.
		if without = c.onOneClock(own, without); without.campaigns >= vainCampaigns && without.Overlap(a.Interval) > 0 && (!hasRestarted || without.Start < restart) {
			a.Start = without.End
			a.isClosed, a.isDown = false, (wasStopped || hasRestarted) && a.Length() >= shortestDown
		}
	}
}

// hasHandedOver reports whether a leader asked another member to take over in some time. Any leader will do for "".
func (c *Cluster) hasHandedOver(id string, start, end model.Instant) bool {
	for _, log := range c.logs {
		for _, asked := range log.handOvers {
			if at := asked.Start - c.Ahead(log.server); (id == "" || asked.peer == id) && at >= start && at <= end {
				return true
			}
		}
	}
	return false
}

// WasHandedOver reports whether an election at some time was one that the leader asked for.
func (c *Cluster) WasHandedOver(election model.Interval) bool {
	return c.hasHandedOver("", election.Start-Slack, election.End+Slack)
}

func (c *Cluster) faultOf(reason model.Reason, during model.Interval, absences ...*absence) Fault {
	f := Fault{Reason: reason, Interval: during, Witness: absences[0].witness.server, IsPlanned: true, IsOpen: true}
	for _, a := range absences {
		f.Names, f.IsPlanned, f.IsOpen = append(f.Names, c.NameOfID(a.peer)), f.IsPlanned && a.isPlanned, f.IsOpen && !a.isEnded
		if own := c.logWithID(a.peer); own != nil {
			f.Logs = append(f.Logs, own.server)
		}
	}
	slices.Sort(f.Names)
	return f
}

// wasCutOff reports whether a member that had no leader was alone in that.
func (c *Cluster) wasCutOff(log *memberLog, without *episode, absences []absence) bool {
	if without.campaigns < vainCampaigns || without.Length() < shortestCutOff {
		return false
	}
	isMuchOf := func(other model.Interval) bool { return other.Overlap(without.Interval) >= without.Length()/3 }
	// A member that starts waits for the others.
	if _, isStarting := c.firstIn(log, log.starts, without.Start-Slack, without.Start); isStarting {
		return false
	}
	if slices.ContainsFunc(absences, func(a absence) bool { return a.peer != log.id && a.isDown && isMuchOf(a.Interval) }) {
		return false
	}
	hasLeaderElsewhere := false
	for _, other := range c.logs {
		if c.hasStretch(other, other.slow, isMuchOf) || c.hasStretch(other, other.owed, isMuchOf) {
			return false
		}
		if other == log {
			continue
		}
		_, hasRestarted := c.firstIn(other, other.starts, without.Start, without.End+Slack)
		if hasRestarted || slices.ContainsFunc(other.leaderless, func(e episode) bool { return isMuchOf(c.onOneClock(other, e).Interval) }) {
			return false
		}
		// A member that has a leader says nothing, unless it has just got one or misses a peer.
		_, hasElected := c.firstIn(other, other.led, without.Start-Slack, without.End-electionTimeout)
		hasLeaderElsewhere = hasLeaderElsewhere || hasElected || slices.ContainsFunc(other.away, func(e episode) bool {
			// One that was frozen misses its peers as it wakes, just before the election.
			e = c.onOneClock(other, e)
			return e.peer == log.id && e.End >= without.Start && e.Start <= without.End-shortestCutOff
		})
	}
	// A leader that lacks a majority steps down. So it had one all the time if its term is the same, or if its log says nothing.
	return hasLeaderElsewhere || without.hasSameTerm || (without.isEnded && !without.wasLeader && c.HasAllLogs())
}

// WasDown reports whether a start ends a time in which the others found a member down.
func (c *Cluster) WasDown(server *model.Server, start model.Instant) bool {
	log := c.find(server)
	return log != nil && slices.ContainsFunc(c.absences(), func(a absence) bool {
		return a.peer == log.id && a.isDown && start >= a.Start && start <= a.End+Slack
	})
}
