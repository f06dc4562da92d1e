package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// incidentGap is the time without trouble that separates two incidents.
	incidentGap = 5 * time.Second
	// maxIncidents bounds the list. When it is full, the lighter half is given up.
	maxIncidents = 8192
	// maxOpen is how many of the latest incidents with one key can still grow. A
	// request is logged when it ends, so a long one can join earlier incidents.
	maxOpen = 16
	// maxExample is how much of a message an incident keeps.
	maxExample = 512
)

// incidentKey is equal for trouble that belongs to one incident if it is close in time.
type incidentKey struct {
	cluster string
	kind    trouble.Kind
	cause   model.Cause
	reason  model.Reason
	// subject is the component that restarted, or the client that was heavy.
	subject string
}

// incidentList gathers the trouble of all servers into incidents.
type incidentList struct {
	all  []*model.Incident
	open map[incidentKey][]*model.Incident

	events eventJudge
	// counted holds the requests of the latest stalls, since one request can be in several.
	counted *simplelru.LRU[model.SpanID, struct{}]
}

func newIncidentList() incidentList {
	counted, _ := simplelru.NewLRU[model.SpanID, struct{}](8*MaxStallLinks, nil) // Only a size below 1 fails.
	return incidentList{open: map[incidentKey][]*model.Incident{}, events: newEventJudge(), counted: counted}
}

// newIncident returns an incident with one member.
func newIncident(kind trouble.Kind, server *model.Server, during model.Interval, id model.TraceID) *model.Incident {
	return &model.Incident{
		Kind: kind, Interval: during, Servers: []*model.Server{server},
		Count: 1, Total: during.Length(), Longest: during.Length(), LongestTrace: id,
	}
}

// add merges an incident with those of its key that lie within incidentGap, and returns the result.
func (l *incidentList) add(added *model.Incident, subject string) *model.Incident {
	key := incidentKey{added.Servers[0].Cluster, added.Kind, added.Cause, added.Reason, subject}
	var joined *model.Incident
	open := slices.DeleteFunc(l.open[key], func(known *model.Incident) bool {
		switch {
		case known.Overlap(added.Interval) <= -incidentGap:
			return false
		case joined == nil:
			joined = known
			return false
		}
		joined.Merge(known)
		known.Count = 0
		return true
	})
	if joined != nil {
		joined.Merge(added)
		l.open[key] = open
		return joined
	}
	l.open[key], l.all = append(open[max(0, len(open)+1-maxOpen):], added), append(l.all, added)
	if len(l.all) >= maxIncidents {
		l.dropLighterHalf()
	}
	return added
}

// dropLighterHalf keeps the largest incidents of each kind, so that a flood of one kind hides no other.
func (l *incidentList) dropLighterHalf() {
	l.all = slices.DeleteFunc(l.all, isMergedAway)
	slices.SortStableFunc(l.all, func(a, b *model.Incident) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(b.Count, a.Count))
	})
	places, counts := map[*model.Incident]int{}, map[trouble.Kind]int{}
	for _, incident := range l.all {
		places[incident] = counts[incident.Kind]
		counts[incident.Kind]++
	}
	slices.SortStableFunc(l.all, func(a, b *model.Incident) int { return cmp.Compare(places[a], places[b]) })
	kept := min(len(l.all), maxIncidents/2)
	for _, incident := range l.all[kept:] {
		incident.Count = 0
	}
	l.all = slices.Clone(l.all[:kept])
	for key, open := range l.open {
		l.open[key] = slices.DeleteFunc(open, isMergedAway)
	}
	maps.DeleteFunc(l.open, func(_ incidentKey, open []*model.Incident) bool { return len(open) == 0 })
}

func isMergedAway(incident *model.Incident) bool { return incident.Count == 0 }

func (l *incidentList) addStall(stall *model.Stall) {
	incident := newIncident(trouble.StorageStall, stall.Server, stall.Interval, stall.Ref.Trace)
	incident.Reason, incident.Work, incident.Client, incident.Requests = stall.Reason, stall.Work, stall.Client, stall.Requests
	for _, request := range stall.Links {
		if l.counted.Contains(request.Span) {
			incident.Requests--
		}
		l.counted.Add(request.Span, struct{}{})
	}
	for _, lease := range stall.Leases {
		incident.Names.Add(lease, 1)
	}
	l.add(incident, "")
}

// addPause may be given one pause several times: by two logs, and as it grows.
func (l *incidentList) addPause(server *model.Server, found pause) {
	incident := newIncident(trouble.ServerPaused, server, found.Interval, model.TraceID{})
	incident.IsFrozen, incident.IsStarved = !found.isStarved, found.isStarved
	joined := l.add(incident, "")
	joined.Count, joined.Total = 1, joined.Longest
}

func (l *incidentList) addHeavyClient(server *model.Server, client *model.HeavyClient) {
	incident := newIncident(trouble.HeavyClient, server, client.Interval, model.TraceID{})
	incident.Client = client
	l.add(incident, client.Program)
}

func (l *incidentList) addTrace(t *model.Trace) {
	l.events.noteActivity(t.Server, t.Root().End)
	switch {
	case t.Source == model.SourceStorage && t.Work != model.WorkCompaction:
		incident := newIncident(trouble.SlowStorage, t.Server, t.Root().Interval, t.ID)
		incident.Work = &model.Work{Server: t.Server, Kind: t.Work, Interval: t.Root().Interval}
		l.add(incident, "")
	case t.Request != nil && !t.Request.IsStream && !t.Verdict.IsSecondary:
		incident := newIncident(trouble.SlowRequests, t.Owner(), t.Whole(), t.ID)
		incident.Cause = t.Verdict.Cause
		l.add(incident, "").Names.Add(logtext.Shorten(t.Culprit(), maxExample), 1)
	}
}

func (l *incidentList) addEvent(e *model.Event) {
	at := e.At()
	e.Trouble = l.events.add(e, at)
	switch e.Trouble {
	case "", trouble.OtherErrors, trouble.FirstStart, trouble.WebhookRejected:
		return // None of these is a stretch of trouble.
	}
	name, subject := subjectOf(e)
	incident := l.add(newIncident(e.Trouble, e.Server, model.Interval{Start: at, End: at}, model.TraceID{}), subject)
	if incident.Example == "" {
		incident.Example = strings.Clone(logtext.Shorten(e.Summary, maxExample))
	}
	incident.ErrorTypes.Add(string(e.ErrorType), 1)
	incident.Whys.Add(logtext.Shorten(e.Why, maxExample), 1)
	incident.Names.Add(logtext.Shorten(name, maxExample), 1)
}

// subjectOf returns what an event is about. subject is set if trouble with different ones is kept apart.
func subjectOf(e *model.Event) (name, subject string) {
	switch e.Trouble {
	case trouble.Restart, trouble.StartFailure, trouble.LeaderElectionLost, trouble.FatalError:
		return e.Server.Service, e.Server.Service
	case trouble.OtherTrouble:
		return "", e.Why
	case trouble.Throttling:
		return e.Request.Client(), ""
	case trouble.AggregatedAPIFailure:
		if e.Request != nil {
			return e.Request.Version + "." + e.Request.Group, ""
		}
	case trouble.ServerErrors:
		return cmp.Or(e.Request.Resource, e.Request.Path), ""
	}
	return cmp.Or(e.Webhook, e.LeaseName, e.AggregatedAPI, strings.TrimSpace(e.Method+" "+e.Path)), ""
}

func (l *incidentList) addCoverage(logs []model.Coverage) {
	for _, log := range logs {
		if !log.First.IsZero() {
			l.events.noteActivity(log.Server, model.InstantOf(log.First))
		}
	}
}

// finish returns the incidents in order of time, each with the one that it follows from.
func (l *incidentList) finish() []*model.Incident {
	for _, start := range l.events.lateFirstStarts() {
		incident := newIncident(trouble.Restart, start.server, model.Interval{Start: start.at, End: start.at}, model.TraceID{})
		incident.Names.Add(start.server.Service, 1)
		l.add(incident, start.server.Service)
	}
	all := slices.DeleteFunc(l.all, isMergedAway)
	slices.SortStableFunc(all, func(a, b *model.Incident) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(slices.Index(trouble.ByHarm, a.Kind), slices.Index(trouble.ByHarm, b.Kind)))
	})
	return linkIncidents(all, l.events.apiServerStarts, l.events.storageStops)
}
