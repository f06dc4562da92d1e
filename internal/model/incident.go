package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// Incident is one stretch of one kind of trouble, with one cause, on any number of servers.
type Incident struct {
	Kind trouble.Kind
	Interval
	Servers []*Server
	// Cause is set for slow requests, and Reason for stalls.
	Cause  Cause
	Reason Reason

	// Count counts its stalls, pauses, requests or events, and Total sums their lengths.
	Count int
	Total time.Duration
	// Longest is the length of the longest of them, and LongestTrace its trace, if it has one.
	Longest      time.Duration
	LongestTrace TraceID
	// Names counts the webhooks, leases, clients or components concerned, and ErrorTypes the errors.
	Names, ErrorTypes Counts
	// Whys counts the errors that could be put in plain words.
	Whys Counts
	// Example is the first message.
	Example string

	// Requests is how many requests a stall or a pause held up.
	Requests int
	// Work is the longest work of storage that explains a stall, or that was slow.
	Work *Work
	// SlowInStorage counts the slow operations that storage's own log has during a stall.
	SlowInStorage int
	// Client is set for a heavy client, and for a stall by its load.
	Client *HeavyClient
	// IsFrozen is set for a server that did not run at all, and IsStarved for one that ran only for moments.
	IsFrozen, IsStarved bool
	// StorageStopped is when etcd was told to stop, if that was just before.
	StorageStopped Instant
	// IsAtStart is set for what is usual while an API server starts, and happened then.
	IsAtStart bool
	// Because is the incident that this one follows from, where times and evidence show that.
	Because *Incident
}

// Counts counts by name, up to MaxNames different ones.
type Counts map[string]int

// MaxNames bounds Counts.
const MaxNames = 32

// Add counts a name n times, if there is room for it. It copies a new name.
func (c *Counts) Add(name string, n int) {
	switch _, known := (*c)[name]; {
	case name == "" || (!known && len(*c) >= MaxNames):
	case *c == nil:
		*c = Counts{strings.Clone(name): n}
	default:
		// Assigning to a known key would store the given string in place of the copy.
		(*c)[strings.Clone(name)] += n
	}
}

// Sorted returns the names, the commonest first.
func (c Counts) Sorted() []string {
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b)) })
}

// merge adds other counts. If not all of them fit, the commonest go first.
func (c *Counts) merge(other Counts) {
	if len(other) <= 1 || len(*c)+len(other) <= MaxNames {
		for name, n := range other {
			c.Add(name, n)
		}
		return
	}
	for _, name := range other.Sorted() {
		c.Add(name, other[name])
	}
}

// Merge adds another incident's members to this one.
func (i *Incident) Merge(other *Incident) {
	i.Interval = i.Union(other.Interval)
	for _, server := range other.Servers {
		if len(i.Servers) < MaxNames && !slices.ContainsFunc(i.Servers, func(s *Server) bool { return s.Key() == server.Key() }) {
			i.Servers = append(i.Servers, server)
		}
	}
	i.Count, i.Total, i.Requests = i.Count+other.Count, i.Total+other.Total, i.Requests+other.Requests
	if other.Longest > i.Longest {
		i.Longest, i.LongestTrace = other.Longest, other.LongestTrace
	}
	i.Names.merge(other.Names)
	i.ErrorTypes.merge(other.ErrorTypes)
	i.Whys.merge(other.Whys)
	i.SlowInStorage += other.SlowInStorage
	if other.Work != nil && (i.Work == nil || other.Work.Length() > i.Work.Length()) {
		i.Work = other.Work
	}
	// Of two logs that tell of one client, only the audit log names its user.
	if other.Client != nil && (i.Client == nil || (i.Client.User == "" && other.Client.User != "")) {
		i.Client = other.Client
	}
	i.Example = cmp.Or(i.Example, other.Example)
	i.IsFrozen, i.IsStarved = i.IsFrozen || other.IsFrozen, i.IsStarved || other.IsStarved
}

// Work is something that etcd or kine did for a while.
type Work struct {
	Server *Server
	Kind   StorageWork
	Interval
}

// HeavyClient is a client that took most of a server's time.
type HeavyClient struct {
	// User is "" if the log does not name users.
	User, Program string
	Interval
	// Requests counts all that it sent, of which WholeLists were lists without a limit.
	Requests, WholeLists, Throttled int
	// Share is its part of the time that all requests took, from 0 to 1.
	Share float64
}
