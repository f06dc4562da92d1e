package problem

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file has what clients see of trouble. Most of it is the effect of some other problem.

func wasThrottled(e *model.Event) bool {
	return e.Request != nil && e.Request.Status == http.StatusTooManyRequests
}

// returnedLate reports whether a handler has returned long after its request timed out. One whose client left returns at once.
func returnedLate(e *model.Event) bool {
	_, elapsed, _ := strings.Cut(e.Summary, "time-elapsed: ")
	elapsed, _, _ = strings.Cut(elapsed, ",")
	late, err := time.ParseDuration(cmp.Or(e.Fields.Text("timeElapsed"), elapsed))
	return err == nil && late > 10*time.Second
}

// failedChecks returns the signs of the line that lists a server's failed health checks, by the first of those.
func failedChecks(first ...string) (signs []Sign) {
	for _, check := range first {
		signs = append(signs, Sign{From: Kubernetes, Begins: check, Has: []string{" check failed: "}})
	}
	return signs
}

// The problems that the Timeline finds in single traces.
var (
	FailedRequest = &Problem{
		Kind: FailedRequests, Calm: 30 * time.Second, Warning: aRun, Shows: Objects | API, UsualAt: anyOccasion,
		Title:   "{count slow request} ended in an error",
		Meaning: "A request's block shows an error, and no log has its status.",
		Advice:  "Most failed requests show no error in their block. The audit log has every status code.",
		Sample:  "captured/v1.29/apiserver.log.gz",
	}
	SlowOperation = &Problem{
		Kind: SlowOperations, Calm: briefCalm, Shows: Objects | API, UsualAt: anyOccasion,
		// The server's own loops try again, so nobody may have felt a single one.
		Warning: []Bar{{Longest: halfADeadline, IsVital: true}, {Count: runOfFailures, Longest: feltRequest, IsVital: true}},
		Title:   "{count slow operation} other than API requests took {up to}[: {subject}]",
		Meaning: "A Trace block is of background work, or of a call whose request was not logged.",
		Advice:  "Open the slowest with klogtrace show. If it is a call to a webhook, check the load on the webhook's pods.",
		Sample:  "cases/call-without-request.log",
	}
)

var requests = []*Problem{
	{
		Kind: WatchCacheFailure, Reason: "not_ready", Signs: []Sign{{When: wasThrottled, Has: []string{"storage is (re)initializing"}}},
		// The cache of a new custom resource is filled at its first request, which takes a moment.
		Calm: 30 * time.Second, Apart: BySubject, Warning: []Bar{{Count: runOfFailures, Lasting: feltRequest}}, Shows: Calls | Objects, UsualAt: anyOccasion,
		Title:   "the watch cache[ of {subject}] was not ready, and answered {count request} with 429",
		Meaning: "From 1.31 the server turns lists and watches away until the resource's cache is filled. That is not API Priority and Fairness.",
		Advice:  "Check why the cache started over or cannot fill: storage, decryption, or the resource's conversion webhook.",
		Sample:  "problems/watch_cache_failure-not_ready.log",
	},
	{
		Kind: WatchCacheFailure, Signs: []Sign{{Event: model.WatchCacheFailure}},
		Calm: 30 * time.Second, Warning: aRun, Shows: Calls | Objects, UsualAt: anyOccasion,
		Title:   "the watch cache failed {times}",
		Meaning: "The cache of a resource lost its watch on storage, and had to start over.",
		Advice:  "Each time, all watchers of that resource list again. Check storage, and any conversion webhook of the resource.",
		Sample:  "problems/watch_cache_failure.log",
	},
	{
		Kind: Throttling, Signs: []Sign{{When: wasThrottled}},
		Calm: 30 * time.Second, Warning: aRun, Shows: Seats, UsualAt: anyOccasion,
		Title:   "{count request} got the status 429",
		Meaning: "API Priority and Fairness turned requests away, because their queue was full or they had waited too long.",
		Advice:  "Check what these clients send, and the seats of their priority level in API Priority and Fairness.",
		Sample:  "cases/httplog-lines.log",
	},
	{
		Kind: ServerErrors, Signs: []Sign{{Event: model.RequestFailure}},
		Calm: 30 * time.Second, Warning: aRun, Shows: Objects | API, UsualAt: anyOccasion,
		Title:   "{count request} failed with a status of 5xx",
		Meaning: "The server could not do what it was asked.",
		Advice:  "Look for a stall, a failing webhook or a restart at that time.",
		Sample:  labRun,
	},
	{
		Kind: FirstStart, Signs: []Sign{{When: func(e *model.Event) bool { return e.IsFirstStart }}},
		Calm: 30 * time.Second, Warning: []Bar{{Lasting: time.Minute}},
		Title:   "the server found no kube-system for its lease {times}",
		Meaning: "A new cluster's server asks for its lease before it has created the namespace. That is harmless for some seconds.",
		Advice:  "If it goes on, check whether the server can write to etcd, and whether etcd started without its data.",
		Sample:  "problems/first_start.log",
	},
	{
		Kind: LeaseFailure, Signs: []Sign{{Event: model.LeaseFailure}}, IsSeenFromNodes: true,
		Calm: 30 * time.Second, Warning: []Bar{{Count: runOfFailures, Lasting: halfADeadline}}, Shows: Objects | API | OwnLease,
		UsualAt: anyOccasion | model.EtcdStarts, WarmUp: bootTime,
		Title:   "{count error} in taking or renewing a lease",
		Meaning: "A component could not read or write its lease. After 10 s of that a leader ends, and after about 50 s a node counts as lost.",
		Advice:  "Check what the API server and its storage did then, and whether controllers restarted.",
		Sample:  "shapes/lease-errors.log",
	},
	{
		Kind: RequestTimeout, Reason: "handler_hung", Signs: []Sign{{Event: model.RequestTimeout, When: returnedLate}},
		Calm: 30 * time.Second, Warning: aRun, Shows: API, UsualAt: model.APIServerStops | model.EtcdStops | model.HostWakes,
		Title:   "{count request} timed out, and hung in the server for over ten seconds more",
		Meaning: "The server gave these requests up, and their handlers returned much later. So it was not the client that left: the server was stuck.",
		Advice:  "Check the server's CPU and memory, and its storage, for the minutes before these lines.",
		Sample:  "problems/request_timeout-handler_hung.log",
	},
	{
		Kind: RequestTimeout, Signs: []Sign{{Event: model.RequestTimeout}},
		// A client that is closed leaves a line for each of its requests, all at once. And some client leaves now and then.
		Warning: []Bar{{Count: runOfFailures, Lasting: time.Second, Gap: 10 * time.Second}, {Count: 10, Lasting: time.Second}},
		Calm:    30 * time.Second, Shows: API, UsualAt: anyOccasion,
		Title:   "{count request} timed out or lost the client",
		Meaning: "The server gave a request up, because its time was over or its client had gone.",
		Advice:  "Look for a stall or a slow webhook at that time, else at the client's own timeout.",
		Sample:  "captured/v1.29/apiserver.log.gz",
	},
	{
		Kind: OtherTrouble, Reason: "late_answer", RepeatsTimeout: true,
		// In old releases these are all that a timeout leaves in the log.
		Signs: []Sign{
			{When: isNoEvent, Has: []string{"not an metav1.Status"}, Any: []string{"http: Handler timeout", "context.deadlineExceededError"}},
			{When: isNoEvent, Has: []string{"killing connection/stream because serving request timed out"}},
			{When: isNoEvent, Has: []string{"FinishRequest: post-timeout activity", "panicked: false"}},
		},
		Warning: []Bar{{Count: 2 * runOfFailures, Lasting: halfADeadline, Gap: 10 * time.Second}},
		Calm:    30 * time.Second, Shows: API, UsualAt: anyOccasion,
		Title:   "{count answer} of the server came after the request had timed out",
		Meaning: "A handler still worked, or waited for storage, when the request's time was over or its client had gone.",
		Advice:  "Look for a stall or a slow webhook at that time, and check the server's CPU.",
		Sample:  "problems/other_trouble-late_answer.log",
	},
	{
		Kind: OtherTrouble, Reason: "not_ready",
		Signs: failedChecks("poststarthook/", "informer-sync", "autoregister-completion", "etcd,", "etcd-readiness,"),
		Calm:  30 * time.Second, Warning: persisting, Critical: []Bar{{Lasting: 5 * time.Minute, IsOngoing: true}},
		Shows: Calls | Objects, UsualAt: anyOccasion,
		Title:   "the API server was not ready, and failed its own health checks {times}: {error}",
		Meaning: "The server has not finished its start, so load balancers and the kubelet take it for down. For some seconds that is usual.",
		Advice:  "Read the lines that begin with [-]. Most hooks wait for storage, and informer-sync for a resource that cannot be listed.",
		Sample:  "problems/other_trouble-not_ready.log",
	},
	{
		Kind: OtherTrouble, Reason: "accept_failed", Signs: []Sign{{Begins: "http: Accept error: "}},
		Calm: retryCalm, Warning: aRun, Critical: persisting, Breaks: API,
		Title:   "the server could not accept a connection {times}",
		Meaning: "The server has run out of something that a connection needs, usually file descriptors.",
		Advice:  "Raise its limit on open files, and find the client that holds so many connections.",
		Sample:  "problems/other_trouble-accept_failed.log",
	},
	{
		Kind: OtherTrouble, Reason: "handler_panic", Signs: []Sign{{Begins: "apiserver panic'd"}},
		Calm: retryCalm, Warning: aRun, Shows: API, UsualAt: anyOccasion,
		Title:   "a request's handler panicked {times}",
		Meaning: "The server gave one request up, and went on. Old releases also say this of a request that timed out.",
		Advice:  "Read the stack trace near that line, and look for it among the issues of Kubernetes.",
		Sample:  "problems/other_trouble-handler_panic.log",
	},
	FailedRequest, SlowOperation,
}

var audit = []*Problem{{
	Kind: AuditFailure, Signs: []Sign{{Has: []string{"Error in audit plugin '"}, Subject: []Capture{{After: "audit plugin '", Until: "'"}}}},
	Calm: retryCalm, Warning: always, UsualAt: model.APIServerStops,
	Title:   "audit events were lost {times}, in the audit plugin {subject}",
	Meaning: "The audit backend could not write, or its buffer was full. The audit log lacks those requests.",
	Advice:  "Check the room on the audit log's disk, or the audit webhook. For a full buffer, log less or make the buffer larger.",
	Sample:  "problems/audit_failure.log",
}}
