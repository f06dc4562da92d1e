package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file words what is known, and what is not, of why storage was slow.

// quietEtcd is how long a healthy etcd may log nothing: it is compacted every five minutes.
const quietEtcd = 10 * time.Minute

var reasonAdvice = map[model.Reason]string{
	model.ReasonDisk:            "Check the disk of that etcd member, and what else wrote to it then. etcd needs syncs of under 10 ms.",
	model.ReasonDefragmentation: "A member answers nothing while it defragments. Do it for one member at a time, when the cluster is quiet.",
	model.ReasonElection:        "Check why etcd lost its leader: a member that ended or froze, or the network between the members.",
	model.ReasonLoad:            "Make that client page its lists or use a watch.",
}

// reasonClause says why storage stalled, or returns "" if that is not known.
func (b *Builder) reasonClause(i *model.Incident) string {
	switch {
	case i.Work != nil:
		return workClause(i.Work)
	case i.Client != nil:
		return cmp.Or(i.Client.User, i.Client.Program) + " kept it busy with lists"
	case i.StorageStopped > 0:
		return b.stopClause(i)
	}
	return ""
}

func workClause(work *model.Work) string {
	member, length := shortName(work.Server), Millis(work.Length())
	switch work.Kind {
	case model.WorkSync:
		return fmt.Sprintf("%s's disk took %s to sync", member, length)
	case model.WorkDefragmentation:
		return fmt.Sprintf("%s took %s to defragment", member, length)
	case model.WorkElection:
		return "etcd elected a new leader"
	}
	return fmt.Sprintf("one request took %s on %s", length, member)
}

func (b *Builder) stopClause(i *model.Incident) string {
	return "etcd was stopped by a signal at " + b.timeOf(i.StorageStopped).Format(time.TimeOnly)
}

func (b *Builder) wordStall(i *model.Incident, f *Finding) {
	f.Title = b.title(i, f)
	f.Evidence = []string{"It held up " + count(i.Requests, "request") + b.onServers(i) + "."}
	if len(f.Names) > 0 {
		f.Evidence = append(f.Evidence, "Leases held up: "+list(f.Names, fewRows+1, len(f.Names))+".")
	}
	b.explainStalls(f, []*model.Incident{i})
}

// explainStalls adds the reasons of some incidents to a finding, the longest incident's first.
func (b *Builder) explainStalls(f *Finding, stalls []*model.Incident) {
	stalls = slices.Clone(stalls)
	slices.SortStableFunc(stalls, func(a, b *model.Incident) int { return cmp.Compare(b.Total, a.Total) })
	told := map[model.Reason]bool{}
	for _, stall := range stalls {
		if told[stall.Reason] {
			continue
		}
		told[stall.Reason] = true
		evidence, next := b.reasonClause(stall), reasonAdvice[stall.Reason]
		if evidence == "" {
			evidence, next = b.whyUnknown(stall)
		} else if f.reasonClause == "" && stall == stalls[0] {
			f.reasonClause = evidence
		}
		label := "Reason: "
		if len(stalls) > 1 && slices.ContainsFunc(stalls, func(other *model.Incident) bool { return other.Reason != stall.Reason }) {
			label = "Reason at " + b.timeOf(stall.Start).Format(time.TimeOnly) + ": "
		}
		f.Evidence, f.Next = append(f.Evidence, clean(label+evidence+".", maxMessage)), cmp.Or(f.Next, next)
	}
	if b.stats.Requests == 0 && !slices.ContainsFunc(stalls, func(stall *model.Incident) bool { return stall.Work != nil }) {
		f.Evidence = append(f.Evidence, "In blocks alone, a paused API server would look the same. An audit log tells them apart.")
	}
}

// whyUnknown says what etcd's log has to say of a stall that has no reason.
func (b *Builder) whyUnknown(stall *model.Incident) (evidence, next string) {
	isGiven, isCovered := false, stall.SlowInStorage > 0
	for _, s := range b.servers {
		if s.isStorage {
			start := b.timeOf(stall.Start)
			isGiven, isCovered = true, isCovered || (!s.First.After(start) && start.Sub(s.Last) <= quietEtcd)
		}
	}
	switch {
	case stall.SlowInStorage > 0:
		return "not known; etcd's log has slow requests then, but no slow disk, defragmentation or election",
			"etcd itself was slow. Check its host's CPU and memory for that time, and what it was asked to read."
	case isCovered:
		return "not known; etcd's log is silent about that time",
			"A silent etcd points at the network between it and the API server, or at its host. Check both, and that every member's log was given."
	case isGiven:
		return "not known; the log of etcd that was given does not cover that time", "Add the logs of all etcd members for that time."
	}
	return "not known; etcd's log was not given",
		"Add the logs of all etcd members for that time: they show a slow disk, a defragmentation or an election."
}

func (b *Builder) wordSlowStorage(i *model.Incident, f *Finding) {
	f.Title = b.title(i, f)
	f.Evidence = []string{"Longest: " + workClause(i.Work) + ". No stall of the API server's requests shows it."}
	f.Next = "Check the disk and the CPU of storage's host, and the size of what was read."
	if i.Work.Kind == model.WorkSync {
		f.Next = reasonAdvice[model.ReasonDisk]
	}
}

func (b *Builder) wordEtcdFailure(i *model.Incident, f *Finding) {
	failures("", "For example", "")(b, i, f)
	b.explainEtcdFailures(f, []*model.Incident{i}, i.ErrorTypes)
}

// explainEtcdFailures says what to check next, and what is known already.
func (b *Builder) explainEtcdFailures(f *Finding, incidents []*model.Incident, errorTypes model.Counts) {
	isStopped := func(i *model.Incident) bool { return i.StorageStopped > 0 }
	f.Next = "Check whether etcd was running and had a leader at that time."
	if errorTypes[string(model.ErrTooLarge)] == f.Count {
		f.Next = "Find the client that wrote it. By default etcd takes at most 1.5 MiB in one request."
	}
	stopped := slices.IndexFunc(incidents, isStopped)
	if stopped < 0 {
		return
	}
	f.reasonClause = b.stopClause(incidents[stopped])
	f.Evidence = append(f.Evidence, "Just before, "+f.reasonClause+".")
	if !slices.ContainsFunc(incidents, func(i *model.Incident) bool { return !isStopped(i) }) {
		f.Next = "That was a planned stop. Find out who or what stopped it: a shutdown, an upgrade, or the kubelet."
	}
}

// etcdFailureClause says how calls to etcd failed, by their errors.
func etcdFailureClause(errorTypes model.Counts, failed int) string {
	switch failed {
	case errorTypes[string(model.ErrTooLarge)]:
		return "a client sent an object that is too large for etcd"
	case errorTypes[string(model.ErrTimeout)]:
		return "etcd did not answer " + count(failed, "call") + " in time"
	case errorTypes[string(model.ErrConnectionRefused)]:
		return "etcd refused connections " + times(failed)
	}
	return "calls or connections to etcd failed " + times(failed)
}

// ownFailureClause says what went wrong by the log of etcd or kine itself.
func ownFailureClause(i *model.Incident) string {
	switch {
	case i.ErrorTypes[string(model.ErrNoLeader)] > 0:
		return "an etcd member had no leader"
	case i.ErrorTypes[string(model.ErrUnreachable)] == i.Count:
		return "an etcd member could not reach another " + times(i.Count)
	case i.ErrorTypes[string(model.ErrTimeout)] == i.Count:
		return i.Servers[0].Service + " timed out " + times(i.Count)
	}
	return fmt.Sprintf("%s logged %s of its own", i.Servers[0].Service, count(i.Count, "failure"))
}
