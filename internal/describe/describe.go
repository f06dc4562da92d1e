// Package describe puts incidents into words, from the texts of the catalog. The
// report and the collector both use it, so they say the same. All that it returns
// is one line of printable text.
package describe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/words"
)

// Teller knows what a reader needs beside an incident itself. The zero value tells no times.
type Teller struct {
	// Zone and Layout are those of times.
	Zone   *time.Location
	Layout string
	// Logs is what is known of the logs that were read.
	Logs Logs
}

// Logs says what the logs can show.
type Logs struct {
	// Storage holds the time that each log of etcd or kine covers.
	Storage []model.Interval
	// StorageGaps holds the times between two parts of such a log, as between the last lines of two containers.
	StorageGaps []model.Interval
	// Missing holds the members of etcd that those logs name, and whose own were not given.
	Missing []string
	// HasKine is set if the cluster is known to have kine in etcd's place.
	HasKine bool
	// HasAllRequests is set if there is an audit log, or request lines.
	HasAllRequests bool
	// APIServers counts those whose logs were given.
	APIServers int
	// LacksRequests is set if there is an API server whose requests no log shows.
	LacksRequests bool
}

// ShowsKine reports whether an event shows kine in etcd's place. Without its own log, only a failed call to its socket does.
func ShowsKine(e *model.Event) bool {
	return e.Server.Program() == model.Kine || (e.Problem.Kind == problem.EtcdFailure && strings.Contains(e.Summary, kineSocket))
}

const kineSocket = "kine.sock"

// Clause says what happened, without its time, as a part of a sentence.
func (t *Teller) Clause(i *model.Incident) string {
	if problem.IsMemberStillAway(i) {
		return t.fill(problem.TitleOf(i), i) + ", until the logs end"
	}
	return t.fill(problem.TitleOf(i), i)
}

// Brief is the Clause as the beginning of a sentence.
func (t *Teller) Brief(i *model.Incident) string {
	return t.fill(capitalised(problem.TitleOf(i)), i)
}

// Title is the Brief with its time.
func (t *Teller) Title(i *model.Incident) string { return t.title(i, t.When(i.Interval)) }

// TitleOfSum is the Title of the sum of several incidents, which must not pass for one long one.
func (t *Teller) TitleOfSum(sum *model.Incident, incidents int) string {
	return t.title(sum, " in "+words.Count(incidents, "incident")+t.When(sum.Interval))
}

func (t *Teller) title(i *model.Incident, when string) string {
	title := capitalised(problem.TitleOf(i))
	// The time goes with the first statement.
	end := len(title)
	for _, separator := range []string{"[: ", ": ", "; ", ", so ", ", and ", ", which "} {
		if at := strings.Index(title, separator); at >= 0 {
			end = min(end, at)
		}
	}
	return t.fill(title[:end], i) + when + t.fill(title[end:], i) + matches(i)
}

// capitalised leaves the names of programs their small letters.
func capitalised(template string) string {
	if strings.HasPrefix(template, "etcd") || strings.HasPrefix(template, "kine") {
		return template
	}
	return strings.ToUpper(template[:1]) + template[1:]
}

// When completes a sentence with a time, and begins with a space unless that is unknown.
func (t *Teller) When(during model.Interval) string {
	if during.End <= 0 || t.Zone == nil {
		return ""
	}
	first, last := t.clock(during.Start), t.clock(during.End)
	if first == last || during.Start <= 0 {
		return fmt.Sprintf(" at %s %s", last, t.Zone)
	}
	return fmt.Sprintf(" between %s and %s %s", first, last, t.Zone)
}

func (t *Teller) clock(at model.Instant) string { return model.TimeOf(at).In(t.Zone).Format(t.Layout) }

// Names lists what an incident is about: the things at fault, and then those that suffered, each weightiest first.
func Names(i *model.Incident) (names []string) {
	suffered := i.Names.Sorted()
	// The holders of these leases end when they cannot renew them.
	slices.SortStableFunc(suffered, func(a, b string) int { return leaseRank(a) - leaseRank(b) })
	all := i.Subjects.Sorted()
	if i.Problem.Kind == problem.HeavyClient {
		all = slices.Concat([]string{i.Client.User, i.Client.Program}, all)
	}
	for _, name := range append(all, suffered...) {
		if name = logtext.Line(name, logtext.MaxName); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func leaseRank(name string) int {
	if name == model.ControllerManager || name == model.Scheduler {
		return 0
	}
	return 1
}

// Server returns what to call a server in a sentence.
func Server(s *model.Server) string { return logtext.Line(s.ShortName(), logtext.MaxName) }

// matches keeps the count of an incident, which is told in full, from passing for that of what the filter kept.
func matches(i *model.Incident) string {
	switch {
	case i.Marked == 0:
	case i.Requests > 0 && i.Marked < i.Requests:
		return fmt.Sprintf(" (the filter matches %s of its %s)", words.Number(i.Marked), words.Count(i.Requests, "request"))
	case i.Requests == 0 && i.Marked < i.Count:
		return fmt.Sprintf(" (the filter matches %s of %s)", words.Number(i.Marked), words.Number(i.Count))
	}
	return ""
}
