package model

import (
	"strings"
	"time"
)

// Event is one log entry that is kept. Each becomes a log record.
type Event struct {
	Server *Server
	// UID is a hash of the entry's first line.
	UID [16]byte
	// Time is zero if the log does not show it.
	Time     time.Time
	Severity Severity
	Message  string
	// Summary is the message together with its error, as one text.
	Summary string
	Fields  Fields

	// CodeFile and CodeLine are where the program logged it, and LogFile is the file that it was read from.
	CodeFile string
	CodeLine int
	LogFile  string
	// LogLine counts from 1, and is 0 if it is not known.
	LogLine int64

	// AuditID and TraceID are those of the request that the entry is about, where it says so.
	AuditID string
	TraceID TraceID

	Meaning
	// Member is set by a Timeline.
	Member *Member
}

// At returns the event's time, or 0 if that is not known or makes no sense.
func (e *Event) At() Instant {
	if e.Time.Unix() <= 0 || e.Time.After(TimeOf(Never)) {
		return 0
	}
	return InstantOf(e.Time)
}

// Meaning is what an entry tells of. It is empty for an ordinary entry.
type Meaning struct {
	Kind      EventKind
	ErrorType ErrorType

	Webhook string
	Outcome Outcome
	URL     string

	LeaseOperation, LeaseName string
	// LeaseWebhook is the webhook that failed the request for the lease, if one did.
	LeaseWebhook string
	// IsFirstStart marks the error that a new cluster's first server meets when it
	// asks for its lease before it has created the lease's namespace.
	IsFirstStart bool

	Method, Path string
	// IsRepeat marks the second line about a request that timed out.
	IsRepeat bool

	// Request is set for a RequestFailure, and Source to the kind of log that tells of it. Source is no attribute.
	Request *Request
	Source  Source
	// AggregatedAPI is the name of an APIService.
	AggregatedAPI string
	// Problem is the row of the catalog that the entry matches, and Subject the thing at fault, where
	// only its text names that. Such an entry is kept whatever its severity, also if it has no Kind.
	Problem ProblemID
	Subject string
	// IsToldLate marks a start or a stop whose own line is missing, so that another stands in for it. It may have begun earlier.
	IsToldLate bool
	// IsRestart marks a start in a log that shows an earlier life of the program.
	IsRestart bool
	// IsFailedStart marks a stop on an error, by a process that had not begun to serve.
	IsFailedStart bool

	// BlockNumber is the N of a fragment's Trace[N].
	BlockNumber int64
	// LostBlock is set for a fragment whose first line is missing.
	LostBlock LostBlock
}

// EventKind says what happened. Its value is the event name of the log record.
type EventKind string

// The kinds of event.
const (
	WebhookFailure EventKind = "apiserver.webhook.failure"
	LeaseFailure   EventKind = "apiserver.lease.failure"
	EtcdFailure    EventKind = "apiserver.etcd.failure"
	// EtcdMembership is what a member of etcd says about its peers or its leader. It is no failure by itself.
	EtcdMembership EventKind = "apiserver.etcd.membership"
	RequestTimeout EventKind = "apiserver.request.timeout"
	// RequestFailure is a request that was answered with 429 or 5xx, however fast.
	RequestFailure        EventKind = "apiserver.request.failure"
	AggregatedAPIFailure  EventKind = "apiserver.aggregated_api.failure"
	AuthenticationFailure EventKind = "apiserver.authentication.failure"
	EncryptionFailure     EventKind = "apiserver.encryption.failure"
	WatchCacheFailure     EventKind = "apiserver.watch_cache.failure"
	LeaderElectionLost    EventKind = "apiserver.leader_election.lost"
	ProcessStart          EventKind = "apiserver.process.start"
	// ProcessServing ends a start: the process has opened its port.
	ProcessServing EventKind = "apiserver.process.serving"
	// ProcessStop has an ErrorType if the process stopped on an error.
	ProcessStop EventKind = "apiserver.process.stop"
	// Fragment holds lines of a block that gave no trace.
	Fragment EventKind = "klog.trace.fragment"
)

// Outcome is what a webhook's failure meant for the request.
type Outcome string

// The outcomes of a webhook failure.
const (
	FailedOpen       Outcome = "failed_open"
	FailedClosed     Outcome = "failed_closed"
	Rejected         Outcome = "rejected"
	Canceled         Outcome = "canceled"
	ConversionFailed Outcome = "conversion_failed"
)

// Severity is the level of an entry.
type Severity uint8

// The severities, in rising order. The zero value means that none is known.
const (
	Info Severity = iota + 1
	Warning
	Error
	Fatal
)

var severityNames = []struct {
	name     string
	severity Severity
}{
	{"info", Info},
	{"warn", Warning},
	{"warning", Warning},
	{"error", Error},
	{"fatal", Fatal},
	{"debug", Info},
	{"notice", Info},
	{"critical", Fatal},
}

// ParseSeverity reads a level's name in any case, and returns 0 for any other text.
func ParseSeverity[T ~string | ~[]byte](name T) Severity {
	for _, known := range severityNames {
		if len(name) == len(known.name) && strings.EqualFold(string(name), known.name) {
			return known.severity
		}
	}
	return 0
}

func (s Severity) String() string {
	return [...]string{Info: "info", Warning: "warn", Error: "error", Fatal: "fatal"}[s]
}
