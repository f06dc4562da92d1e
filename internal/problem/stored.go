package problem

import (
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

var cachedResource = []Capture{{After: "cacher (", Until: ")"}}

// stored holds the faults in what etcd keeps, and in what it needs from its host.
var stored = []*Problem{
	{
		Kind: WatchCacheFailure, Reason: "undecodable",
		Signs: []Sign{{
			Event: model.WatchCacheFailure, Subject: cachedResource,
			Any: []string{"proto: ", `no kind "`, "not decodable", "couldn't get version/kind", "json: cannot unmarshal", "request to convert CR from an invalid group/version"},
		}},
		Calm: retryCalm, Apart: BySubject, Warning: aRun, Critical: persisting, Breaks: Objects,
		Title:   "the API server cannot decode a stored object[ of {subject}], so that resource cannot be listed",
		Meaning: "An object in storage is damaged, or is of a version that the server or the resource's definition no longer has.",
		Advice:  "Put that version back, and write the objects again. If one is damaged, take a backup and delete its key from storage.",
		Sample:  "problems/watch_cache_failure-undecodable.log",
	},
	{
		Kind: WatchCacheFailure, Reason: "too_large",
		Signs: []Sign{{Event: model.WatchCacheFailure, Has: []string{"message larger than max"}, Subject: cachedResource}},
		Calm:  retryCalm, Apart: BySubject, Warning: always, Critical: persisting, Breaks: Objects,
		Title:   "the objects[ of {subject}] are together too large to be read from storage",
		Meaning: "One answer of storage can hold 2 GiB. The watch cache needs more than that, and never fills.",
		Advice:  "Delete objects of that resource, listing them in small pages. Find what creates so many.",
		Sample:  "problems/watch_cache_failure-too_large.log",
	},
	{
		Kind: EtcdFailure, Reason: "file_locked",
		Signs: []Sign{{From: Storage, Begins: "db file is flocked by another process"}, {From: Storage, Begins: "another etcd process is using "}},
		Calm:  backOffCalm, Apart: ByServer, Warning: []Bar{{IsOngoing: true}, {Count: runOfFailures}},
		Title:   "etcd waited over 10 s to open its database: another process holds it, or it is slow to read",
		Meaning: "etcd does not serve until it has opened and locked its database's file.",
		Advice:  "Look for a second etcd with the same data directory. If there is none, wait: a large file takes time.",
		Sample:  "problems/etcd_failure-file_locked.log",
	},
	{
		Kind: OtherTrouble, Reason: "no_addresses",
		Signs: []Sign{{From: Kubernetes, Any: []string{"no remaining CIDRs left to allocate", "failed to allocate a serviceIP: range is full"}}},
		Calm:  backOffCalm, Warning: aRun,
		Title:   "the cluster has run out of addresses for nodes or Services: {error}",
		Meaning: "Each node takes a part of the range for pods, and each Service one address of its own range. New ones get none.",
		Advice:  "Delete the nodes or Services that are not in use, or make --cluster-cidr or --service-cluster-ip-range larger.",
		Sample:  "problems/other_trouble-no_addresses.log",
	},
	{
		Kind: OtherTrouble, Reason: "few_descriptors",
		Signs: []Sign{{From: Storage, Begins: "80% of file descriptors are used"}, {From: Storage, Begins: "80% of the file descriptor limit is used"}},
		// etcd looks every ten minutes.
		Calm: 11 * time.Minute, Apart: ByServer, Warning: always,
		Title:   "etcd has used 80% of its file descriptors",
		Meaning: "When all are used, etcd takes no connection, and ends at the next file that it must open.",
		Advice:  "Find the client that holds so many connections, or raise the limit.",
		Sample:  "problems/other_trouble-few_descriptors.log",
	},
	{
		Kind: EtcdPeerFailure, Reason: "messages_dropped",
		Signs: []Sign{
			{From: Storage, Begins: "dropped internal Raft message", Subject: peer},
			{From: Storage, Begins: "dropped Raft message", Subject: peer},
			{From: Storage, Begins: "dropped internal raft message"},
		},
		Calm: 15 * time.Second, Warning: []Bar{{Count: 10, Lasting: 3 * halfADeadline}}, Shows: Peers | Datastore, UsualAt: etcdStartOrStop | model.HostWakes,
		Title:   "{server} dropped {count message} between itself and another member[, {subject}]",
		Meaning: "A buffer between two members was full. One of them is frozen or slow, or the network is.",
		Advice:  "Check the other member, and the network between the two.",
		Sample:  "problems/etcd_peer_failure-messages_dropped.log",
	},
}
