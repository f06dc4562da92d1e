package model

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Incident is one stretch of one problem, with one cause, on any number of servers.
type Incident struct {
	// ID is also that of its trace. It does not change while the incident grows.
	ID      TraceID
	Problem ProblemID
	Harm    Harm
	Interval
	Servers []*Server

	// Count counts its stalls, pauses, requests or events, and Total sums their lengths.
	Count int
	Total time.Duration
	// Longest is the length of the longest of them, and LongestTrace its trace, if it has one.
	Longest      time.Duration
	LongestTrace TraceID
	// Subjects counts the things at fault: members, webhooks, clients or programs.
	// Names counts what suffered: leases, resources or requests.
	Subjects, Names, ErrorTypes Counts
	// IsOfMembers is set if its Subjects are members of etcd.
	IsOfMembers bool
	// Example is the first message.
	Example string
	// Slowest holds the slowest of its requests, and Clues the earliest of its lines and of storage's work.
	Slowest, Clues []Clue

	// Requests is how many slow requests it held up, and Failed how many of its events are answers to requests.
	Requests, Failed int
	// IsApproximate is set if Requests may count a request twice.
	IsApproximate bool
	// Renewal is the request that brought a leader closest to losing its lease.
	Renewal Renewal
	// Work is the longest work of storage that explains a stall, or that was slow.
	Work *Work
	// SlowInStorage counts the slow operations that storage's own log has during a stall.
	SlowInStorage int
	// Client is set for a heavy client, and for a stall by its load.
	Client *HeavyClient
	// IsFrozen is set for a server that did not run at all, and IsStarved for one that ran only for moments.
	IsFrozen, IsStarved bool

	// Stop is the planned stop of a program that it needs, if that came just before.
	Stop *Stop
	// UsualAt is set if it is what a healthy control plane shows on that occasion.
	UsualAt Occasion
	// IsOngoing is set if the logs end while it lasts. IsDown is set if its program ended and was not seen again.
	IsOngoing, IsDown bool

	// CausedBy is the incident that this one follows from. It never leads back here.
	CausedBy *Incident
	// MergedInto is set once this one has turned out to be part of another, and is then all that counts.
	MergedInto *Incident
	// Marked counts the marked members among those that Count or Requests counts. IsMarked is set if any member is.
	Marked   int
	IsMarked bool
}

// Renewal is a leader's request for its lease.
type Renewal struct {
	Lease  string
	Length time.Duration
}

// Stop is the moment at which a program was told to end.
type Stop struct {
	Server *Server
	At     Instant
}

// Whole returns the incident that this one has become part of, or else itself. It may be called on nil.
func (i *Incident) Whole() *Incident {
	for i != nil && i.MergedInto != nil {
		i = i.MergedInto
	}
	return i
}

// Cause returns the incident that this one follows from, or nil.
func (i *Incident) Cause() *Incident { return i.CausedBy.Whole() }

// Root returns the first of its causes, or itself if it has none.
func (i *Incident) Root() *Incident {
	for i.CausedBy != nil {
		i = i.Cause()
	}
	return i
}

// AddServer lists a server, unless it is there already or the list is full.
func (i *Incident) AddServer(server *Server) {
	if len(i.Servers) < MaxNames && !slices.ContainsFunc(i.Servers, func(s *Server) bool { return s == server || s.Key() == server.Key() }) {
		i.Servers = append(i.Servers, server)
	}
}

// Add adds another incident's figures to this one.
func (i *Incident) Add(other *Incident) {
	i.Interval = i.Union(other.Interval)
	for _, server := range other.Servers {
		i.AddServer(server)
	}
	i.Count, i.Marked = i.Count+other.Count, i.Marked+other.Marked
	i.Requests, i.Failed = i.Requests+other.Requests, i.Failed+other.Failed
	i.Total += min(other.Total, math.MaxInt64-i.Total)
	if other.Longest > i.Longest {
		i.Longest, i.LongestTrace = other.Longest, other.LongestTrace
	}
	i.Subjects.Merge(&other.Subjects)
	i.Names.Merge(&other.Names)
	i.ErrorTypes.Merge(&other.ErrorTypes)
	for _, request := range other.Slowest {
		i.AddSlow(request)
	}
	for _, line := range other.Clues {
		i.AddClue(line)
	}
	i.SlowInStorage += other.SlowInStorage
	if other.Renewal.Length > i.Renewal.Length {
		i.Renewal = other.Renewal
	}
	if other.Work != nil && (i.Work == nil || other.Work.Length() > i.Work.Length()) {
		i.Work = other.Work
	}
	// Of two logs that tell of one client, only the audit log names its user.
	if other.Client != nil && (i.Client == nil || (i.Client.User == "" && other.Client.User != "")) {
		i.Client = other.Client
	}
	i.Example, i.IsApproximate = cmp.Or(i.Example, other.Example), i.IsApproximate || other.IsApproximate
	i.IsMarked, i.IsOfMembers = i.IsMarked || other.IsMarked, i.IsOfMembers || other.IsOfMembers
	i.IsFrozen, i.IsStarved = i.IsFrozen || other.IsFrozen, i.IsStarved || other.IsStarved
}

// Member ties a trace, an event or a stall to its incident, which is known only
// some time after it has left the Timeline. Its methods may be called on nil.
type Member struct {
	incident  *Incident
	isCounted bool
	// IsMarked is set by Mark.
	IsMarked bool
}

// Incident returns the incident that it is part of so far, or nil.
func (m *Member) Incident() *Incident {
	if m == nil {
		return nil
	}
	return m.incident.Whole()
}

// Join makes it one of the things that an incident counts. Either it or Accompany is called, once.
func (m *Member) Join(i *Incident) {
	m.isCounted = true
	m.Accompany(i)
}

// Accompany makes it part of an incident as evidence only, like the call of a slow request.
func (m *Member) Accompany(i *Incident) {
	m.incident = i
	m.passMarkOn()
}

// Mark has its incident take note of it, once.
func (m *Member) Mark() {
	if m != nil && !m.IsMarked {
		m.IsMarked = true
		m.passMarkOn()
	}
}

func (m *Member) passMarkOn() {
	if i := m.Incident(); i != nil && m.IsMarked {
		i.IsMarked = true
		if m.isCounted {
			i.Marked++
		}
	}
}

// Forgotten counts what a Timeline gave up to stay within its memory.
type Forgotten struct {
	// Hurried counts the requests and signs that were judged before all their evidence could have come.
	Hurried int64
	// ClosedEarly counts the incidents that were closed while they might have gone on.
	ClosedEarly int64
	// Unwatched counts the requests of logs that were not searched for pauses and heavy clients.
	Unwatched int64
}

// Add adds other's counts.
func (f *Forgotten) Add(other Forgotten) {
	f.Hurried, f.ClosedEarly, f.Unwatched = f.Hurried+other.Hurried, f.ClosedEarly+other.ClosedEarly, f.Unwatched+other.Unwatched
}

// Pause is a stretch in which a server did not run.
type Pause struct {
	Server *Server
	Interval
	// IsStarved is set if it ran for moments in between.
	IsStarved bool
}

// Refusals is a stretch in which a server answered most requests with 401 or 403, or some of one client with 401.
type Refusals struct {
	Server *Server
	// Client is "" for the former. A client that failed to authenticate has no user, so it goes by its program and its node or address.
	Client string
	Interval
	Count int
}

// Work is something that etcd or kine did for a while.
type Work struct {
	Server *Server
	Kind   StorageWork
	Interval
}

// HeavyClient is a client that took most of a server's time.
type HeavyClient struct {
	Server *Server
	// User is "" if the log does not name users.
	User, Program string
	Interval
	// Requests counts all that it sent, of which WholeLists were lists without a limit.
	Requests, WholeLists, Writes, Throttled int
	// Bystanders counts the requests of other clients that were slow or turned away meanwhile.
	Bystanders int
	// Share is its part of the time that all requests took, from 0 to 1.
	Share float64
	// IsOver is set once the figures are final.
	IsOver bool
}

// IsListing reports whether the client's load was lists without a limit.
func (c *HeavyClient) IsListing() bool { return 2*c.WholeLists > c.Requests }

// IsWriting reports whether the client's load was writes. Nothing else makes one heavy that neither lists nor is refused.
func (c *HeavyClient) IsWriting() bool {
	return 2*c.Writes > c.Requests || c.WholeLists+c.Throttled == 0
}
