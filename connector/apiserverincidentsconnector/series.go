package apiserverincidentsconnector

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

const (
	// keepSigns is how long the series of a closed incident stays.
	keepSigns = time.Hour
	// maxSigns is how many series of one cluster can have a subject of their own.
	maxSigns     = 200
	otherSubject = "other"
	// alertLength is how long after a sign the shipped rule fires.
	alertLength = 10 * time.Minute
	// startAtZero is how long a new counter shows 0, so that a scrape sees it before it rises.
	startAtZero = time.Minute
)

// labels are those of a series, beside its cluster.
type labels struct {
	problem model.ProblemID
	harm    model.Harm
	subject string
}

// withHarm gives a note no subject, so that the many notes of a start leave room for those that alert.
func (l labels) withHarm(harm model.Harm) labels {
	if l.harm = harm; harm == model.HarmNote {
		l.subject = ""
	}
	return l
}

// sign is the latest that was seen of an incident that follows from no other, and of its effects.
type sign struct {
	labels
	at model.Instant
	// closed is by the wall clock.
	closed time.Time
}

type total struct {
	count  int64
	length time.Duration
	since  time.Time
}

// series holds the metrics of one cluster.
type series struct {
	open   map[*model.Incident]*sign
	closed map[labels]*sign
	// sent holds the labels of the signs that were last sent.
	sent   map[labels]model.Instant
	totals map[labels]*total
}

func newSeries() series {
	return series{open: map[*model.Incident]*sign{}, closed: map[labels]*sign{}, totals: map[labels]*total{}}
}

func (s *series) hasSigns() bool { return len(s.closed) > 0 && len(s.sent) > 0 }

// signOf returns the sign of an incident's first cause. Its subject never changes, since that would start a second alert.
func (s *series) signOf(i *model.Incident) *sign {
	root := i.Root()
	known := s.open[root]
	if known == nil {
		known = &sign{labels: labels{problem: root.Problem, subject: subjectOf(root)}}
		if max(len(s.sent), len(s.closed)) >= maxSigns {
			known.subject = otherSubject
		}
		s.open[root] = known
	}
	known.at = max(known.at, i.End)
	return known
}

// addClosed takes an effect before its cause.
func (s *series) addClosed(i *model.Incident, now time.Time) {
	defer delete(s.open, i)
	if i.MergedInto != nil {
		return
	}
	key := labels{problem: i.Problem, harm: i.Harm}
	if s.totals[key] == nil {
		s.totals[key] = &total{since: now}
	}
	s.totals[key].count++
	s.totals[key].length += i.Length()

	latest := s.signOf(i)
	if latest.harm = max(latest.harm, i.Harm); i.CausedBy != nil {
		return
	}
	latest.labels = latest.withHarm(latest.harm)
	if earlier := s.closed[latest.labels]; earlier != nil {
		latest.at = max(latest.at, earlier.at)
	}
	maps.DeleteFunc(s.closed, func(_ labels, old *sign) bool { return now.Sub(old.closed) > keepSigns })
	latest.closed, s.closed[latest.labels] = now, latest
}

// write adds all series of a cluster to a page.
func (s *series) write(page *metricsPage, cluster string, timeline *incident.Timeline) {
	// The severity of what is open can still fall, so it is not kept.
	harms := map[*sign]model.Harm{}
	for _, i := range timeline.Open() {
		latest := s.signOf(i)
		latest.at = max(latest.at, timeline.LastSign(i))
		harms[latest] = max(harms[latest], latest.harm, i.Harm)
	}
	maps.DeleteFunc(s.open, func(_ *model.Incident, latest *sign) bool {
		_, isOpen := harms[latest]
		return !isOpen
	})
	maps.DeleteFunc(s.closed, func(_ labels, old *sign) bool { return page.now.Sub(old.closed) > keepSigns })

	signs := map[labels]model.Instant{}
	for key, old := range s.closed {
		signs[key] = old.at
	}
	for latest, harm := range harms {
		key := latest.withHarm(harm)
		signs[key] = max(signs[key], latest.at)
	}
	recently := model.InstantOf(page.now) - alertLength
	for key, at := range signs {
		page.addSign(cluster, key).SetDoubleValue(at.Seconds())
		page.raisesAlert = page.raisesAlert || (key.harm > model.HarmNote && at > recently && s.sent[key] <= recently)
	}
	for key := range s.sent {
		// Else an exporter goes on showing it, and an incident that has grown graver has two alerts.
		if _, isThere := signs[key]; !isThere {
			page.addSign(cluster, key).SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
		}
	}
	s.sent = signs

	for key, sum := range s.totals {
		if page.now.Sub(sum.since) < startAtZero {
			sum = &total{since: sum.since}
		}
		page.addTotal(cluster, key, sum)
	}
}

// subjectOf names the thing at fault, or else the program that told of it.
func subjectOf(i *model.Incident) string {
	var name string
	switch subjects := i.Subjects.Sorted(); {
	case i.Client != nil:
		name = i.Client.Program
	case i.IsOfMembers:
		name = strings.Join(slices.Sorted(slices.Values(subjects)), ", ")
	case i.Work != nil:
		name = describe.Server(i.Work.Server)
	case i.Problem.Kind == problem.AuthorizationFailure: // Its subject can be a user.
	case len(subjects) > 0 && subjects[0] != i.Servers[0].Program():
		name = subjects[0]
	}
	if _, err := uuid.Parse(name); name != "" && err != nil && !strings.HasPrefix(name, "/") {
		return logtext.Line(name, logtext.MaxName)
	}
	if len(i.Servers) > 1 {
		return logtext.Line(i.Servers[0].Program(), logtext.MaxName)
	}
	return describe.Server(i.Servers[0])
}
