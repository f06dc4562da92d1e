package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/filter"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/census"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

const (
	// defaultRows is how many rows a table has, and defaultSlowest how many requests are listed, unless more are asked for.
	defaultRows    = 100
	defaultSlowest = 20
)

// Options control a Builder.
type Options struct {
	// Zone is the zone in which times are shown; nil is UTC.
	Zone *time.Location
	// Rows is how many rows the tables must have room for, up to table.MaxRows. They never have room for fewer than by default.
	Rows int
	// Filter picks what is counted; nil is everything.
	Filter *filter.Filter
	// By names the traffic tables; nil is the default ones.
	By []census.By
}

// Builder takes the batches of a Timeline and makes a Report. It keeps no text of a batch.
type Builder struct {
	options Options
	servers servers
	tables  tables
	census  *census.Census
	// lacking tells of the logs that a bundle says it lacks.
	lacking []string
	// all covers the whole time of the logs.
	all             table.Tally
	streams, stalls int

	findings  incident.Findings
	incidents incidentList
	spare     spareLines
	forgotten model.Forgotten
	// unknownErrors counts just what the finding of other errors does. The table of messages has harmless ones too.
	unknownErrors table.Counter

	yearGuessed, zoneAssumed bool
	// inAssumedZone and inKnownZone are the times that the logs of each sort cover.
	inAssumedZone, inKnownZone table.Tally
}

// NewBuilder returns a Builder that has seen nothing.
func NewBuilder(options Options) *Builder {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	options.Rows, options.Filter = min(options.Rows, table.MaxRows), cmp.Or(options.Filter, &filter.Filter{})
	b := &Builder{options: options, census: newCensus(options.By), servers: servers{byKey: map[model.ServerKey]*server{}}}
	b.tables.slowest.Limit = max(options.Rows, defaultSlowest)
	return b
}

// Add takes one batch, and leaves in it what passes the filter.
func (b *Builder) Add(batch *model.Batch) {
	b.servers.learnFrom(batch)
	b.options.Filter.Apply(batch)
	for _, t := range batch.Traces {
		b.addTrace(b.servers.of(t.Owner()), t)
	}
	for _, e := range batch.Events {
		b.addEvent(b.servers.of(e.Server), e)
		b.findings.AddEvent(e)
		b.spare.add(e)
	}
	for i := range batch.Coverage {
		b.addCoverage(&batch.Coverage[i])
	}
	for _, closed := range batch.Closed {
		if closed.MergedInto == nil {
			b.findings.Add(closed)
			b.incidents.add(closed)
		}
	}
	b.stalls += len(batch.Stalls)
	b.forgotten.Add(batch.Forgotten)
}

func (b *Builder) addCoverage(log *model.Coverage) {
	s := b.servers.of(log.Server)
	b.yearGuessed, b.zoneAssumed = b.yearGuessed || log.IsYearGuessed, b.zoneAssumed || log.IsZoneAssumed
	if log.First.IsZero() {
		return
	}
	covered := table.Tally{First: log.First.In(b.options.Zone), Last: log.Last.In(b.options.Zone)}
	// minikube's own log is in the zone of the laptop, and may be of any earlier day.
	if log.Server.Program() != model.Minikube {
		b.all.Add(&covered)
	}
	switch {
	case log.Server.Role() == model.RoleOther:
	case log.IsZoneAssumed:
		b.inAssumedZone.Add(&covered)
	default:
		b.inKnownZone.Add(&covered)
	}
	if s.program == model.Etcd && !s.Last.IsZero() && s.Last.Before(log.First) {
		b.servers.storageGaps = append(b.servers.storageGaps, model.Interval{Start: model.InstantOf(s.Last), End: model.InstantOf(log.First)})
	}
	covered.Add(&table.Tally{First: s.First, Last: s.Last})
	s.First, s.Last = covered.First, covered.Last
}

// AddLacking takes sentences about the logs that could not be collected.
func (b *Builder) AddLacking(sentences []string) { b.lacking = append(b.lacking, sentences...) }

// TimeOf returns a moment in the report's zone.
func (b *Builder) TimeOf(at model.Instant) time.Time { return model.TimeOf(at).In(b.options.Zone) }

// Report sums up what was added. files and stats say what was read to get it.
func (b *Builder) Report(files int, stats *model.Stats) *Report {
	rows, t := max(b.options.Rows, defaultRows), &b.tables.counters
	r := &Report{
		Filter: logtext.Line(b.options.Filter.String(), 2*logtext.MaxMessage),
		Input: Input{
			Files: files, Lines: stats.Lines, Blocks: stats.Blocks, Records: stats.Records,
			Streams: b.streams, Stalls: b.stalls, First: b.all.First, Last: b.all.Last,
			YearGuessed: b.yearGuessed, ZoneAssumed: b.zoneAssumed,
		},
		Servers: b.servers.list(), Causes: t[causesTable].Table(rows), Webhooks: t[webhooksTable].Table(rows), Leases: t[leasesTable].Table(rows),
		LeaseFailures: t[leaseFailuresTable].Table(rows), Clients: t[clientsTable].Table(rows), Messages: t[messagesTable].Table(rows),
		StorageWarnings: t[storageWarningsTable].Table(rows), SlowWebhooks: t[slowWebhooksTable].Table(rows), Slowest: b.tables.slowest.All(), Zone: b.options.Zone,
	}
	// The tags of the servers follow this order, so it must be one that a reader can see.
	slices.SortStableFunc(r.Servers, func(a, b Server) int { return cmp.Compare(a.Name, b.Name) })
	b.addTraffic(r, rows)
	for i := range r.Servers {
		r.Input.Requests += r.Servers[i].Requests
	}
	w := &writer{Builder: b, stats: stats, sums: b.findings.Sorted()}
	w.teller = describe.Teller{Zone: r.Zone, Layout: layoutFor(b.all.First, b.all.Last), Logs: b.servers.logs()}
	w.teller.Logs.HasAllRequests = stats.Requests > 0
	r.writer, r.Findings, r.Incidents = w, w.listFindings(), w.listIncidents()
	r.Recurring = recurring(r.Incidents)
	r.Verdict, r.headline = w.verdict(r)
	steps := w.chronology(r.Incidents)
	r.Chronology, r.Steps = gravestSteps(steps, r), len(steps)
	return r
}

// writer puts what a Builder has gathered into words.
type writer struct {
	*Builder
	teller describe.Teller
	stats  *model.Stats
	sums   []*incident.Finding
	// isPart is set if sums are those of one server. The tables are still those of all.
	isPart bool
}

func isOneDay(first, last time.Time) bool {
	return first.Format(time.DateOnly) == last.Format(time.DateOnly)
}

// layoutFor leaves out the date if the log has only one.
func layoutFor(first, last time.Time) string {
	if isOneDay(first, last) {
		return time.TimeOnly
	}
	return "Jan 2 15:04:05"
}
