package problem

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// The problems that the Timeline finds in the order of starts and stops.
var (
	RestartUnannounced = &Problem{
		Kind: Restart, Calm: 15 * time.Second, Apart: ByServer, EndsProcess: true,
		// The controller manager logs nothing at a clean stop, and another instance or its own restart takes over.
		Warning: []Bar{{IsVital: true}, {Count: runOfFailures}}, Critical: []Bar{{Count: runOfFailures, IsVital: true}},
		Title:   "{program} restarted[ {repeats}]",
		Meaning: "The program started again, and the log shows no end of its earlier life. It was killed, or lines are missing.",
		Advice:  "Read the last lines before the start. A killed process logs none: check the node's log for a failed probe or a lack of memory.",
		Sample:  "incidents/v1.33-default/logs",
	}
	RestartLoop = &Problem{
		Kind: Restart, Reason: "crash_loop", Calm: backOffCalm, Apart: ByServer, EndsProcess: true, Critical: always, Shows: Datastore,
		Title:   "{program} keeps restarting",
		Meaning: "The program has started four times or more within a quarter of an hour, and has not said why it ended.",
		Advice:  "Find what ends it: the kubelet's or systemd's log names a failed probe, a timeout or a lack of memory.",
		Sample:  "problems/restart-crash_loop.log",
	}
	RestartAfterExit = &Problem{
		Kind: Restart, Reason: "after_exit", Calm: backOffCalm, Apart: ByServer, Shows: OwnProcess,
		Title:   "{program} restarted[ {repeats}]",
		Meaning: "The program was started again after it had ended by itself.",
		Advice:  "Look at why it ended.",
		Sample:  "problems/restart-after_exit.log",
	}
	RestartPlanned = &Problem{
		Kind: Restart, Reason: "planned", Calm: briefCalm, Apart: ByServer,
		Title:   "{program} was stopped and started again",
		Meaning: "The program was told to stop, did so in order, and came back. That is how an upgrade or a restart of the host looks.",
		Advice:  "Nothing, if it was meant. The kubelet also stops a program in order when its liveness probe fails.",
		Sample:  "problems/restart-planned.log",
	}
	RestartOfHost = &Problem{
		Kind: Restart, Reason: "reboot", Calm: time.Minute,
		Title:   "{program} started anew, as after a reboot",
		Meaning: "Several programs started again within seconds of each other, or after all had been silent. So their host or its runtime did.",
		Advice:  "Nothing, if it was meant.",
		Sample:  "problems/restart-reboot.log",
	}
	Rollout = &Problem{
		Kind: PlannedStop, Reason: "rollout", Calm: briefCalm,
		Signs:   []Sign{{Begins: `Writing static pod manifest "`, Subject: []Capture{{After: "/manifests/", Until: "-pod.yaml"}}}},
		Title:   "a new revision of a static pod was rolled out[ {repeats}]",
		Meaning: "OpenShift's installer wrote a new manifest. The kubelet then replaces the pod, whose log is deleted with it.",
		Advice:  "Nothing, if the new pod serves within minutes.",
		Sample:  "problems/planned_stop-rollout.log",
	}
	HostSlept = &Problem{
		Kind: ServerPaused, Reason: "host_slept", Calm: briefCalm,
		Signs:   []Sign{{From: Storage, Begins: "request stats", When: func(e *model.Event) bool { return SleepIn(e).Length() > time.Minute }}},
		Title:   "the host was asleep or suspended for about {longest}",
		Meaning: "All logs fell silent, etcd's regular compactions too, and the same processes went on later. Tokens and leases that ran out meanwhile fail for a few minutes.",
		Advice:  "Nothing, on a laptop. On a server, find who paused its virtual machine.",
		Sample:  "problems/server_paused-host_slept.log",
	}
)

// SleepIn returns about when the host slept during a request that etcd has logged. Go's durations leave that time out, and its dates do not.
func SleepIn(e *model.Event) model.Interval {
	start, startErr := time.Parse(time.RFC3339Nano, e.Fields.Text("start time"))
	spent, spentErr := time.ParseDuration(e.Fields.Text("time spent"))
	if startErr != nil || spentErr != nil || start.Unix() <= 0 || spent < 0 || e.Time.Sub(start) <= spent || e.At() == 0 {
		return model.Interval{}
	}
	return model.Interval{Start: model.InstantOf(start), End: e.At() - spent}
}

// exit makes the row of a program that ended on an error. Once, and back at once, is no outage unless the API went with it.
func exit(p Problem) *Problem {
	p.Calm, p.Apart, p.EndsProcess = backOffCalm, ByServer, true
	p.Critical = []Bar{{IsDown: true}, {Count: runOfFailures}}
	if p.Warning == nil {
		p.Warning = always
	}
	if p.Kind != StartFailure {
		p.Critical = append(p.Critical, Bar{IsVital: true})
	}
	return &p
}

func failedStart(e *model.Event) bool { return e.IsFailedStart }

func failedStop(e *model.Event) bool { return e.ErrorType != "" }

// misconfiguration makes the row of a start that fails on one of some texts.
func misconfiguration(reason model.Reason, meaning, advice string, texts ...string) *Problem {
	return exit(Problem{
		Kind: StartFailure, Reason: reason, Signs: []Sign{{Event: model.ProcessStop, When: failedStop, Any: texts}},
		Title: startFailureTitle, Meaning: meaning, Advice: advice, Sample: "problems/start_failure-" + string(reason) + ".log",
	})
}

func withSigns(p *Problem, signs ...Sign) *Problem {
	p.Signs = append(p.Signs, signs...)
	return p
}

const (
	startFailureTitle = "{program} could not start[ {repeats}]: {error}"
	fatalErrorTitle   = "{program} ended on an error[ {repeats}]: {error}"
	// The programs of a new host start side by side, and some give up once before the API server is ready.
	atBoot, bootTime = model.APIServerStarts | model.EtcdStarts, 2 * time.Minute
)

// failedStartOnNode is for the program that runs a node's pods. Those of the control plane may be among them.
func failedStartOnNode(e *model.Event) bool {
	program := e.Server.Program()
	return e.IsFailedStart && (program == model.Kubelet || program == model.K3sAgent || program == model.RKE2Agent || program == model.K0sWorker)
}

var processes = []*Problem{
	{
		Kind: StartFailure, Reason: "node_without_config", IsSeenFromNodes: true,
		Signs: []Sign{{When: failedStartOnNode, Has: []string{"ubelet config file", "no such file or directory"}}},
		Calm:  backOffCalm, Apart: ByServer, EndsProcess: true, Warning: []Bar{{IsDown: true}},
		Title:   startFailureTitle,
		Meaning: "A new node's kubelet fails until kubeadm has written its configuration.",
		Advice:  "Run kubeadm init or kubeadm join on that node. If one has failed, read its output.",
		Sample:  "problems/start_failure-node_without_config.log",
	},
	{
		Kind: StartFailure, Reason: "node", Signs: []Sign{{When: failedStartOnNode}}, IsSeenFromNodes: true,
		Calm: backOffCalm, Apart: ByServer, EndsProcess: true, Warning: []Bar{{IsDown: true}, {Count: runOfFailures, IsOngoing: true}}, Shows: OwnProcess,
		Title:   startFailureTitle,
		Meaning: "A node starts no pods without its kubelet, and neither the static pods of a control plane.",
		Advice:  "Correct what its last line names. If its certificate ran out while the node was off, join the node again.",
		Sample:  "problems/start_failure-node.log",
	},
	exit(Problem{
		Kind: StartFailure, Reason: "data_damaged",
		Signs: []Sign{{Event: model.ProcessStop, When: failedStop, Any: []string{
			"failed to recover v3 backend from snapshot", "recovering backend from snapshot error", "crc mismatch", "cannot be repaired", "wal: max entry size limit exceeded",
			"wal: file not found", "wal: snapshot not found", "Was the raft log corrupted", "freepages: failed to get all reachable pages", "invalid freelist page",
			"assertion failed: Page expected to be", "invalid page type", "invalid database", "database disk image is malformed", "file is not a database",
			"closed segment ", "found data inconsistency with peers",
		}}},
		Title:   "{program} ended[ {repeats}]: its stored data is damaged ({error})",
		Meaning: "The files of etcd, SQLite or dqlite cannot be read, often after a loss of power. Restarts do not help.",
		Advice:  "Copy the data directory first. If most members are healthy, remove this one and add it again, empty. Else restore a backup.",
		Sample:  "problems/start_failure-data_damaged.log",
	}),
	misconfiguration("cannot_join", "An etcd member without data does not fit the list of members that its cluster has.",
		"Remove the member with etcdctl, and add it again. Start it empty, with --initial-cluster-state=existing and the --initial-cluster that etcdctl prints.",
		"has already been bootstrapped", "member count is unequal", "error validating peerURLs"),
	withSigns(misconfiguration("bad_flag", "The program was given a flag that it does not have, or a value that it does not take.",
		"Correct the flag in its manifest or unit. After an upgrade, the release notes list the flags that were removed.",
		"unknown flag: ", "flag provided but not defined", `invalid argument "`, "unrecognized feature gate", "unknown shorthand flag",
		"flag needs an argument", "-admission-plugins plugin ", "required flag", " must be specified"),
		// etcd ends after this line, though it is not a fatal one.
		Sign{From: Storage, Begins: "failed to verify flags"}, Sign{From: Storage, Begins: "error verifying flags, "}),
	misconfiguration("wrong_address", "The program is told to listen on an address that its host does not have.",
		"Give the host its old address back. Or change the address in the flags, and issue the certificates again for it.", "cannot assign requested address"),
	misconfiguration("bad_certificate", "A certificate or a key of the program cannot be read, or the two do not belong together.",
		"Put back both files of the pair, or issue it again.",
		"private key does not match public key", "failed to find any PEM data", "does not contain any valid RSA or ECDSA", "does not contain a valid RSA or ECDSA"),
	misconfiguration("port_in_use", "Another process listens on the program's port.",
		"Find it with ss -ltnp. It is often an earlier instance that has not ended.", "address already in use"),
	misconfiguration("wrong_token", "k3s or RKE2 was given another token than the one with which the cluster's data was encrypted, or than its server has.",
		"Give it the cluster's own token, which is in server/token of the data directory of a server or of a backup.",
		"encrypted with different token", "token CA hash does not match", "failed to normalize server token", "bootstrap cluster data: not authorized",
		"failed to validate token: not authorized", "/server-bootstrap: 401 Unauthorized"),
	exit(Problem{
		Kind: StartFailure, Reason: "dependency",
		Signs: []Sign{
			{When: failedStart, Errors: slices.Concat(noAnswer, []model.ErrorType{model.ErrTLS})},
			{When: failedStart, Any: []string{"PostStartHook ", " is forbidden: ", "failed to wait for apiserver being healthy"}},
		},
		Shows: Datastore | Calls | API, UsualAt: atBoot, WarmUp: bootTime,
		// A controller that gives up once, and then runs, has lost a race at a boot that the logs may not show.
		Warning: []Bar{{IsVital: true}, {Count: 2}},
		Title:   startFailureTitle,
		Meaning: "The program gave up waiting for something that it needs: the API server for storage, the others for the API server.",
		Advice:  "Check what it waited for, and read its last lines before this one.",
		Sample:  "problems/start_failure-dependency.log",
	}),
	exit(Problem{
		Kind: StartFailure, Reason: "missing_file", Signs: []Sign{{When: failedStart, Any: []string{"no such file or directory", "permission denied"}}},
		Title:   startFailureTitle,
		Meaning: "A file that the program needs is not there, or it may not read it.",
		Advice:  "Put the file back, or correct the flag that names it. In a static pod it must also be mounted.",
		Sample:  "problems/start_failure-missing_file.log",
	}),
	exit(Problem{
		Kind: StartFailure, Signs: []Sign{{When: failedStart}},
		Title:   startFailureTitle,
		Meaning: "The program ended on an error before it served.",
		Advice:  "Correct what its last line names. Until then it does not run.",
		Sample:  "problems/start_failure.log",
	}),
	exit(Problem{
		Kind: FatalError, Reason: "write_failed",
		Signs:   []Sign{{From: Storage, Event: model.ProcessStop, Any: []string{"input/output error", "read-only file system", "no space left on device"}}},
		Title:   "{program} ended because it could not use its disk: {error}",
		Meaning: "etcd must write each change to its disk before it answers, and ends if it cannot.",
		Advice:  "Check the disk, its free space and the kernel's log. If the data is damaged, remove the member and add it again, or restore a snapshot.",
		Sample:  "problems/fatal_error-write_failed.log",
	}),
	exit(Problem{
		Kind: FatalError, Reason: "member_removed", Signs: []Sign{{From: Storage, Event: model.ProcessStop, Has: []string{"data-dir used by this member must be removed"}}},
		Title:   "{program} ended[ {repeats}]: this member was removed from its cluster",
		Meaning: "etcd ends when it learns that it is no member, and will do so at each start with that data.",
		Advice:  "Nothing, if it was meant. Else add it again with etcdctl member add, and start it with an empty data directory.",
		Sample:  "problems/etcd_failure-member_removed.log",
	}),
	exit(Problem{
		Kind: FatalError, Reason: "out_of_memory", Signs: []Sign{{Event: model.ProcessStop, When: failedStop, Any: []string{"out of memory", "cannot allocate memory", "'oom-kill'"}}},
		Title:   "{program} ran out of memory[ {repeats}]",
		Meaning: "The program asked for more memory than its host or its limit allows.",
		Advice:  "Give it more. For the API server and its storage, look for large lists just before.",
		Sample:  "problems/fatal_error-out_of_memory.log",
	}),
	exit(Problem{
		Kind: FatalError, Reason: "killed", UsualAt: model.APIServerStops,
		Signs:   []Sign{{Event: model.ProcessStop, When: failedStop, Any: []string{"code=killed, status=9/", "signal: killed", "exited with code 137"}}},
		Title:   "{program} was killed[ {repeats}]: a lack of memory is the usual reason",
		Meaning: "The program got SIGKILL. Most often the kernel sends that, for lack of memory.",
		Advice:  "Look for \"Out of memory\" in the kernel's log: journalctl -k.",
		Sample:  "problems/fatal_error-killed.log",
	}),
	exit(Problem{
		Kind: FatalError, Reason: "dependency", Signs: []Sign{{Event: model.ProcessStop, Errors: noAnswer}},
		Shows: Datastore | Calls | API, UsualAt: atBoot | anyOccasion, WarmUp: bootTime,
		Title:   fatalErrorTitle,
		Meaning: "The program ended because something that it needs did not answer.",
		Advice:  "Check what it could not reach, and read its last lines before this one.",
		Sample:  "problems/fatal_error-dependency.log",
	}),
	exit(Problem{
		Kind: FatalError, Signs: []Sign{{Event: model.ProcessStop, When: failedStop}}, UsualAt: model.APIServerStops,
		Title:   fatalErrorTitle,
		Meaning: "The program ended on an error while it was running.",
		Advice:  "Read its last lines before this one.",
		Sample:  "problems/fatal_error.log",
	}),
	exit(Problem{
		Kind: LeaderElectionLost, Signs: []Sign{{Event: model.LeaderElectionLost}},
		Shows: API, Deadline: 10 * time.Second, Breaks: OwnLease, UsualAt: anyOccasion,
		Title:   "{program} lost the leader election[ {repeats}]",
		Meaning: "A leader ends when it cannot renew its lease. Until another leads, nothing is scheduled or reconciled.",
		Advice:  "By default a leader exits after 10 s without a renewal. Check what the API server and its storage did in the 10 s before.",
		Sample:  "cases/leader-election-lost.log",
	}),
	{
		Kind: PlannedStop, Signs: []Sign{{Event: model.ProcessStop}}, Calm: 30 * time.Second,
		Title:   "{program} got a signal to stop",
		Meaning: "The program was told to stop, and did so in order.",
		Advice:  "Nothing, if it was meant. Else find who stopped it: a shutdown, an upgrade, or the kubelet after a failed probe.",
		Sample:  "cases/planned-stop-as-outage.log",
	},
	RestartUnannounced, RestartLoop, RestartAfterExit, RestartPlanned, RestartOfHost, Rollout, HostSlept,
}
