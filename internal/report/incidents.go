package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
)

// maxIncidents bounds the list. The findings count those that it has no room for too.
const maxIncidents = 8192

type incidentList struct {
	kept    []*model.Incident
	dropped int64
}

func (l *incidentList) add(i *model.Incident) {
	if l.kept = append(l.kept, i); len(l.kept) >= maxIncidents {
		l.dropped += int64(len(l.kept) - maxIncidents/2)
		l.kept = slices.Clone(inTurns(l.kept, func(i *model.Incident) *model.Incident { return i })[:maxIncidents/2])
	}
}

// inTurns sorts by harm. Among equals the problems take turns, so that a flood of one hides no other.
func inTurns[T any](things []T, incidentOf func(T) *model.Incident) []T {
	sorted := slices.Clone(things)
	slices.SortStableFunc(sorted, func(a, b T) int { return incident.CompareHarm(incidentOf(a), incidentOf(b)) })
	turns, taken := map[*model.Incident]int{}, map[model.ProblemID]int{}
	for _, thing := range sorted {
		i := incidentOf(thing)
		turns[i] = taken[i.Problem]
		taken[i.Problem]++
	}
	slices.SortStableFunc(sorted, func(a, b T) int {
		x, y := incidentOf(a), incidentOf(b)
		return cmp.Or(cmp.Compare(y.Harm, x.Harm), cmp.Compare(turns[x], turns[y]))
	})
	return sorted
}

func (w *writer) listIncidents() []Incident {
	// An effect closes before its cause, and is listed after it if both begin at once.
	kept := slices.Clone(w.incidents.kept)
	slices.Reverse(kept)
	slices.SortStableFunc(kept, func(a, b *model.Incident) int { return cmp.Compare(a.Start, b.Start) })
	listed := make([]Incident, len(kept))
	for n, i := range kept {
		listed[n] = Incident{ID: i.ID.String(), Trouble: w.troubleOf(i), Brief: w.teller.Brief(i), Source: i}
		if cause := i.Cause(); cause != nil {
			listed[n].CausedBy = cause.ID.String()
			listed[n].Evidence = append(listed[n].Evidence, w.followsFrom(cause))
		}
	}
	return listed
}

func (w *writer) followsFrom(cause *model.Incident) string {
	return "It follows from this: " + w.teller.Clause(cause) + "."
}

// troubleOf puts an incident, or the sum of several, into words.
func (w *writer) troubleOf(i *model.Incident) Trouble {
	t := Trouble{
		Kind: i.Problem.Kind, Reason: i.Problem.Reason, Severity: i.Harm, Requests: i.Requests, Ongoing: i.IsOngoing,
		Title: w.teller.Title(i), Evidence: w.teller.Evidence(i), Next: w.teller.Advice(i),
		Names: describe.Names(i), Approximate: i.IsApproximate || i.Names.IsPartial || i.Subjects.IsPartial,
		Tally: table.Tally{Count: i.Count, Total: table.Millis(i.Total), Longest: table.Millis(i.Longest), Example: logtext.Line(i.Example, logtext.MaxMessage)},
	}
	t.Evidence = slices.DeleteFunc(t.Evidence, func(sentence string) bool { return onlyRepeats(sentence, t.Title) })
	if t.Kind == problem.SlowRequests {
		t.Cause = string(t.Reason)
	}
	if i.End > 0 {
		t.First, t.Last = w.TimeOf(cmp.Or(i.Start, i.End)), w.TimeOf(i.End)
	}
	if i.LongestTrace != (model.TraceID{}) {
		t.TraceID = i.LongestTrace.String()
	}
	for _, server := range i.Servers {
		if name := w.servers.of(server).answerer().Name; !slices.Contains(t.Servers, name) {
			t.Servers = append(t.Servers, name)
		}
	}
	if len(t.Servers) == 1 {
		t.Server = t.Servers[0]
	}
	return t
}

// onlyRepeats reports whether a sentence gives as its example the message that a title quotes.
// A title leaves out the label of a message, such as "Error:", and its full stop.
func onlyRepeats(sentence, title string) bool {
	const longestLabel = len("command failed: ")
	example, isExample := strings.CutPrefix(strings.TrimSuffix(sentence, "."), "For example: ")
	for i := 0; isExample && i < len(example) && i <= longestLabel; i++ {
		if (i == 0 || example[i-1] == ' ') && strings.HasSuffix(title, ": "+example[i:]) && 2*i < len(example) {
			return true
		}
	}
	return false
}

// IncidentsOf returns the listed incidents that some members are part of, and those that these follow from, the gravest first.
func (r *Report) IncidentsOf(members []*model.Member) (incidents []*Incident) {
	wanted := map[*model.Incident]bool{}
	for _, member := range members {
		for i := member.Incident(); i != nil; i = i.Cause() {
			wanted[i] = true
		}
	}
	for n := range r.Incidents {
		if wanted[r.Incidents[n].Source] {
			incidents = append(incidents, &r.Incidents[n])
		}
	}
	slices.SortStableFunc(incidents, func(a, b *Incident) int { return incident.CompareHarm(a.Source, b.Source) })
	return incidents
}
