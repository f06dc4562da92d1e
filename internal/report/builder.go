package report

import (
	"cmp"
	"time"

	"github.com/klogtrace/klogtrace/internal/filter"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Options control a Builder.
type Options struct {
	// Zone is the zone in which times are shown; nil is UTC.
	Zone *time.Location
	// Timeline keeps what a page needs: many more requests, and their spans.
	Timeline bool
	// Rows is how many rows the tables must have room for, up to MaxRows. They never have room for fewer than by default.
	Rows int
	// Filter picks what is counted; nil is everything.
	Filter *filter.Filter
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
	webhooks, leaseFailures, etcd, timeouts, messages, storageWarnings counter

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

// NewBuilder returns a Builder that has seen nothing.
func NewBuilder(options Options) *Builder {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	options.Rows, options.Filter = min(options.Rows, MaxRows), cmp.Or(options.Filter, &filter.Filter{})
	return &Builder{options: options, byKey: map[model.ServerKey]*server{}, kept: newKept(options)}
}

// Add takes one diagnosed batch, and leaves in it what passes the filter.
func (b *Builder) Add(batch *model.Batch) {
	b.survey(batch)
	b.options.Filter.Apply(batch)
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

func (b *Builder) timeOf(at model.Instant) time.Time { return model.TimeOf(at).In(b.options.Zone) }

// Report sums up what was added. files and stats say what was read to get it.
func (b *Builder) Report(files int, stats *model.Stats) *Report {
	b.stats = stats
	rows := max(b.options.Rows, defaultRows)
	r := &Report{
		Filter: clean(b.options.Filter.String(), 2*maxMessage),
		Input: Input{
			Files: files, Lines: stats.Lines, Blocks: stats.Blocks, Records: stats.Records,
			Streams: b.streams, Stalls: b.stalls, First: b.all.First, Last: b.all.Last,
			YearGuessed: b.yearGuessed, ZoneAssumed: b.zoneAssumed,
		},
		Servers: []Server{}, Findings: b.findings(stats), Incidents: b.describeIncidents(),
		Causes: b.causes.table(rows), Webhooks: b.webhooks.table(rows), Leases: b.leases.table(rows),
		LeaseFailures: b.leaseFailures.table(rows), Clients: b.clients.table(rows), Messages: b.messages.table(rows),
		StorageWarnings: b.storageWarnings.table(rows), Zone: b.options.Zone,
	}
	for _, s := range b.servers {
		if answerer := s.answerer(); answerer != s {
			s.LogOf = answerer.Name
		}
		r.Servers = append(r.Servers, s.Server)
		r.Input.Requests += s.Requests
	}
	steps := b.chronology(r.Incidents)
	r.Chronology, r.Steps, r.Verdict = gravestSteps(steps, r.Incidents), len(steps), b.verdict(r)
	b.addKept(r)
	return r
}
