package members

import (
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file notes the lines that show how an API server's clock differs from etcd's. Both log the end of a
// slow call, a call that was given up, a member's death and a change of leader.

const (
	// maxMarks is how many of its latest lines of each sort a side remembers.
	maxMarks = 128
	// maxTogether is how many calls that end together are kept, so that one stall of a busy server crowds out no other.
	maxTogether = 12
	// ownWork is how much longer than its call to etcd a request may take, and still be taken for it.
	ownWork = 30 * time.Millisecond
	// leastPoints is what a difference needs to be believed. It is confirmed by lines that lie twoMoments apart.
	leastPoints = 4
	twoMoments  = 2 * time.Second
)

type markSort uint8

const (
	slowCall markSort = iota
	givenUp
	memberGone
	leaderChanged
	markSorts
)

var markRules = [markSorts]struct {
	// within is how far apart the two sides stamp one thing, and burst for how long one side repeats it.
	within, burst time.Duration
	points        int
}{
	slowCall:      {50 * time.Millisecond, 100 * time.Millisecond, 2},
	givenUp:       {20 * time.Millisecond, 40 * time.Millisecond, 1},
	memberGone:    {100 * time.Millisecond, 3 * time.Second, 2},
	leaderChanged: {100 * time.Millisecond, electionTimeout, 2},
}

// mark is a line that the other side may have logged too. Its times are by its own log's clock.
type mark struct {
	at, repeated model.Instant
	// name is a hash of the name of the object, and length that of the call. Only a slowCall has them.
	name   uint64
	length time.Duration
	// host is that of the member that logged it, or "".
	host string
}

type marks struct {
	bySort [markSorts][]mark
	latest model.Instant
	hasNew bool
}

// add keeps the first line of a burst, and the longest of the calls for one object that end together.
// Of many objects it keeps those with the lowest hashes, as the other side does.
func (m *marks) add(sort markSort, added mark) {
	list, together := m.bySort[sort], 0
	added.repeated, m.latest = added.at, added.at
	var highest *mark
	for i := range list {
		known := &list[i]
		if known.host != added.host || (added.at-known.repeated).Abs() > markRules[sort].burst {
			continue
		}
		if known.name == added.name {
			if known.repeated = added.at; added.length > known.length {
				*known, m.hasNew = added, true
			}
			return
		}
		if together++; highest == nil || known.name > highest.name {
			highest = known
		}
	}
	if together < maxTogether {
		m.bySort[sort], m.hasNew = append(list[max(0, len(list)+1-maxMarks):], added), true
	} else if added.name < highest.name {
		*highest, m.hasNew = added, true
	}
}

// caller is one log of an API server.
type caller struct {
	server *model.Server
	marks  marks
	// ahead is by how much its clock is ahead of that of the member on a host.
	ahead time.Duration
	of    string
	// isConfirmed is set once the lines of two moments have shown it.
	isBelieved, isConfirmed bool
	// winner is the first vote for the difference that has won last.
	winner struct {
		ahead time.Duration
		at    model.Instant
	}
}

func (c *clocks) callerOf(server *model.Server) *caller {
	for _, known := range c.callers {
		if known.server == server || known.server.Key() == server.Key() {
			known.server = server
			return known
		}
	}
	added := &caller{server: server}
	c.callers = append(c.callers[max(0, len(c.callers)+1-maxMembers):], added)
	return added
}

func (c *clocks) addRequest(t *model.Trace) {
	if r, root := t.Request, t.Root(); r.Name != "" && !r.IsStream && root.Length() >= model.SlowRequest {
		c.callerOf(t.Server).marks.add(slowCall, mark{at: root.End, name: xxhash.Sum64String(r.Name), length: root.Length()})
	}
}

func (c *clocks) addFailedCall(e *model.Event) {
	switch {
	case isGone(e.ErrorType):
		c.callerOf(e.Server).marks.add(memberGone, mark{at: e.At()})
	case e.ErrorType == model.ErrTimeout:
		c.callerOf(e.Server).marks.add(givenUp, mark{at: e.At()})
	case strings.Contains(e.Summary, "leader changed"):
		c.callerOf(e.Server).marks.add(leaderChanged, mark{at: e.At()})
	}
}

// addSlowKey takes a call for a key, which ends in the name of its object.
func (c *clocks) addSlowKey(log *memberLog, key string, during model.Interval) {
	if name := key[strings.LastIndexByte(key, '/')+1:]; name != "" && during.Length() >= model.SlowRequest-ownWork {
		c.answers.add(slowCall, mark{at: during.End, name: xxhash.Sum64String(name), length: during.Length(), host: log.host})
	}
}

// addWarning takes any line of a member. The trace of a write has no key, but the warning about it does.
func (c *clocks) addWarning(log *memberLog, e *model.Event) {
	switch e.Message {
	case "request stats":
		_, key, _ := strings.Cut(e.Fields.Text("request content"), `key:"`)
		key, _, _ = strings.Cut(key, `"`)
		length, _ := time.ParseDuration(e.Fields.Text("time spent")) // It is 0 if the line does not say.
		c.addSlowKey(log, key, model.Interval{Start: e.At() - length, End: e.At()})
	case "apply request took too long":
		if strings.HasPrefix(e.Fields.Text("error"), "context ") {
			c.answers.add(givenUp, mark{at: e.At(), host: log.host})
		}
	}
}
