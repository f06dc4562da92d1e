package members

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file turns the differences between clocks into one clock for the cluster.

// Offsets says by how much the clock of each log is ahead of the cluster's. Nil knows of no difference.
type Offsets struct {
	members map[string]time.Duration
	callers []model.Clock
	// byServer saves working out the host of a server for each line.
	byServer map[*model.Server]time.Duration
}

func newOffsets() *Offsets {
	return &Offsets{members: map[string]time.Duration{}, byServer: map[*model.Server]time.Duration{}}
}

// Ahead returns by how much the clock of a server's host is ahead of the cluster's.
func (o *Offsets) Ahead(server *model.Server) time.Duration {
	if o == nil {
		return 0
	}
	ahead, isKnown := o.byServer[server]
	if !isKnown {
		if len(o.byServer) >= 8*maxMembers {
			clear(o.byServer)
		}
		ahead = o.find(server)
		o.byServer[server] = ahead
	}
	return ahead
}

// find goes by the API server on the same host, and else by the member there.
func (o *Offsets) find(server *model.Server) time.Duration {
	var beside []model.Clock
	for _, c := range o.callers {
		if !server.IsStorage() && mayShareClock(c.Server, server) {
			beside = append(beside, c)
		}
	}
	if len(beside) == 0 {
		return o.members[hostOf(server)]
	}
	own := slices.IndexFunc(beside, func(c model.Clock) bool { return c.Server.Key() == server.Key() })
	agrees := func(c model.Clock) bool { return (c.Ahead - beside[max(0, own)].Ahead).Abs() <= sameSkew }
	if own < 0 && slices.ContainsFunc(beside, func(c model.Clock) bool { return !agrees(c) }) {
		return o.members[hostOf(server)]
	}
	// The logs of one process must move by just as much, or their requests would no longer be the same.
	return beside[slices.IndexFunc(beside, agrees)].Ahead
}

// mayShareClock takes the files of a control plane in one folder for those of one host, if nothing shows theirs.
func mayShareClock(apiServer, other *model.Server) bool {
	if hostOf(apiServer) == hostOf(other) {
		return true
	}
	return apiServer.Node()+other.Node()+apiServer.Pod+other.Pod == "" && other.Role() == model.RoleControlPlane &&
		filepath.Dir(apiServer.Instance) == filepath.Dir(other.Instance)
}

// hostOf takes a log whose host is not known for a host of its own.
func hostOf(server *model.Server) string { return cmp.Or(server.Node(), server.Pod, server.Instance) }

// Ahead is that of the cluster's Offsets.
func (c *Cluster) Ahead(server *model.Server) time.Duration { return c.offsets.Ahead(server) }

// ClockChange says that other Offsets came into force at some time.
type ClockChange struct {
	At            model.Instant
	Before, After *Offsets
}

// Moves returns by how much the change moves a server's times on the cluster's clock.
func (c ClockChange) Moves(server *model.Server) time.Duration {
	return c.Before.Ahead(server) - c.After.Ahead(server)
}

// ClockChanges returns the latest changes, in order.
func (c *Cluster) ClockChanges() []ClockChange { return c.changes }

// SetClocks puts in force what the logs have shown of the clocks since the last call.
func (c *Cluster) SetClocks(now model.Instant) (_ ClockChange, hasChanged bool) {
	k, change := &c.clocks, ClockChange{At: now, Before: c.offsets}
	if c.areClocksFixed {
		return change, false
	}
	if k.hasChanged {
		k.amongMembers = k.settle()
	}
	for _, asker := range k.callers {
		if (asker.marks.hasNew || k.answers.hasNew) && k.compareWith(asker) {
			k.hasChanged = true
		}
		asker.marks.hasNew = false
	}
	if k.hasChanged {
		c.offsets = k.offsets()
	}
	k.hasChanged, k.answers.hasNew = false, false
	if change.After = c.offsets; change.After == change.Before {
		return change, false
	}
	c.changes = keepLatest(c.changes, change)
	return change, true
}

// offsets puts the API servers on the members' clock.
func (c *clocks) offsets() *Offsets {
	o := newOffsets()
	maps.Copy(o.members, c.amongMembers)
	isAnyOff := len(o.members) > 0
	for _, asker := range c.callers {
		if !asker.isBelieved {
			continue
		}
		ahead, ofHost := asker.ahead+o.members[asker.of], o.members[hostOf(asker.server)]
		if (ahead - ofHost).Abs() < leastSkew {
			ahead = ofHost
		} else if ahead.Abs() < leastSkew {
			ahead = 0
		}
		o.callers, isAnyOff = append(o.callers, model.Clock{Server: asker.server, Ahead: ahead}), isAnyOff || ahead != 0
	}
	if !isAnyOff {
		return nil
	}
	return o
}

// SteadyClocks returns the clocks of all logs that were compared. It returns none if they
// agree, or if one was set meanwhile, since what holds at the end then does not at the start.
func (c *Cluster) SteadyClocks() []model.Clock {
	if c.offsets == nil || c.clocks.wasSet {
		return nil
	}
	steady := slices.Clone(c.offsets.callers)
	for _, log := range c.logs {
		steady = append(steady, model.Clock{Server: log.server, Ahead: c.Ahead(log.server)})
	}
	// A lone member is no majority. As with two members, the later clock counts.
	if len(c.logs) == 1 && c.NameOf(c.logs[0].server) == "" && len(c.offsets.callers) > 0 {
		later := max(0, slices.MinFunc(c.offsets.callers, func(a, b model.Clock) int { return cmp.Compare(a.Ahead, b.Ahead) }).Ahead)
		for i := range steady {
			if steady[i].Ahead -= later; steady[i].Ahead.Abs() < leastSkew {
				steady[i].Ahead = 0
			}
		}
	}
	return steady
}

// FixClock takes one of the SteadyClocks of an earlier reading, before any input. No clocks are compared then.
func (c *Cluster) FixClock(clock model.Clock) {
	if !c.areClocksFixed {
		c.offsets, c.areClocksFixed = newOffsets(), true
	}
	if clock.Server.IsStorage() {
		c.offsets.members[hostOf(clock.Server)] = clock.Ahead
	} else {
		c.offsets.callers = append(c.offsets.callers, clock)
	}
}

// Skews returns the hosts whose clocks are off.
func (c *Cluster) Skews() (skews []model.Skew) {
	if c.offsets == nil {
		return nil
	}
	for _, log := range c.logs {
		if ahead := c.Ahead(log.server); ahead != 0 {
			skews = append(skews, model.Skew{Name: log.label(), Ahead: ahead})
		}
	}
	for i, asker := range c.offsets.callers {
		ahead := c.Ahead(asker.Server)
		isTold := ahead == c.offsets.members[hostOf(asker.Server)] || slices.ContainsFunc(c.offsets.callers[:i], func(other model.Clock) bool {
			return c.Ahead(other.Server) == ahead && mayShareClock(other.Server, asker.Server)
		})
		if ahead != 0 && !isTold {
			skews = append(skews, model.Skew{Name: asker.Server.NameAmongHosts(), Ahead: ahead})
		}
	}
	return skews
}
