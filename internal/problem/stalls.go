package problem

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file has the slowness that detectors find in traces and in the times of all requests.

const (
	diskAdvice            = "Check the disk of that etcd member, and what else wrote to it then. etcd needs syncs of under 10 ms."
	defragmentationAdvice = "A member answers nothing while it defragments. Do it for one member at a time, when the cluster is quiet."
	electionAdvice        = "Check why etcd lost its leader: a member that ended or froze, or the network between the members."
	heavyClientAdvice     = "Make that client page its lists or use a watch, or give it a FlowSchema with a small priority level of its own."
	memberDownAdvice      = "Read the end of that member's log, and its host's. A killed process logs nothing: look for a failed probe or a lack of memory."
	quorumAdvice          = "Bring those members back, and find what they share: a host, a disk, a rollout. If they are lost for good, restore a snapshot."
	partitionAdvice       = "Check the network between that member's host and the others on the peer port, usually 2380, and its firewall."
	haRun                 = "clusters/ha-faults/logs"
	labRun                = "incidents/v1.33-default/logs"
)

// stall makes the row of a stall: a stretch in which several requests waited on storage together.
func stall(p Problem) *Problem {
	p.Kind, p.Calm, p.Breaks, p.UsualAt = StorageStall, briefCalm, p.Breaks|Calls|Seats|API, model.EtcdStops|model.APIServerStops|model.HostWakes
	// A request that takes under a second meets the latency objective of Kubernetes.
	p.Warning = []Bar{{Longest: time.Second}, {Total: feltRequest}}
	// Short stalls time no client out, so it takes more of them to make the API unusable.
	p.Critical = []Bar{{Total: halfADeadline, Longest: feltRequest}, {Total: 2 * halfADeadline}}
	return &p
}

// slowWork makes the row of what storage's own log shows, where no stall does.
func slowWork(p Problem) *Problem {
	p.Kind, p.Calm, p.Breaks = SlowStorage, briefCalm, p.Breaks|Calls|Seats|API
	p.Critical = []Bar{{Longest: halfADeadline}}
	return &p
}

// aSecond is the length from which etcd itself calls a sync slow.
var aSecond = []Bar{{Longest: time.Second}}

// The problems that the Timeline finds in all requests of a server.
var (
	Pause = &Problem{
		Kind: ServerPaused, Calm: briefCalm, Breaks: Calls | Seats | API, Warning: always, Critical: []Bar{{Total: halfADeadline}},
		Title:   "the API server[ {host}] {paused} for {up to}",
		Meaning: "The server's process was frozen or got too little CPU. Its requests then blame whatever they were doing, so they are given no cause.",
		Advice:  "Check the server's host for that time: CPU limits and steal time, memory and swap, a snapshot or migration of its VM.",
		Sample:  labRun,
	}
	ListFlood = &Problem{
		Kind: HeavyClient, Reason: "lists", Calm: briefCalm, Apart: BySubject, Breaks: Calls | Seats | API, Warning: always,
		Title:   "{client} flooded the server with lists",
		Meaning: "One client kept several lists without a limit under way, which took most of the server's time.",
		Advice:  heavyClientAdvice,
		Sample:  labRun,
	}
	WriteStorm = &Problem{
		Kind: HeavyClient, Reason: "writes", Calm: briefCalm, Apart: BySubject, Breaks: Calls | Seats | API, Warning: always,
		Title:   "{client} flooded the server with writes",
		Meaning: "One client kept many writes under way, far more than it usually sends, and the requests of others became slow.",
		Advice:  "Find why that client writes so much, such as two controllers that undo each other. Lower its rate, or give it a FlowSchema with a small priority level of its own.",
		Sample:  "clusters/plugins/logs",
	}
	FullQueue = &Problem{
		Kind: HeavyClient, Reason: "queue", Calm: briefCalm, Apart: BySubject, Breaks: Seats | API, Warning: always,
		Title:   "{client} filled its priority level's queue",
		Meaning: "One client sent far more than usual, and took the seats that it shares with others in API Priority and Fairness.",
		Advice:  heavyClientAdvice,
		Sample:  labRun,
	}
)

var stalls = []*Problem{
	stall(Problem{
		Reason: model.ReasonDisk, Breaks: Datastore,
		Title:   "{disk} took {work} to sync; {requests} waited, for up to {longest wait}",
		Meaning: "Requests waited together, and etcd's log shows a slow sync at that time. No write is answered before it is on disk.",
		Advice:  diskAdvice, Sample: labRun,
	}),
	stall(Problem{
		Reason: model.ReasonDefragmentation, Breaks: Datastore,
		Title:   "{member} took {work} to defragment; {requests} waited, for up to {longest wait}",
		Meaning: "Requests waited together while a member of etcd rewrote its database.",
		Advice:  defragmentationAdvice, Sample: labRun,
	}),
	stall(Problem{
		Reason: model.ReasonElection, Breaks: Datastore,
		Title:   "etcd elected a new leader[ while {hung leader} hung]; {requests} waited, for up to {longest wait}",
		Meaning: "Requests waited together while etcd had no leader.",
		Advice:  electionAdvice, Sample: labRun,
	}),
	stall(Problem{
		Reason: model.ReasonMemberDown, Breaks: Datastore,
		Title:   "{requests} waited for {member}, for up to {longest wait}",
		Meaning: "Requests waited together while the member of etcd that their server uses was down.",
		Advice:  memberDownAdvice, Sample: haRun,
	}),
	stall(Problem{
		Reason: model.ReasonQuorumLost, Breaks: Datastore,
		Title:   "{requests} waited for a quorum, for up to {longest wait}",
		Meaning: "Requests waited together while too few members of etcd ran to elect a leader.",
		Advice:  quorumAdvice, Sample: haRun,
	}),
	stall(Problem{
		Reason: model.ReasonPartition, Breaks: Datastore,
		Title:   "{requests} waited while {member} {was} cut off, for up to {longest wait}",
		Meaning: "Requests waited together while a member of etcd could not reach the others: their server's member, or the leader.",
		Advice:  partitionAdvice, Sample: haRun,
	}),
	stall(Problem{
		Reason:  model.ReasonLoad,
		Title:   "storage stalled under the load of {client}; {requests} waited, for up to {longest wait}",
		Meaning: "Requests waited together while one client kept storage busy.",
		Advice:  heavyClientAdvice, Sample: "incidents/v1.29-default/logs",
	}),
	stall(Problem{
		Reason: model.ReasonUnknown, Shows: Datastore,
		Title:          "storage stalled[ {repeats}] for {up to}; {requests} waited",
		TitleOfMembers: "{member} was slow, and storage stalled[ {repeats}] for {up to}; {requests} waited",
		Meaning:        "Several requests waited on storage together, and the logs do not say why. A frozen etcd and a broken network look alike.",
		Advice:         "Read the logs of all etcd members for that time, and check their hosts and the network path to them.",
		Sample:         "field/etcd-stalls.log",
	}),
	slowWork(Problem{
		Reason: model.ReasonDisk, Breaks: Datastore, Warning: aSecond,
		Title:   "{disk} took {up to} to sync[, {repeats}]",
		Meaning: "etcd's log shows a sync of over a second. No write is answered before it is on disk.",
		Advice:  diskAdvice, Sample: "problems/slow_storage-disk.log",
	}),
	slowWork(Problem{
		Reason: model.ReasonDefragmentation, Breaks: Datastore, Warning: aSecond, UsualAt: model.EtcdStarts,
		Title:   "{member} took {up to} to defragment",
		Meaning: "A member of etcd rewrote its database.",
		Advice:  defragmentationAdvice, Sample: "incidents/v1.33-default/logs/etcd-*",
	}),
	slowWork(Problem{
		Reason: model.ReasonElection, Breaks: Datastore, Warning: always, UsualAt: etcdStartOrStop | model.HostWakes,
		Title:   "etcd elected a new leader",
		Meaning: "etcd takes no writes while it has no leader.",
		Advice:  electionAdvice, Sample: "incidents/v1.33-default/logs/etcd-*",
	}),
	slowWork(Problem{
		// The trace that follows this warning is missing from an excerpt, and from a log of warnings alone.
		Signs: []Sign{{From: Storage, Begins: "apply request took too long"}}, LengthField: "took",
		Warning: []Bar{{Longest: feltRequest}, {Count: runOfFailures, Longest: time.Second}},
		Shows:   Datastore, UsualAt: model.EtcdStops | model.HostWakes,
		Title:          "{program} logged {count slow operation}, of up to {longest}",
		TitleOfMembers: "{member} was slow, and etcd logged {count slow operation}, of up to {longest}",
		Meaning:        "Storage's own log has slow requests. That shows that it was slow, not why.",
		Advice:         "Check the disk and the CPU of storage's host, and the size of what was read.",
		Sample:         "cases/kine-slow-sql.log",
	}),
	Pause, ListFlood, WriteStorm, FullQueue,
}
