package describe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	// quietEtcd is how long a healthy etcd may log nothing: it is compacted every five minutes.
	quietEtcd = 10 * time.Minute
	// closeRenewal is half the time for which a leader goes on trying to renew its lease, by default.
	closeRenewal = 5 * time.Second
)

var occasions = []struct {
	occasion model.Occasion
	when     string
}{
	{model.HostWakes, "when a host wakes from sleep"},
	{model.APIServerStops, "while an API server stops"},
	{model.EtcdStops, "while etcd stops"},
	{model.APIServerStarts, "while an API server starts"},
	{model.EtcdStarts, "while etcd starts"},
}

// Occasions completes "That is usual", with each occasion of the set.
func Occasions(set model.Occasion) (phrases []string) {
	for _, known := range occasions {
		if set&known.occasion != 0 {
			phrases = append(phrases, known.when)
		}
	}
	return phrases
}

// Evidence returns the sentences that support an incident, or a sum of incidents.
func (t *Teller) Evidence(i *model.Incident) (sentences []string) {
	add := func(format string, args ...any) {
		sentences = append(sentences, logtext.Line(fmt.Sprintf(format, args...), 2*logtext.MaxMessage))
	}
	p := problem.Find(i.Problem)
	if i.UsualAt != 0 {
		add("That is usual %s.", Occasions(i.UsualAt)[0])
		return sentences
	}
	if i.Stop != nil {
		add("Just before, %s.", t.stop(i.Stop))
	}
	switch p.Kind {
	case problem.StorageStall:
		t.ofStall(i, add)
	case problem.ServerPaused:
		ofPause(i, add)
	case problem.HeavyClient:
		ofClient(i.Client, add)
	case problem.SlowStorage:
		add("No stall of the API server's requests shows it.")
	}
	if p.Kind != problem.StorageStall {
		cite(add, "Concerned", &i.Names, shortName)
	}
	if i.Subjects.Len() > 1 && !i.IsOfMembers && !p.EndsProcess && p.Kind != problem.HeavyClient && p.Kind != problem.PlannedStop {
		cite(add, "At fault", &i.Subjects, shortName)
	}
	if i.ErrorTypes.Len() > 1 {
		cite(add, "Errors", &i.ErrorTypes, words.Of)
	}
	if i.Renewal.Length >= closeRenewal {
		add("A request for the lease %s took %s. By default a leader exits after 10 s without a renewal.", i.Renewal.Lease, words.Duration(i.Renewal.Length))
	}
	if i.Example != "" && p.Kind != problem.PlannedStop {
		add("For example: %s", logtext.Line(i.Example, logtext.MaxMessage))
	}
	if i.LongestTrace != (model.TraceID{}) && p.Kind != problem.StorageStall {
		add("Slowest: %s, trace %s.", words.Duration(i.Longest), i.LongestTrace)
	}
	if len(sentences) == 0 {
		add("%s", p.Meaning)
	}
	return sentences
}

type adder = func(format string, args ...any)

// cite names the commonest, each with its count unless it is alone.
func cite(add adder, label string, counts *model.Counts, nameOf func(string) string) {
	names := counts.Sorted()
	for n, name := range names {
		if names[n] = nameOf(name); len(names) > 1 {
			names[n] += " (" + words.Number(counts.Of(name)) + ")"
		}
	}
	if len(names) > 0 {
		add("%s: %s%s.", label, words.List(names, words.Few), atLeast(counts))
	}
}

func atLeast(counts *model.Counts) string {
	if counts.IsPartial {
		return " at least"
	}
	return ""
}

func (t *Teller) stop(stop *model.Stop) string {
	return Server(stop.Server) + " was stopped by a signal" + t.When(model.Interval{Start: stop.At, End: stop.At})
}

func (t *Teller) ofStall(i *model.Incident, add adder) {
	if i.Count > 1 {
		add("%s lasted %s in all, and held up %s.", words.Count(i.Count, "stall"), words.Duration(i.Total), t.requests(i))
	}
	if leases := Names(&model.Incident{Names: i.Names}); len(leases) > 0 {
		add("Leases held up: %s%s.", words.List(leases, words.Few+1), atLeast(&i.Names))
	}
	if i.Problem.Reason == model.ReasonUnknown && i.CausedBy == nil {
		evidence, _ := t.whyUnknown(i)
		add("The reason is not known: %s.", evidence)
	}
	if !t.Logs.HasAllRequests && i.Work == nil && i.CausedBy == nil {
		add("In blocks alone, a paused API server would look the same. An audit log tells them apart.")
	}
}

// whyUnknown says what storage's log has to say of a stall that has no reason.
func (t *Teller) whyUnknown(stall *model.Incident) (evidence, advice string) {
	const addLogs = "Add the logs of all etcd members for that time: they show a slow disk, a defragmentation or an election."
	isCovered := slices.ContainsFunc(t.Logs.Storage, func(log model.Interval) bool { return log.Start <= stall.Start && stall.Start-log.End <= quietEtcd }) &&
		!slices.ContainsFunc(t.Logs.StorageGaps, func(gap model.Interval) bool { return gap.Start < stall.Start && stall.End < gap.End })
	switch {
	case t.storage(stall) == model.Kine:
		return "kine's log does not tell a slow disk from a busy database", "Check the disk, the CPU and the size of kine's database."
	case stall.SlowInStorage == 0 && len(t.Logs.Missing) > 0:
		return "the log of " + listOf(t.Logs.Missing, shortName) + " was not given", addLogs
	case stall.SlowInStorage > 0:
		return "etcd's log has slow requests then, but no slow disk, defragmentation or election",
			"etcd itself was slow. Check its host's CPU and memory for that time, and what it was asked to read."
	case isCovered:
		return "etcd's log is silent about that time",
			"A silent etcd points at the network between it and the API server, or at its host. Check both, and that every member's log was given."
	case len(t.Logs.Storage) > 0:
		return "the log of etcd that was given does not cover that time", addLogs
	}
	return "etcd's log was not given", addLogs
}

func ofPause(i *model.Incident, add adder) {
	if i.IsFrozen {
		add("Its log has a hole in which no request arrived or ended, far longer than is usual there.")
	}
	if i.IsStarved {
		add("Its log has a series of short holes, and requests arrived in bunches between them.")
	}
	if i.Requests > 0 {
		add("It held up %s. Their steps blame whatever they were doing, so they were given no cause.", words.Count(i.Requests, "request"))
	}
}

func ofClient(c *model.HeavyClient, add adder) {
	add("In %s, %s sent %s, which took %.0f%% of the time of all requests.",
		words.Duration(c.Length()), cmp.Or(c.Program, c.User, "it"), words.Count(c.Requests, "request"), 100*c.Share)
	if c.WholeLists > 0 {
		add("Lists without a limit: %s.", words.Number(c.WholeLists))
	}
	if c.IsWriting() && c.Writes > 0 {
		add("Writes: %s. Slow requests of other clients: %s.", words.Number(c.Writes), words.Number(c.Bystanders))
	}
	if c.Throttled > 0 {
		add("Refused with 429: %s.", words.Number(c.Throttled))
	}
}

// Advice says what to check next. It is "" for what needs nothing. For an effect it is that of its cause.
func (t *Teller) Advice(i *model.Incident) string {
	switch {
	case i.Harm == model.HarmNote:
		return ""
	case i.CausedBy != nil:
		return t.Advice(i.Root())
	case i.Stop != nil:
		return "That was a planned stop. Find out who or what stopped it: a shutdown, an upgrade, or the kubelet."
	case i.IsOfMembers && i.Problem.Reason == model.ReasonMemberDown:
		return problem.Find(model.ProblemID{Kind: problem.StorageStall, Reason: model.ReasonMemberDown}).Advice
	case i.Problem == model.ProblemID{Kind: problem.StorageStall, Reason: model.ReasonUnknown}:
		_, advice := t.whyUnknown(i)
		return advice
	}
	return t.fill(problem.Find(i.Problem).Advice, i)
}
