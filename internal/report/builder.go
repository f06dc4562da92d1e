package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// maxServers is how many servers are told apart. The rest count as one.
	maxServers   = 100
	otherServers = "other servers"
)

// Options control a Builder.
type Options struct {
	// Zone is the zone in which times are shown; nil is UTC.
	Zone *time.Location
	// Timeline keeps what a page needs: many more requests, and their spans.
	Timeline bool
}

// Builder takes batches and makes a Report. It keeps no part of a batch.
type Builder struct {
	options Options
	servers []*server
	byKey   map[model.ServerKey]*server
	// all covers the whole time of the logs.
	all             Tally
	streams, stalls int

	// These count requests, but operations, which counts all other blocks.
	causes, culprits, failed, leases, clients, operations counter
	// These count records.
	webhooks, leaseFailures, etcd, timeouts, messages counter

	incidents []*model.Incident
	// renewal is the leader's request that came closest to its deadline.
	renewal                  Row
	yearGuessed, zoneAssumed bool
	// inAssumedZone and inKnownZone are the times that the logs of each sort cover.
	inAssumedZone, inKnownZone Tally
	// stats is set when the report is made.
	stats *model.Stats

	kept kept
}

// server holds the figures of one server that no limit on tables may bend.
type server struct {
	Server
	totals   map[trouble.Kind]*Tally
	episodes episodes
	// hasFragment shows that it prints blocks, though none may be whole.
	hasFragment bool
	isStorage   bool
	// paused counts the slow requests that a pause of the server held up.
	paused int
}

func (s *server) total(kind trouble.Kind) *Tally {
	if s.totals[kind] == nil {
		s.totals[kind] = &Tally{}
	}
	return s.totals[kind]
}

func (s *server) owns(key *Key) bool { return key.Server == s.Name }

// NewBuilder returns a Builder that has seen nothing.
func NewBuilder(options Options) *Builder {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	return &Builder{options: options, byKey: map[model.ServerKey]*server{}, kept: newKept(options)}
}

// Add takes one diagnosed batch.
func (b *Builder) Add(batch *model.Batch) {
	for _, t := range batch.Traces {
		b.addTrace(b.serverOf(t.Owner()), t)
	}
	for _, e := range batch.Events {
		b.addEvent(b.serverOf(e.Server), e)
	}
	for _, stall := range batch.Stalls {
		b.addStall(b.serverOf(stall.Server), stall)
	}
	for i := range batch.Coverage {
		b.addCoverage(&batch.Coverage[i])
	}
	b.incidents = append(b.incidents, batch.Incidents...)
}

func (b *Builder) addCoverage(log *model.Coverage) {
	s := b.serverOf(log.Server)
	b.yearGuessed, b.zoneAssumed = b.yearGuessed || log.IsYearGuessed, b.zoneAssumed || log.IsZoneAssumed
	if log.First.IsZero() {
		return
	}
	covered := Tally{First: log.First.In(b.options.Zone), Last: log.Last.In(b.options.Zone)}
	b.all.add(&covered)
	if log.IsZoneAssumed {
		b.inAssumedZone.add(&covered)
	} else {
		b.inKnownZone.add(&covered)
	}
	covered.add(&Tally{First: s.First, Last: s.Last})
	s.First, s.Last = covered.First, covered.Last
}

func (b *Builder) serverOf(described *model.Server) *server {
	key := described.Key()
	s := b.byKey[key]
	switch {
	case s == nil && len(b.servers) > maxServers:
		return b.servers[maxServers]
	case s == nil && len(b.servers) == maxServers:
		return b.addServer(Server{Name: otherServers})
	case s == nil:
		service, instance := keep(described.Service, maxMessage), keep(described.Instance, maxMessage)
		s = b.addServer(Server{Name: b.uniqueName(cmp.Or(keep(described.Pod, maxMessage), instance), service), Service: service, Instance: instance})
		b.byKey[key], s.isStorage = s, described.IsStorage()
	}
	if described.Version != "" && described.Version != s.Version {
		s.Version = keep(described.Version, maxMessage)
	}
	return s
}

func (b *Builder) addServer(named Server) *server {
	s := &server{Server: named, totals: map[trouble.Kind]*Tally{}}
	b.servers = append(b.servers, s)
	return s
}

func (b *Builder) uniqueName(name, service string) string {
	if service != "" && service != model.APIServer {
		name += " (" + service + ")"
	}
	unique := name
	for n := 2; slices.ContainsFunc(b.servers, func(s *server) bool { return s.Name == unique }); n++ {
		unique = fmt.Sprintf("%s (%d)", name, n)
	}
	return unique
}

func (b *Builder) timeOf(at model.Instant) time.Time { return model.TimeOf(at).In(b.options.Zone) }

// Report sums up what was added. files and stats say what was read to get it.
func (b *Builder) Report(files int, stats *model.Stats) *Report {
	b.stats = stats
	r := &Report{
		Input: Input{
			Files: files, Lines: stats.Lines, Blocks: stats.Blocks, Records: stats.Records,
			Streams: b.streams, Stalls: b.stalls, First: b.all.First, Last: b.all.Last,
			YearGuessed: b.yearGuessed, ZoneAssumed: b.zoneAssumed,
		},
		Servers: []Server{}, Findings: b.findings(stats), Incidents: b.describeIncidents(),
		Causes: b.causes.table(), Webhooks: b.webhooks.table(), Leases: b.leases.table(),
		LeaseFailures: b.leaseFailures.table(), Clients: b.clients.table(), Messages: b.messages.table(),
		Zone: b.options.Zone,
	}
	for _, s := range b.servers {
		r.Servers = append(r.Servers, s.Server)
		r.Input.Requests += s.Requests
	}
	r.Chronology, r.Verdict = b.chronology(r.Incidents), b.verdict(r)
	b.addKept(r)
	return r
}
