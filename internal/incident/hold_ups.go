package incident

import (
	"cmp"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/recent"
)

// This file takes what holds up many requests at once, beside stalls: pauses and heavy clients.

// maxHeld is how many requests are remembered with the stall that held them up.
const maxHeld = 16_384

type holdUps struct {
	// byStall holds the incident of each request that a stall links to.
	byStall *recent.Map[model.SpanID, *model.Incident]
	// lasting holds the stalls that have not closed.
	lasting []*toldStall
	// clients holds the heavy clients that may still be asked about.
	clients map[*model.HeavyClient]*heavyClient
}

type heavyClient struct {
	// HeavyClient is a copy by the cluster's clock.
	model.HeavyClient
	// incident is nil until the client is placed, and stays so if it was only an effect.
	incident *model.Incident
}

func newHoldUps() holdUps {
	return holdUps{byStall: recent.New[model.SpanID, *model.Incident](maxHeld), clients: map[*model.HeavyClient]*heavyClient{}}
}

// AddPause takes a stretch in which a server did not run. It may be given
// one pause several times: by two logs, and as it grows.
func (t *Timeline) AddPause(pause model.Pause) {
	pause.Interval = pause.Moved(-t.members.Ahead(pause.Server))
	// Events that the audit backend lost leave the same hole in its log.
	if t.findOpen(func(g *group) bool {
		return g.Problem.Kind == problem.AuditFailure && g.Overlap(pause.Interval) >= 0 && !g.isApartFrom(pause.Server)
	}) != nil {
		return
	}
	t.engine.AddPause(pause)
	server := t.engine.Process(pause.Server)
	part := newTimedGroup(keyOf(problem.Pause, server, ""), server, pause.Interval, model.TraceID{})
	part.key.host = server.Node()
	part.IsFrozen, part.IsStarved = !pause.IsStarved, pause.IsStarved
	whole := t.place(part)
	whole.Count, whole.Total = 1, whole.Longest
}

// AddHeavyClient takes a client that took most of a server's time. It may be given the same value again as that grows.
func (t *Timeline) AddHeavyClient(given *model.HeavyClient) {
	known, isKnown := t.holdUps.clients[given]
	if !isKnown {
		known = &heavyClient{}
		t.holdUps.clients[given] = known
	}
	client := &known.HeavyClient
	*client = *given
	client.Interval = given.Moved(-t.members.Ahead(given.Server))
	switch {
	case !isKnown:
		t.engine.AddLoad(client)
		t.schedule(&t.parts.late, client.Start, func() {
			// A client that only piles up behind slow storage is its effect.
			if t.findOpen(func(g *group) bool {
				return g.Problem.Kind == problem.StorageStall && g.Start < client.Start-time.Second && g.End > client.Start
			}) == nil {
				known.incident = t.placeHeavyClient(client).Incident
			}
		})
	case known.incident != nil:
		known.incident = t.placeHeavyClient(client).Incident
	}
	if client.IsOver {
		delete(t.holdUps.clients, given)
	}
}

// placeHeavyClient may be called again for the same client.
func (t *Timeline) placeHeavyClient(client *model.HeavyClient) *group {
	isSame := func(g *group) bool {
		return g.Problem.Kind == problem.HeavyClient && g.key.subject == client.Program && g.Overlap(client.Interval) >= 0
	}
	p := problem.ListFlood
	if client.Throttled > 0 {
		p = problem.FullQueue
	} else if client.IsWriting() {
		p = problem.WriteStorm
	}
	// Its figures may change, but what was said of it at first stands.
	if earlier := t.findOpen(isSame); earlier != nil {
		p = earlier.key.problem
	}
	server := t.engine.Process(client.Server)
	part := newTimedGroup(keyOf(p, server, client.Program), server, client.Interval, model.TraceID{})
	part.Client = client
	whole := t.place(part)
	whole.Count, whole.Total, whole.Longest = 1, whole.Length(), whole.Length()
	whole.Subjects = model.Counts{}
	whole.Subjects.Add(cmp.Or(whole.Client.User, whole.Client.Program), 1)
	return whole
}
