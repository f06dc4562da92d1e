package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// Finding is the sum of the incidents of one problem, and as grave as the gravest.
type Finding struct {
	// Incident holds the sums. It IsOngoing if any part is, and UsualAt is set if all parts are usual.
	model.Incident
	// Incidents counts the parts.
	Incidents int
	// Worst is the part that did most harm. One that follows from no other comes before one that does.
	Worst *model.Incident
	// Bout is Worst, with the parts that came right before and after it.
	Bout *Bout
	// Usual and Explained count the signs of the parts that are usual, and of those that have a cause.
	Usual, Explained int
	// weight is for how long its gravest parts without a cause lasted.
	weight time.Duration
	latest *Bout
	// away is the bout of a member of etcd that is still down or cut off when the logs end, or nil.
	away *Bout
}

// Bout sums incidents about one thing that came in quick succession. One sentence can tell of them.
type Bout struct {
	model.Incident
	Incidents int
}

// boutGap is the longest rest within a Bout.
const boutGap = 30 * time.Second

func (b *Bout) goesOnWith(i *model.Incident) bool {
	return b != nil && b.CausedBy == nil && i.CausedBy == nil && b.UsualAt == i.UsualAt && !b.IsDown &&
		i.Start-b.End <= boutGap && b.Start-i.End <= boutGap && slices.Equal(b.Subjects.Sorted(), i.Subjects.Sorted())
}

// extend adds an incident to the latest bout, or begins another.
func (f *Finding) extend(i *model.Incident) *Bout {
	if !f.latest.goesOnWith(i) {
		f.latest = &Bout{Incident: model.Incident{Problem: i.Problem, Interval: i.Interval, UsualAt: i.UsualAt, CausedBy: i.CausedBy, Stop: i.Stop}}
	}
	b := f.latest
	b.Add(i)
	b.Incidents++
	b.Harm, b.IsOngoing, b.IsDown = max(b.Harm, i.Harm), b.IsOngoing || i.IsOngoing, i.IsDown
	return b
}

// Findings sums closed incidents. The zero value has seen none.
type Findings struct {
	byProblem map[model.ProblemID]*Finding
}

// AddEvent takes every event. It counts those that are no stretch of trouble, and so in no incident.
func (f *Findings) AddEvent(e *model.Event) {
	p := ProblemOf(e)
	if p == nil || p.Calm > 0 || p.Kind == problem.Harmless {
		return
	}
	at := e.At()
	one := &model.Incident{Problem: p.ID(), Interval: model.Interval{Start: at, End: at}, Servers: []*model.Server{e.Server}, Count: 1}
	one.Subjects.Add(e.Webhook, 1)
	if f.byProblem[one.Problem] == nil {
		one.Example = kept(e.Summary)
	}
	f.Add(one)
	f.byProblem[one.Problem].Incidents = 0
}

// ProblemOf returns the problem that an event counts for, or nil.
func ProblemOf(e *model.Event) *problem.Problem {
	if e.Problem.Kind == "" && e.Kind == "" && e.Severity >= model.Error {
		return problem.UnknownErrors
	}
	return problem.Find(e.Problem)
}

// Add takes a closed incident.
func (f *Findings) Add(i *model.Incident) {
	sum := f.byProblem[i.Problem]
	if sum == nil {
		sum = &Finding{Incident: model.Incident{Problem: i.Problem, Interval: i.Interval, UsualAt: i.UsualAt}, Worst: i}
		if f.byProblem == nil {
			f.byProblem = map[model.ProblemID]*Finding{}
		}
		f.byProblem[i.Problem] = sum
	}
	// A line without a time says nothing about when.
	start := min(cmp.Or(sum.Start, i.Start), cmp.Or(i.Start, sum.Start))
	sum.Add(i)
	sum.Start = start
	sum.Incidents++
	sum.IsOngoing, sum.IsDown = sum.IsOngoing || i.IsOngoing, sum.IsDown || i.IsDown
	if i.Harm > sum.Harm {
		sum.Harm, sum.weight = i.Harm, 0
	}
	switch {
	case i.UsualAt != 0:
		sum.Usual += i.Count
	case i.CausedBy != nil:
		sum.Explained, sum.UsualAt = sum.Explained+i.Count, 0
	default:
		sum.UsualAt = 0
		if i.Harm == sum.Harm {
			sum.weight += min(weightOf(i), model.Never-sum.weight)
		}
	}
	bout := sum.extend(i)
	if i == sum.Worst || CompareHarm(i, sum.Worst) < 0 {
		sum.Worst, sum.Bout = i, bout
	}
	if i.Harm > model.HarmNote && problem.IsMemberStillAway(i) {
		sum.away = bout
	}
	// The words about a sum take their example from its worst part.
	sum.Example, sum.Stop, sum.Client = sum.Worst.Example, sum.Worst.Stop, sum.Worst.Client
}

// Sorted returns the findings, the one that did most harm first. So a cause comes before its effects.
func (f *Findings) Sorted() (findings []*Finding) {
	for _, p := range problem.All {
		if sum := f.byProblem[p.ID()]; sum != nil {
			findings = append(findings, sum)
		}
	}
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.Harm, a.Harm), cmp.Compare(standingOf(b.Worst), standingOf(a.Worst)), cmp.Compare(b.weight, a.weight))
	})
	return findings
}

// CompareHarm puts the incident that did more harm first.
func CompareHarm(a, b *model.Incident) int {
	return cmp.Or(
		cmp.Compare(b.Harm, a.Harm), cmp.Compare(standingOf(b), standingOf(a)), cmp.Compare(weightOf(b), weightOf(a)), cmp.Compare(b.Count, a.Count),
	)
}

// The standings of an incident. A higher one says more about what went wrong.
const (
	standingOfUsual = iota
	standingOfEffect
	// A symptom is what clients saw of something that the logs do not show.
	standingOfSymptom
	// A nuisance holds nothing else up.
	standingOfNuisance
	standingOfFault
)

func standingOf(i *model.Incident) int {
	switch p := problem.Find(i.Problem); {
	case i.UsualAt != 0:
		return standingOfUsual
	case i.CausedBy != nil:
		return standingOfEffect
	case p.EndsProcess || p.Breaks != 0:
		return standingOfFault
	case p.Shows&^(problem.Peers|problem.Tunnel) != 0:
		return standingOfSymptom
	}
	return standingOfNuisance
}

const (
	// felt is the least that any trouble weighs, and down what a program weighs that did not come back.
	felt = time.Second
	down = time.Hour

	outageOverSlowness = 4
)

// weightOf returns for about how long an incident did its harm.
func weightOf(i *model.Incident) time.Duration {
	if i.IsDown && problem.ProvidedBy(i.Servers[0]) != 0 {
		return i.Length() + down
	}
	// Most trouble slows some requests. Without a quorum no server answers any.
	if i.Problem.Reason == model.ReasonQuorumLost {
		return outageOverSlowness * max(felt, min(i.Length(), model.Never/outageOverSlowness))
	}
	// A flood is measured by its own requests. For most of that time the others are served.
	if i.Problem.Kind == problem.HeavyClient && i.Harm < model.HarmCritical {
		return max(felt, i.Length()/outageOverSlowness)
	}
	return max(felt, i.Length())
}

// PossibleCause returns the gravest of some findings that can cause an incident, though at its own time it is not seen. It may be nil.
func PossibleCause(effect *model.Incident, findings []*Finding) *Finding {
	if effect.Problem.Kind == problem.StorageStall {
		return nil // It has a sharp start and end, so trouble at another time is another fault.
	}
	shows := problem.Find(effect.Problem).Shows
	var best *Finding
	for _, f := range findings {
		p := problem.Find(f.Problem)
		// A problem that is itself only a sign of something explains less than one that is not.
		if f.Harm > model.HarmNote && f.Problem != effect.Problem && p.Breaks&shows != 0 && (best == nil || p.Shows < problem.Find(best.Problem).Shows) {
			best = f
		}
	}
	return best
}

// sameTime is how far apart two faults may lie, and be felt as one outage.
const sameTime = 10 * time.Minute

func isOutageAtEnd(f *Finding) bool {
	return f.Problem.Kind == problem.APIServerUnreachable && f.Bout.IsOngoing && f.Bout.CausedBy == nil
}

// IsNear reports whether the worst of two findings came at about the same time.
func (f *Finding) IsNear(other *Finding) bool {
	return f.Bout.Overlap(other.Bout.Interval) >= -sameTime
}

// Beside returns the first of some sorted findings that is as grave as the gravest, and of its time or
// still going on, but has nothing to do with it. It may be nil. A member of etcd that is still away
// comes first if the gravest is over, or the reader would take it that all is well again.
func Beside(findings []*Finding) *Finding {
	ofStorage := func(f *Finding) bool {
		p := problem.Find(f.Problem)
		return (p.Breaks|p.Shows)&(problem.Datastore|problem.Calls) != 0
	}
	gravest := findings[0]
	for _, f := range findings[1:] {
		switch {
		case gravest.Bout.IsOngoing || f.away == nil:
		case f.away == f.Bout:
			return f
		default:
			atEnd := *f
			atEnd.Bout = f.away
			return &atEnd
		}
	}
	for _, f := range findings[1:] {
		if f.Harm == gravest.Harm && (f.Bout.IsOngoing || f.IsNear(gravest)) && (standingOf(f.Worst) > standingOfSymptom || isOutageAtEnd(f)) && (!ofStorage(f) || !ofStorage(gravest)) {
			return f
		}
	}
	return nil
}
