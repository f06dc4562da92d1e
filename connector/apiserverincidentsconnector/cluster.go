package apiserverincidentsconnector

import (
	"iter"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/recent"
	"github.com/klogtrace/klogtrace/internal/waiting"
)

const (
	// maxSeen and maxReports say how many traces and events, and how many heavy clients and runs of refusals, are known when they come again.
	maxSeen    = 20_000
	maxReports = 256
	// forgetAfter is how long a silent cluster without an open incident is remembered.
	forgetAfter = time.Hour
)

// patience has room for about 15,000 slow requests. Each MiB of it costs the process about two.
var patience = waiting.Patience{Live: 5 * time.Second, Backlog: 30 * time.Second, Longest: time.Minute, Size: 3 << 20}

// cluster drives the Timeline of one cluster.
type cluster struct {
	timeline *incident.Timeline
	waiting  *waiting.Room
	// clock is the log's time, and 0 until an item has set it. given is what it was at the latest item.
	clock, given, timelineTrimmed model.Instant
	// These are by the wall clock.
	created, heard, ticked, trimmed time.Time
	// gap is set from a restart until the clock has made up for it.
	gap *gap

	seen     *recent.Map[itemKey, struct{}]
	clients  *recent.Map[reportKey, *model.HeavyClient]
	refusals *recent.Map[reportKey, struct{}]

	words  describe.Updates
	series series
	out    *results
}

// results gathers what all clusters have come to, until the finder passes it on.
type results struct {
	updates []*model.IncidentUpdate
	// late, future and hurried count items, and closedEarly counts incidents.
	late, future, hurried, closedEarly int64
}

// itemKey is equal for a trace or an event and its repeat. A block that came out unfinished may come again with more items.
type itemKey struct {
	id     [8]byte
	server uint64
	at     model.Instant
	items  int
}

// reportKey is equal for all reports of one heavy client or run of refusals.
type reportKey struct {
	server        model.ServerKey
	start         model.Instant
	user, program string
}

func newCluster(now time.Time, out *results) *cluster {
	return &cluster{
		timeline: incident.New(), waiting: waiting.NewRoom(patience, now),
		created: now, ticked: now, trimmed: now, out: out, series: newSeries(), seen: recent.New[itemKey, struct{}](maxSeen),
		clients: recent.New[reportKey, *model.HeavyClient](maxReports), refusals: recent.New[reportKey, struct{}](maxReports),
	}
}

func (c *cluster) add(added waiting.Item, now time.Time) {
	c.heard = now
	age := model.InstantOf(now) - added.At
	isFuture := -age > patience.Longest
	if isFuture {
		c.out.future++
	}
	// Neither says how far the logs have come.
	if isFuture || added.At == 0 {
		c.give(added.Clone(), now)
	} else {
		c.waiting.Add(added, age, now)
	}
}

func (c *cluster) give(it waiting.Item, now time.Time) {
	switch {
	case it.Trace != nil:
		c.addTrace(it.Trace)
	case it.Event != nil:
		c.addEvent(it.Event)
	case it.Pause != nil:
		c.timeline.AddPause(*it.Pause)
	case it.Client != nil:
		c.addHeavyClient(*it.Client)
	default:
		c.addRefusals(*it.Refusals)
	}
	if c.timeline.MustBeTaken() {
		c.collect(now)
	}
}

// isRepeat notes a repeat too, since a sender may try one batch again for hours.
func (c *cluster) isRepeat(key itemKey) bool {
	_, isKnown := c.seen.Get(key)
	c.seen.Add(key, struct{}{})
	return isKnown
}

func (c *cluster) addTrace(t *model.Trace) {
	if !c.isRepeat(itemKey{t.Root().ID, xxhash.Sum64String(t.Server.Instance), t.Root().End, len(t.Items)}) {
		c.timeline.AddTrace(t)
	}
}

func (c *cluster) addEvent(e *model.Event) {
	// A time in whole seconds does not tell a line that comes again from one that was logged again.
	if e.At()%time.Second == 0 || !c.isRepeat(itemKey{id: [8]byte(e.UID[:]), server: xxhash.Sum64String(e.Server.Instance), at: e.At()}) {
		c.timeline.AddEvent(e)
	}
}

// addHeavyClient gives the Timeline one value for all reports of a client, as its own Watcher would.
func (c *cluster) addHeavyClient(report model.HeavyClient) {
	key := reportKey{report.Server.Key(), report.Start, report.User, report.Program}
	switch known, isKnown := c.clients.Get(key); {
	case !isKnown:
		c.clients.Add(key, &report)
		c.timeline.AddHeavyClient(&report)
	case !known.IsOver && (report.End > known.End || report.IsOver):
		*known = report
		c.timeline.AddHeavyClient(known)
	}
}

func (c *cluster) addRefusals(run model.Refusals) {
	key := reportKey{server: run.Server.Key(), start: run.Start, program: run.Client}
	if _, isRepeat := c.refusals.Get(key); !isRepeat {
		c.refusals.Add(key, struct{}{})
		c.timeline.AddRefusals(run)
	}
}

// tick gives the Timeline the items that are due. If none of them moves the log's time, that goes on by the wall clock.
func (c *cluster) tick(now time.Time) {
	silence, before := now.Sub(c.ticked), c.clock
	c.ticked = now
	if now.Sub(c.trimmed) >= incident.TrimInterval {
		c.trimmed = now
		c.seen.Trim()
	}
	c.giveInOrder(c.waiting.Due(now), now)
	switch {
	case c.clock > before:
	case c.isAtRest():
		// The clock stands still, so that what was held up on its way here is not late.
	case c.clock > 0:
		c.moveClock(min(c.clock+silence, c.waiting.Earliest(), model.InstantOf(now)), now)
	case c.waiting.Size() == 0 && now.Sub(c.created) > patience.Backlog:
		c.moveClock(model.InstantOf(now), now)
	}
	c.collect(now)
}

func (c *cluster) giveInOrder(items iter.Seq[waiting.Item], now time.Time) {
	for it := range items {
		if it.At < c.clock-model.LookAhead {
			c.out.late++
		}
		// This goes by the log's time, since a backlog goes through hours in a moment.
		if c.moveClock(it.At, now); c.clock-c.timelineTrimmed >= incident.TrimInterval {
			c.timelineTrimmed = c.clock
			c.timeline.Trim()
		}
		c.given = c.clock
		c.give(it, now)
	}
}

// isAtRest reports whether time alone can change nothing. What etcd's members say leaves nothing waiting, and yet is judged later.
func (c *cluster) isAtRest() bool {
	return (c.given == 0 || c.clock > c.given+model.LookAhead) && c.timeline.IsIdle()
}

// moveClock goes second by second while anything waits, so that a backlog takes the same steps as a live log.
func (c *cluster) moveClock(to model.Instant, now time.Time) {
	// Past this, a program that stays down is all that can be open.
	const longestWalk = 15 * time.Minute
	for end := min(to, c.clock+longestWalk); c.clock < to; {
		if c.clock += time.Second; c.clock >= end || c.isAtRest() {
			c.clock = to
		}
		if c.timeline.Advance(c.clock); c.timeline.MustBeTaken() {
			c.collect(now)
		}
	}
}

// collect takes what the Timeline has come to, and keeps no trace and no event.
func (c *cluster) collect(now time.Time) {
	out := c.timeline.Take()
	c.words.Learn(out)
	c.out.hurried, c.out.closedEarly = c.out.hurried+out.Forgotten.Hurried, c.out.closedEarly+out.Forgotten.ClosedEarly
	for _, i := range out.Opened {
		c.out.updates = append(c.out.updates, c.words.Opened(i))
	}
	for _, i := range out.Closed {
		c.out.updates = append(c.out.updates, c.words.Closed(i))
		c.series.addClosed(i, now)
	}
}

func (c *cluster) isForgettable(now time.Time) bool {
	return now.Sub(c.heard) > forgetAfter && c.timeline.IsIdle() && !c.series.hasSigns()
}

// finish closes all incidents. Those that had opened are ongoing, since nothing has shown their end.
func (c *cluster) finish(now time.Time) {
	c.giveInOrder(c.waiting.Beyond(0), now)
	wasOpen, before := map[model.TraceID]bool{}, len(c.out.updates)
	for _, i := range c.timeline.Open() {
		wasOpen[i.ID] = true
	}
	c.timeline.Finish()
	c.collect(now)
	for _, update := range c.out.updates[before:] {
		update.IsOngoing = update.IsOngoing || wasOpen[update.ID]
	}
}
