package incident

import (
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file carries the open incidents to the Timeline of another process. What still waits is
// not carried: that Timeline gets it from the last minutes of the input, which it is given again.

// Store returns the open incidents, and the servers that they name.
func (t *Timeline) Store() (stored []Stored, _ []*model.Server) {
	var servers serverList
	all := slices.Clone(t.open)
	for i := 0; i < len(all); i++ {
		s := servers.store(all[i])
		if cause := all[i].Cause(); cause != nil {
			place := slices.IndexFunc(all, func(g *group) bool { return g.Incident == cause })
			if place < 0 {
				place, all = len(all), append(all, &group{Incident: cause})
			}
			s.CausedBy = &place
		}
		s.IsClosed = i >= len(t.open)
		stored = append(stored, s)
	}
	return stored, servers
}

// Resume makes the stored incidents the open ones, once the input up to their time has been given again.
// That alone gives an incident that is older than the input another ID and start, or misses it.
func (t *Timeline) Resume(stored []Stored, servers []*model.Server) {
	all := make([]*group, len(stored))
	for i := range stored {
		all[i] = (*serverList)(&servers).load(&stored[i])
	}
	rest := t.takeOver(all)

	t.open, t.groups = nil, map[*model.Incident]*group{}
	for i, g := range all {
		if g == nil {
			continue
		}
		if cause := stored[i].CausedBy; cause != nil && *cause >= 0 && *cause < len(all) && all[*cause] != nil && all[*cause].Root() != g.Incident {
			g.CausedBy = all[*cause].Incident
		}
		if !stored[i].IsClosed {
			t.open, t.groups[g.Incident] = append(t.open, g), g
		}
	}
	for _, g := range rest {
		whole := t.findOpen(func(whole *group) bool { return whole.key == g.key && whole.Start <= g.Start && g.End <= whole.End })
		switch {
		case whole != nil:
			*g.Incident = model.Incident{MergedInto: whole.Incident}
		case !g.isAnnounced:
			// The other process would have found it at its next step. All that are older, it had closed or never had.
			if t.groups[g.Cause()] == nil {
				g.CausedBy = nil
			}
			t.open, t.groups[g.Incident] = append(t.open, g), g
		}
	}
}

// AssumeBack is for input that was lost up to some time. It may have held the start
// of a program that had ended before, so that is not said to be down.
func (t *Timeline) AssumeBack(server *model.Server, lostUntil model.Instant) {
	t.lives.of(server).see(lostUntil)
}

// takeOver moves each wanted group into the open one that stands for it, since what waits
// points to that. It returns the open ones that are left.
func (t *Timeline) takeOver(wanted []*group) (rest []*group) {
	rest, isMoved := slices.Clone(t.open), make([]bool, len(wanted))
	for _, standsFor := range []func(found, g *group) bool{
		func(found, g *group) bool { return found.ID == g.ID && found.key == g.key },
		func(found, g *group) bool { return found.key == g.key && found.Overlap(g.Interval) >= 0 },
		// The reason of a stall may have been logged before the input begins.
		func(found, g *group) bool {
			return found.Problem.Kind == g.Problem.Kind && found.Overlap(g.Interval) >= 0
		},
	} {
		for i, g := range wanted {
			for at := len(rest) - 1; at >= 0 && g != nil && !isMoved[i]; at-- {
				if found := rest[at]; standsFor(found, g) {
					// The figures of a heavy client grow in place.
					if found.Client != nil && g.Client != nil && found.Client.Start == g.Client.Start {
						g.Client = found.Client
					}
					*found.Incident = *g.Incident
					g.Incident = found.Incident
					*found = *g
					wanted[i], isMoved[i], rest = found, true, slices.Delete(rest, at, at+1)
				}
			}
		}
	}
	return rest
}
