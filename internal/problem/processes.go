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
		Meaning: "The program was told to stop, did so in order, and came back. That is how an upgrade looks.",
		Advice:  "Nothing, if it was meant. The kubelet also stops a program in order when its liveness probe fails.",
		Sample:  "problems/restart-planned.log",
	}
	RestartOfHost = &Problem{
		Kind: Restart, Reason: "reboot", Calm: time.Minute,
		Title:   "{program} started together, as after a reboot",
		Meaning: "Storage and the API server started again within seconds of each other, so their host or its runtime did.",
		Advice:  "Nothing, if it was meant.",
		Sample:  "problems/restart-reboot.log",
	}
	HostSlept = &Problem{
		Kind: ServerPaused, Reason: "host_slept", Calm: briefCalm,
		Title:   "the host was asleep or suspended for about {longest}",
		Meaning: "All logs fell silent, etcd's regular compactions too, and the same processes went on later. Tokens and leases that ran out meanwhile fail for a few minutes.",
		Advice:  "Nothing, on a laptop. On a server, find who paused its virtual machine.",
		Sample:  "problems/server_paused-host_slept.log",
	}
)

// exit makes the row of a program that ended on an error. Once, and back at once, is no outage unless the API went with it.
func exit(p Problem) *Problem {
	p.Calm, p.Apart, p.EndsProcess = backOffCalm, ByServer, true
	p.Warning, p.Critical = always, []Bar{{IsDown: true}, {Count: runOfFailures}}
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

const (
	startFailureTitle = "{program} could not start[ {repeats}]: {error}"
	fatalErrorTitle   = "{program} ended on an error[ {repeats}]: {error}"
	// The programs of a new host start side by side, and some give up once before the API server is ready.
	atBoot, bootTime = model.APIServerStarts | model.EtcdStarts, 2 * time.Minute
)

var processes = []*Problem{
	misconfiguration("bad_flag", "The program was given a flag that it does not have, or a value that it does not take.",
		"Correct the flag in its manifest or unit. After an upgrade, the release notes list the flags that were removed.",
		"unknown flag: ", "flag provided but not defined", `invalid argument "`, "unrecognized feature gate", "unknown shorthand flag"),
	misconfiguration("port_in_use", "Another process listens on the program's port.",
		"Find it with ss -ltnp. It is often an earlier instance that has not ended.", "address already in use"),
	misconfiguration("wrong_token", "k3s or RKE2 was given another token than the one with which the cluster's data was encrypted, or than its server has.",
		"Give it the cluster's own token, which is in server/token of the data directory of a server or of a backup.",
		"encrypted with different token", "token CA hash does not match", "failed to normalize server token"),
	exit(Problem{
		Kind: StartFailure, Reason: "dependency",
		Signs: []Sign{
			{When: failedStart, Errors: slices.Concat(noAnswer, []model.ErrorType{model.ErrTLS})},
			{When: failedStart, Any: []string{"PostStartHook ", " is forbidden: "}},
		},
		Shows: Datastore | Calls | API, UsualAt: atBoot, WarmUp: bootTime,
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
	{
		Kind: OtherTrouble, Reason: "crash_loop", IsSeenFromNodes: true,
		Signs: []Sign{{
			Has: []string{"with CrashLoopBackOff"}, Subject: []Capture{{After: `"StartContainer" for "`, Until: `"`}},
			Any: []string{`for "kube-apiserver" with`, `for "etcd" with`, `for "kube-controller-manager" with`, `for "kube-scheduler" with`},
		}},
		Calm: backOffCalm, Apart: BySubject, UsualAt: atBoot, WarmUp: bootTime,
		Warning: []Bar{{Count: runOfFailures, Lasting: 25 * time.Second}}, Critical: []Bar{{Lasting: 3 * time.Minute}},
		Title:   "the kubelet found {subject} in a crash loop",
		Meaning: "A container of the control plane keeps ending, and the kubelet waits longer before each start.",
		Advice:  "Read the log of its last run: crictl ps -a, then crictl logs.",
		Sample:  "problems/other_trouble-crash_loop.log",
	},
	RestartUnannounced, RestartLoop, RestartAfterExit, RestartPlanned, RestartOfHost, HostSlept,
}
