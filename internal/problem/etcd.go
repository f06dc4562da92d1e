package problem

import (
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// peer finds the member that a line of etcd is about.
var peer = []Capture{{Field: "remote-peer-id"}, {Field: "remote-member-id"}, {Field: "peer-id"}, {After: "peer ", Until: " "}}

const etcdStartOrStop = model.EtcdStarts | model.EtcdStops

// lastingFailures are failures of storage that clients did not get past by one retry, or that the logs end in.
var lastingFailures = []Bar{{Count: runOfFailures, Lasting: halfADeadline}, {Count: runOfFailures, IsOngoing: true}}

// LateHeartbeat also tells which member was the slow one in a stall.
var LateHeartbeat = &Problem{
	Kind: OtherTrouble, Reason: "late_heartbeat",
	Signs: []Sign{{From: Storage, Begins: "leader failed to send out heartbeat on time"}, {From: Storage, Begins: "failed to send out heartbeat on time"}},
	// The leader logs one line for each peer.
	Calm: 30 * time.Second, Warning: []Bar{{Count: 10}, {Longest: feltRequest}}, Shows: Calls, UsualAt: etcdStartOrStop | model.HostWakes,
	Title:   "etcd's leader was late with a heartbeat {times}[: by {delay}]",
	Meaning: "The leader was held up, by its disk or for lack of CPU. If it is late by a second, the others elect a new one.",
	Advice:  "Check the disk and the CPU of the leader's host.",
	Sample:  "problems/other_trouble-late_heartbeat.log",
}

var etcd = []*Problem{
	{
		Kind: EtcdFailure, Reason: "corrupt",
		Signs: []Sign{
			{From: Storage, Any: []string{
				"found hash mismatch", "found different hash values", "failed compaction hash check", "Detected compaction hash mismatch", "CORRUPT",
			}},
			{Has: []string{"etcdserver: corrupt cluster"}},
		},
		Calm: backOffCalm, Critical: always, Breaks: storage,
		Title:   "etcd found that its members' data differs, and refuses requests as corrupt",
		Meaning: "The hashes of two members differ at one revision. etcd raises its CORRUPT alarm, and serves no reads or writes until that is disarmed.",
		Advice:  "Save each member's data. Find the odd one with etcdctl endpoint hashkv, remove it and add it again, or restore a snapshot. Then run etcdctl alarm disarm.",
		Sample:  "problems/etcd_failure-corrupt.log",
	},
	{
		Kind: EtcdFailure, Reason: "member_removed",
		Signs: []Sign{{From: Storage, Any: []string{"permanently removed from the cluster", "data-dir used by this member must be removed"}}},
		Calm:  backOffCalm, Apart: ByServer, Warning: always, Breaks: Peers | storage,
		Title:   "the etcd member {server} was removed from its cluster, and has stopped",
		Meaning: "A member that was removed can never come back with its old data.",
		Advice:  "If it should be a member, add it again with etcdctl member add, and start it with an empty data directory.",
		Sample:  "problems/etcd_failure-member_removed.log",
	},
	{
		Kind: EtcdFailure, Reason: "cluster_id_mismatch",
		Signs: []Sign{{From: Storage, Has: []string{"cluster ID mismatch"}, Subject: append([]Capture{{Field: "remote-peer-server-name"}}, peer...)}},
		Calm:  retryCalm, Warning: always, Breaks: Peers | storage,
		Title:   "{server} and its peers belong to different etcd clusters, so they ignore each other: cluster ID mismatch",
		Meaning: "A member's data directory is of another cluster than its peers' are. It was started as a new cluster, or restored alone.",
		Advice:  "Compare the cluster IDs with etcdctl endpoint status -w json. Remove the odd member, add it again, and start it with an empty data directory.",
		Sample:  "problems/etcd_failure-cluster_id_mismatch.log",
	},
	{
		Kind: StorageFull, Reason: "disk",
		Signs: []Sign{{From: Storage, Has: []string{"no space left on device"}}},
		Calm:  retryCalm, Critical: always, Breaks: storage,
		Title:   "the disk of {server} is full",
		Meaning: "The file system under the data directory has no room. That is not etcd's quota.",
		Advice:  "Free space on that disk, or make it larger.",
		Sample:  "problems/storage_full-disk.log",
	},
	{
		Kind: StorageFull,
		Signs: []Sign{
			{Event: model.EtcdFailure, Errors: []model.ErrorType{model.ErrNoSpace}},
			{Event: model.RequestFailure, Errors: []model.ErrorType{model.ErrNoSpace}},
			{Event: model.LeaseFailure, Errors: []model.ErrorType{model.ErrNoSpace}},
		},
		Calm: retryCalm, Critical: always, Breaks: Calls | API,
		Title:   "etcd was out of space, and refused writes",
		Meaning: "etcd's database has reached its quota. Writes fail at once, and reads work.",
		Advice:  "Compact and defragment every member, or raise --quota-backend-bytes; then run etcdctl alarm disarm. Until then writes fail and reads work.",
		Sample:  "cases/etcd-nospace.log",
	},
	{
		Kind: EtcdFailure, Reason: "too_large", Signs: []Sign{{Event: model.EtcdFailure, Errors: []model.ErrorType{model.ErrTooLarge}}},
		Calm: retryCalm, Warning: always, Breaks: Objects,
		Title:   "a client sent an object that is too large for etcd[, {repeats}]",
		Meaning: "etcd works, and has refused one write for its size.",
		Advice:  "Find the client that wrote it. By default etcd takes at most 1.5 MiB in one request.",
		Sample:  "cases/object-too-large.log",
	},
	{
		Kind: EtcdPeerFailure, Reason: "clock_drift",
		Signs: []Sign{{From: Storage, Begins: "prober found high clock drift", Subject: peer}, {From: Storage, Begins: "the clock difference against peer ", Subject: peer}},
		Calm:  retryCalm, Warning: append([]Bar{{Count: 2, IsOngoing: true}}, aRun...),
		Title:   "the clock of the etcd member {subject} differs from its peer's by over a second",
		Meaning: "etcd works with clocks that differ, but leases, certificates and tokens run out at the wrong time.",
		Advice:  "Check the time service on the hosts of all members.",
		Sample:  "problems/etcd_peer_failure-clock_drift.log",
	},
	{
		Kind: EtcdPeerFailure, Reason: model.ReasonUnreachable,
		Signs: []Sign{
			{From: Storage, Event: model.EtcdFailure, Errors: []model.ErrorType{model.ErrUnreachable}, When: isOfEtcd, Subject: peer},
			{From: Storage, Begins: "failed to reach the peer URL", Subject: peer},
			{From: Storage, Begins: "failed to get version", Subject: peer},
			{From: Storage, Begins: "cannot get the version of member ", Subject: []Capture{{After: " of member ", Until: " "}}},
			{From: Storage, Begins: "failed to reach the peerURL(", Subject: []Capture{{After: " of member ", Until: " "}}},
		},
		// It breaks nothing by itself. A member that is known to be down or cut off has an incident of its own.
		Calm: 15 * time.Second, Warning: []Bar{{Lasting: 3 * time.Second}, {IsOngoing: true}}, Shows: Peers, UsualAt: etcdStartOrStop,
		Title:   "{server} could not reach another member[, {subject},] {times}",
		Meaning: "One member of etcd gets no answer from another. The cluster works while most of its members reach each other.",
		Advice:  "Check that the other member runs, and the network between the two on the peer port, usually 2380.",
		Sample:  "problems/etcd_peer_failure-unreachable.log",
	},
	{
		Kind: EtcdPeerFailure, Reason: model.ReasonNoLeader,
		Signs: []Sign{
			{From: Storage, Event: model.EtcdFailure, Errors: []model.ErrorType{model.ErrNoLeader}},
			{From: Storage, Has: []string{"stepped down to follower since quorum is not active"}},
			{From: Kubernetes, Event: model.EtcdFailure, Has: []string{"etcdserver: no leader"}},
		},
		Calm: 15 * time.Second, Critical: always, Shows: Datastore, Breaks: Calls | Seats | API, UsualAt: etcdStartOrStop,
		Title:   "an etcd member had no leader: it reached no quorum",
		Meaning: "A member that does not hear from most of the cluster can elect no leader, and serves nobody.",
		Advice:  "Check that most members run and reach each other. If most are lost for good, restore a snapshot.",
		Sample:  "problems/etcd_peer_failure-no_leader.log",
	},
	{
		Kind: EtcdPeerFailure, Reason: "timeout",
		Signs: []Sign{{From: Storage, Event: model.EtcdFailure, Errors: []model.ErrorType{model.ErrTimeout}, When: isOfEtcd}},
		Calm:  30 * time.Second, Warning: always, Critical: lastingFailures, Shows: Datastore, Breaks: Calls | API, UsualAt: etcdStartOrStop | model.HostWakes,
		Title:   "{server} timed out {times} waiting for its cluster to agree",
		Meaning: "A member of etcd needs the leader and most members for each request, and got no answer in time.",
		Advice:  "Check that most members run and reach each other, and the disk and the CPU of each.",
		Sample:  "problems/etcd_peer_failure-timeout.log",
	},
	{
		Kind: EtcdFailure, Reason: model.ReasonMemberDown,
		Signs: []Sign{{From: Kubernetes, Event: model.EtcdFailure, Errors: []model.ErrorType{model.ErrConnectionRefused}, Subject: dialedAddress}},
		// gRPC waits longer before each new try, up to two minutes.
		Calm: 2 * retryCalm, Warning: always, Critical: lastingFailures, Shows: Peers, Breaks: storage,
		UsualAt:        startOrStop | model.EtcdStops,
		Title:          "{storage}[ at {subject}] was down: it refused connections {times}",
		TitleOfMembers: "{member} was down[ {repeats}] for {up to}",
		Meaning:        "The other members of etcd found one gone, or nothing listens at the address of the API server's storage. An API server that has no other member serves nobody meanwhile.",
		Advice:         "Check whether {storage} was running at that time, and read the end of its log.",
		Sample:         "cases/etcd-down-other-port.log",
	},
	{
		Kind: EtcdFailure, Reason: model.ReasonQuorumLost,
		Calm: briefCalm, Critical: always, Shows: Peers, Breaks: storage, UsualAt: model.EtcdStops,
		Title:   "etcd lost its quorum[ {repeats}] for {up to}: {member} {was} down",
		Meaning: "Half of the members or more were down or frozen at once. The rest can elect no leader, and serve nobody.",
		Advice:  quorumAdvice, Sample: haRun,
	},
	{
		Kind: EtcdFailure, Reason: model.ReasonPartition,
		Calm: briefCalm, Warning: always, Shows: Peers, Breaks: storage, UsualAt: model.HostWakes,
		Title:   "{member} {was} cut off from the other members[ {repeats}] for {up to}",
		Meaning: "One member ran and found no leader, while the others had one. It serves nobody meanwhile, and neither does an API server that has no other member.",
		Advice:  partitionAdvice, Sample: haRun,
	},
	{
		Kind: EtcdFailure, Signs: []Sign{{Event: model.EtcdFailure}},
		Calm: 30 * time.Second, Warning: []Bar{{Count: 2}}, Critical: lastingFailures, Shows: Calls, Breaks: API,
		UsualAt: anyOccasion | model.EtcdStarts,
		Title:   "calls to {storage} failed {times}[: {error type}]",
		Meaning: "Storage did not answer in time, or answered with an error.",
		Advice:  "Read the log of {storage} for that time, and check its disk, its CPU and the network path to it.",
		Sample:  "cases/etcd-frozen-no-blocks.log",
	},
	LateHeartbeat,
	{
		Kind: OtherTrouble, Reason: "reads_wait", Signs: []Sign{{From: Storage, Begins: "waiting for ReadIndex response took too long"}},
		// A read that waits logs this every half second.
		Calm: briefCalm, Warning: []Bar{{Count: 10, Lasting: halfADeadline}}, Shows: Datastore | Calls, UsualAt: etcdStartOrStop | model.HostWakes,
		Title:   "reads of etcd waited too long for the leader {times}",
		Meaning: "Each read asks the leader for the latest state. The leader is held up by its disk or its CPU, or most members do not answer.",
		Advice:  "Check the disk and the CPU of the leader's host, and that most members run.",
		Sample:  "problems/other_trouble-reads_wait.log",
	},
	{
		Kind: OtherTrouble, Reason: "etcd_check_failed",
		Signs: []Sign{
			{Begins: "etcd check failed: ", When: wasConnected},
			{Begins: "etcd-readiness check failed: ", When: wasConnected},
			{Begins: "etcd,etcd-readiness check failed: ", When: wasConnected},
		},
		Calm: 30 * time.Second, Warning: aRun, Shows: Calls, UsualAt: anyOccasion,
		Title:   "the API server failed its health check of etcd {times}",
		Meaning: "Storage did not answer the server's own probe within 2 s. The load balancer or the kubelet may then take the server out.",
		Advice:  "Read the log of {storage} for that time.",
		Sample:  "problems/other_trouble-etcd_check_failed.log",
	},
}

func isOfEtcd(e *model.Event) bool { return e.Server.Program() == model.Etcd }

// wasConnected leaves out a server that has not connected yet, as one that starts.
func wasConnected(e *model.Event) bool { return !strings.Contains(e.Summary, "not yet established") }
