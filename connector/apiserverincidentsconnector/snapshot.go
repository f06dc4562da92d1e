package apiserverincidentsconnector

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

// snapshot returns what the latest input cannot tell of a cluster.
func (c *cluster) snapshot() *snapshot {
	s := &snapshot{Clock: c.clock, Created: model.InstantOf(c.created), Heard: model.InstantOf(c.created), Ticked: model.InstantOf(c.ticked)}
	if !c.heard.IsZero() {
		s.Heard = model.InstantOf(c.heard)
	}
	// This fixes the subjects of the alerts, also where no metrics have been sent yet.
	for _, i := range c.timeline.Open() {
		c.series.signOf(i)
	}
	var servers []*model.Server
	s.Incidents, servers = c.timeline.Store()
	records := make([]*model.Event, len(servers))
	for i, server := range servers {
		records[i] = &model.Event{Server: server}
	}
	s.Servers, s.Series = marshalEvents(records), c.series.store()
	return s
}

// resume takes a snapshot, once the input up to its time has been given again.
func (c *cluster) resume(s *snapshot, now time.Time) error {
	// The process before may have had to hurry.
	if c.clock < s.Clock && c.waiting.Earliest() <= s.Clock {
		for it := range c.waiting.Beyond(0) {
			if c.giveInOrder(slices.Values([]waiting.Item{it}), now); c.waiting.Earliest() > s.Clock {
				break
			}
		}
	}
	c.moveClock(s.Clock, now)
	c.created, c.heard, c.series = model.TimeOf(s.Created), model.TimeOf(s.Heard), newSeries()

	records, err := unmarshalEvents(s.Servers)
	servers := make([]*model.Server, len(records))
	for i, record := range records {
		servers[i] = record.Server
	}
	c.timeline.Resume(s.Incidents, servers)
	c.series.load(s.Series, c.timeline.Open())
	return err
}

func (s *series) store() (stored []storedSeries) {
	add := func(l labels, one storedSeries) {
		one.Kind, one.Reason, one.Severity, one.Subject = l.problem.Kind, l.problem.Reason, l.harm.String(), l.subject
		stored = append(stored, one)
	}
	for i, latest := range s.open {
		add(latest.labels, storedSeries{ID: i.ID.String(), At: latest.at})
	}
	for _, old := range s.closed {
		add(old.labels, storedSeries{At: old.at, Closed: model.InstantOf(old.closed)})
	}
	for key, sum := range s.totals {
		add(key, storedSeries{Count: sum.count, Length: sum.length, Since: model.InstantOf(sum.since)})
	}
	return stored
}

func (s *series) load(stored []storedSeries, open []*model.Incident) {
	roots := map[string]*model.Incident{}
	for _, i := range open {
		roots[i.Root().ID.String()] = i.Root()
	}
	for _, one := range stored {
		key := labels{model.ProblemID{Kind: one.Kind, Reason: one.Reason}, incident.HarmNamed(one.Severity), one.Subject}
		switch root := roots[one.ID]; {
		case root != nil:
			s.open[root] = &sign{labels: key, at: one.At}
		case one.Closed != 0:
			s.closed[key] = &sign{key, one.At, model.TimeOf(one.Closed)}
		case one.Since != 0:
			s.totals[key] = &total{one.Count, one.Length, model.TimeOf(one.Since)}
		}
	}
}
