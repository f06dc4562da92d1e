package members

import (
	"cmp"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file says when too few members ran.

// lostQuorums looks, at the start of each absence, at who else was gone.
func (c *Cluster) lostQuorums(absences []absence) (faults []Fault) {
	for i := range absences {
		last := &absences[i]
		if !last.isDown && !last.isClosed {
			continue
		}
		var gone, down []*absence
		during := last.Interval
		for j := range absences[:i+1] {
			a := &absences[j]
			isPeer := a.witness == last.witness || slices.Contains(last.witness.peers, a.peer) || slices.Contains(last.witness.voters, a.peer)
			if isPeer && (a.isDown || a.isClosed) && a.Overlap(during) >= electionTimeout {
				gone, during = append(gone, a), model.Interval{Start: max(during.Start, a.Start), End: min(during.End, a.End)}
				if a.isDown {
					down = append(down, a)
				}
			}
		}
		// Of two members, one is too many to lose.
		size := len(last.witness.voters)
		if tooMany := size - size/2; size > 1 && len(down) >= tooMany {
			// The first to come back may still be too few.
			slices.SortStableFunc(down, func(a, b *absence) int { return cmp.Compare(b.End, a.End) })
			f := c.faultOf(model.ReasonQuorumLost, during, gone...)
			f.End, f.IsOpen = down[tooMany-1].End, !slices.ContainsFunc(down[:tooMany], func(a *absence) bool { return a.isEnded })
			faults = addLostQuorum(faults, &f)
		} else if len(gone) >= 2 && len(down) > 0 && c.campaignsInVain(last.witness, during) {
			faults = append(faults, c.faultOf(model.ReasonQuorumLost, during, gone...))
		}
	}
	return faults
}

// addLostQuorum keeps it one fault if a further member goes while the quorum is lost.
func addLostQuorum(faults []Fault, added *Fault) []Fault {
	last := len(faults) - 1
	if last < 0 || faults[last].Overlap(added.Interval) <= 0 || added.Start-faults[last].Start > longestStopping ||
		slices.ContainsFunc(faults[last].Names, func(name string) bool { return !slices.Contains(added.Names, name) }) {
		return append(faults, *added)
	}
	added.Interval = added.Union(faults[last].Interval)
	return append(faults[:last], *added)
}

func (c *Cluster) campaignsInVain(log *memberLog, during model.Interval) bool {
	return slices.ContainsFunc(log.leaderless, func(without episode) bool {
		return without.campaigns >= vainCampaigns && c.onOneClock(log, without).Overlap(during) >= electionTimeout
	})
}

// unwitnessedDeaths stands in for the members whose logs are missing, or that died too. A member
// that restarts was down from when, after its last line, a connection to it broke.
func (c *Cluster) unwitnessedDeaths() (deaths []absence) {
	if len(c.broken) == 0 {
		return nil
	}
	lacksLogs := len(c.Missing()) > 0
	for _, log := range c.logs {
		for _, silence := range log.beforeStarts {
			silence = silence.Moved(-c.Ahead(log.server))
			ofAll := c.sharedByAll(log, silence)
			if !lacksLogs && ofAll.Length() < electionTimeout {
				continue
			}
			for _, broken := range c.broken {
				at := c.onClusterClock(broken)
				isOwn := lacksLogs && at.End >= silence.Start && at.Start < silence.End && broken.Server.Program() == model.APIServer && model.AreTogether(broken.Server, log.server)
				if isOwn || (!lacksLogs && c.showsEndOfAll(broken, ofAll)) {
					down := model.Interval{Start: max(at.Start, silence.Start), End: silence.End}
					deaths = append(deaths, absence{episode: episode{Interval: down, peer: log.id, isEnded: true, isClosed: true}, witness: log})
					break
				}
			}
		}
	}
	return deaths
}

// sharedByAll returns the part of a member's silence before a start in which each other member was in such a silence too.
func (c *Cluster) sharedByAll(log *memberLog, silence model.Interval) model.Interval {
	if len(log.voters) < 2 {
		return model.Interval{}
	}
	for _, id := range log.voters {
		other := c.logWithID(id)
		if other == nil {
			return model.Interval{}
		}
		ahead := c.Ahead(other.server)
		i := slices.IndexFunc(other.beforeStarts, func(own model.Interval) bool { return own.Moved(-ahead).Overlap(silence) >= electionTimeout })
		if i < 0 {
			return model.Interval{}
		}
		own := other.beforeStarts[i].Moved(-ahead)
		silence = model.Interval{Start: max(silence.Start, own.Start), End: min(silence.End, own.End)}
	}
	return silence
}

// showsEndOfAll reports whether a broken connection shows since when all members were down: one that ran
// would have logged the loss of its peer. An API server that has just started itself shows only the end of that.
func (c *Cluster) showsEndOfAll(broken LoggedTime, silence model.Interval) bool {
	at := c.onClusterClock(broken)
	return at.End >= silence.Start-shortestDown && at.Start < silence.End && !slices.ContainsFunc(c.apiStarts, func(start LoggedTime) bool {
		started := c.onClusterClock(start).Start
		return started >= silence.Start && started <= at.Start && !model.AreApart(start.Server, broken.Server)
	})
}
