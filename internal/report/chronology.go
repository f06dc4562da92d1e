package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// maxSteps is how many steps a chronology has.
const maxSteps = 50

// Step is one sentence of the chronology: an incident, and those that followed from it.
type Step struct {
	Time     time.Time `json:"time"`
	Severity Severity  `json:"severity"`
	Text     string    `json:"text"`
	// Incidents are indexes into Report.Incidents, the cause first.
	Incidents []int `json:"incidents"`
}

// chronology tells the incidents that are more than notes, each effect together with its cause.
func (b *Builder) chronology(described []Incident) []Step {
	byCause, order := map[*model.Incident][]int{}, []*model.Incident{}
	for n, incident := range b.incidents {
		cause := incident
		// A filter may have left out the cause.
		for cause.Because != nil && slices.Contains(b.incidents, cause.Because) {
			cause = cause.Because
		}
		if cause == incident {
			order, byCause[cause] = append(order, cause), slices.Insert(byCause[cause], 0, n)
		} else {
			byCause[cause] = append(byCause[cause], n)
		}
	}
	steps := []Step{}
	for _, cause := range order {
		step := Step{Time: described[byCause[cause][0]].First, Severity: Note, Incidents: byCause[cause]}
		for _, n := range step.Incidents {
			step.Severity = slices.MinFunc([]Severity{step.Severity, described[n].Severity}, compareSeverities)
		}
		if step.Severity != Note && !step.Time.IsZero() {
			step.Text = clean(b.tell(step.Incidents), 2*maxMessage)
			steps = append(steps, step)
		}
	}
	return steps
}

// gravestSteps returns up to maxSteps, in order of time. The kinds take turns, so that a flood of one hides no other.
func gravestSteps(all []Step, incidents []Incident) []Step {
	steps := slices.Clone(all)
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(compareSeverities(a.Severity, b.Severity), compareWeight(&incidents[a.Incidents[0]].Tally, &incidents[b.Incidents[0]].Tally))
	})
	turns, inKind := map[int]int{}, map[trouble.Kind]int{}
	for _, step := range steps {
		cause := step.Incidents[0]
		turns[cause] = inKind[incidents[cause].Kind]
		inKind[incidents[cause].Kind]++
	}
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(compareSeverities(a.Severity, b.Severity), cmp.Compare(turns[a.Incidents[0]], turns[b.Incidents[0]]))
	})
	steps = steps[:min(len(steps), maxSteps)]
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.Incidents[0], b.Incidents[0]) })
	return steps
}

// StepsByWeight returns the indexes of the chronology, for where there is no room for all of it. The step
// that the verdict tells of goes first, then the gravest, and of those the ones that had most effects.
func (r *Report) StepsByWeight() []int {
	steps, order := r.Chronology, make([]int, len(r.Chronology))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(compareSeverities(steps[a].Severity, steps[b].Severity), cmp.Compare(len(steps[b].Incidents), len(steps[a].Incidents)))
	})
	isOfVerdict := func(n int) bool {
		incident := &r.Incidents[n]
		return len(r.Findings) > 0 && incident.Kind == r.Findings[0].Kind && incident.isNear(&r.Findings[0].Tally, 0)
	}
	if i := slices.IndexFunc(order, func(step int) bool { return slices.ContainsFunc(steps[step].Incidents, isOfVerdict) }); i > 0 {
		order = slices.Concat(order[i:i+1], order[:i], order[i+1:])
	}
	return order
}

// toldEffects are the effects that a step names, in this order. The others only repeat the cause in other words.
var toldEffects = []trouble.Kind{trouble.StorageStall, trouble.Throttling, trouble.ServerErrors, trouble.LeaderElectionLost, trouble.Restart}

// tell joins a cause and its effects into one sentence.
func (b *Builder) tell(indexes []int) string {
	cause := b.incidents[indexes[0]]
	clauses := []string{b.clause(cause)}
	if reason := b.reasonClause(cause); cause.Kind == trouble.StorageStall {
		clauses = []string{cmp.Or(reason, clauses[0]), count(cause.Requests, "request") + " waited" + b.onServers(cause)}
		if reason != "" {
			clauses[1] += ", for up to " + Millis(cause.Longest).String()
		}
	} else if cause.StorageStopped > 0 {
		clauses = []string{b.stopClause(cause), clauses[0]}
	}
	sums := map[trouble.Kind]*model.Incident{}
	for _, n := range indexes[1:] {
		effect := b.incidents[n]
		if sums[effect.Kind] == nil {
			sums[effect.Kind] = &model.Incident{Kind: effect.Kind, Interval: effect.Interval}
		}
		sums[effect.Kind].Merge(effect)
	}
	for _, kind := range toldEffects {
		switch effect := sums[kind]; {
		case effect == nil:
		case kind == trouble.Restart && hasSameNames(effect, cmp.Or(sums[trouble.LeaderElectionLost], cause)):
			clauses[len(clauses)-1] += " and restarted"
		default:
			clauses = append(clauses, b.clause(effect))
		}
	}
	return strings.Join(clauses, "; ") + "."
}

func hasSameNames(a, b *model.Incident) bool {
	return maps.EqualFunc(a.Names, b.Names, func(int, int) bool { return true })
}

// onServers completes "14 requests waited", if the report has several API servers with requests.
func (b *Builder) onServers(i *model.Incident) string {
	all := 0
	for _, s := range b.servers {
		if s.Requests > 0 {
			all++
		}
	}
	switch {
	case all < 2:
		return ""
	case len(i.Servers) == 1:
		return " on " + shortName(i.Servers[0])
	case len(i.Servers) == all:
		return fmt.Sprintf(" on all %d servers", all)
	}
	return fmt.Sprintf(" on %d of %d servers", len(i.Servers), all)
}

// clause says what happened in an incident, without its time.
func (b *Builder) clause(i *model.Incident) string {
	names := list(namesOf(i), fewRows, len(i.Names))
	// often is left out where each of the names stands for one event.
	often := " " + times(i.Count)
	if i.Count == len(i.Names) {
		often = ""
	}
	switch i.Kind {
	case trouble.StorageStall:
		if i.Count > len(i.Servers) {
			return fmt.Sprintf("storage stalled %s, for up to %s", times((i.Count+len(i.Servers)-1)/len(i.Servers)), Millis(i.Longest))
		}
		return "storage stalled for " + Millis(i.Longest).String()
	case trouble.ServerPaused:
		return b.pauseClause(i)
	case trouble.HeavyClient:
		return heavyClientClause(i)
	case trouble.SlowRequests:
		return slowRequestsClause(i, names)
	case trouble.SlowStorage:
		return fmt.Sprintf("%s logged %s, of up to %s", i.Servers[0].Service, count(i.Count, "slow operation"), Millis(i.Longest))
	case trouble.EtcdFailure:
		if len(i.Servers) > 0 && i.Servers[0].IsStorage() {
			return ownFailureClause(i)
		}
		return etcdFailureClause(i.ErrorTypes, i.Count)
	case trouble.StorageFull:
		return "etcd was out of space, and refused writes"
	case trouble.StartFailure:
		return names + " failed to start" + often
	case trouble.FatalError:
		return names + " ended on a fatal error" + often
	case trouble.Restart:
		return names + " restarted" + often
	case trouble.LeaderElectionLost:
		return names + " lost the leader election" + often
	case trouble.EncryptionFailure:
		return "the server could not encrypt or decrypt stored objects " + times(i.Count)
	case trouble.AuthenticationFailure:
		return count(i.Count, "request") + " failed to authenticate"
	case trouble.AggregatedAPIFailure:
		return fmt.Sprintf("the aggregated API %s failed %s", names, times(i.Count))
	case trouble.WatchCacheFailure:
		return "the watch cache failed " + times(i.Count)
	case trouble.OtherTrouble:
		whys := i.Whys.Sorted()
		for n, why := range whys {
			whys[n] = why + " (" + times(i.Whys[why]) + ")"
		}
		return list(whys, fewRows, len(whys))
	case trouble.LeaseFailure:
		return count(i.Count, "error") + " in taking or renewing a lease"
	case trouble.RequestTimeout:
		return count(i.Count, "request") + " timed out or lost the client"
	case trouble.ServerErrors:
		return count(i.Count, "request") + " failed with a status of 5xx"
	case trouble.Throttling:
		return count(i.Count, "request") + " got the status 429"
	}
	return fmt.Sprintf("%s %s %s", names, webhookTextsOf(i.Kind).did, times(i.Count))
}

func (b *Builder) pauseClause(i *model.Incident) string {
	did := "did not run"
	if !i.IsFrozen {
		did = "hardly ran"
	}
	if i.Count > 1 {
		return fmt.Sprintf("the API server was paused %s, for up to %s", times(i.Count), Millis(i.Longest))
	}
	return fmt.Sprintf("the API server %s for %s", did, Millis(i.Longest))
}

func heavyClientClause(i *model.Incident) string {
	who := cmp.Or(i.Client.User, i.Client.Program, "one client")
	switch {
	case len(i.Names) > 1:
		return list(i.Names.Sorted(), fewRows, len(i.Names)) + " overloaded the server"
	case i.Client.Throttled > 0:
		return who + " filled its priority level's queue"
	}
	return who + " flooded the server with lists"
}

func slowRequestsClause(i *model.Incident, names string) string {
	clause := count(i.Count, "slow request") + " " + i.Cause.Info().Sentence
	if i.Cause == model.CauseWebhook || i.Cause == model.CauseAggregatedAPI {
		clause += " (" + names + ")"
	}
	return clause
}

// shortName returns what to call a server in a sentence: its pod or host, or its file without folder and ending.
func shortName(s *model.Server) string {
	file, _, _ := strings.Cut(path.Base(strings.ReplaceAll(s.Instance, `\`, "/")), ".log")
	if s.IsStorage() && (s.Container != "" || !strings.Contains(file, s.Service)) {
		file = s.Service // The file is another program's too.
	}
	return clean(cmp.Or(s.Pod, s.Host, file), maxName)
}
