// Package problem is the catalog: one value for each thing that can go wrong in a
// control plane. Decoding, the Timeline, the report and the runbook all read it, and
// none of them knows a problem that one message shows. To add such a problem, add its
// row to the file of its area, and a sample log to testdata.
package problem

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// Problem is one thing that can go wrong.
type Problem struct {
	Kind   model.ProblemKind
	Reason model.Reason

	// Signs are the messages that show it. One that has none is found by a detector.
	Signs []Sign
	// LengthField is the field in which a sign says how long something took, if it does.
	LengthField string
	// IsSeenFromNodes is set if a kubelet's word of it counts as evidence about the control plane.
	IsSeenFromNodes bool
	// IsFromTool is set if it is the word of a tool such as minikube, which counts as evidence too.
	IsFromTool bool
	// IsAtEnd is set if its sign was written while the logs were saved. It lies at their end, whatever time it shows.
	IsAtEnd bool
	// RepeatsTimeout is set if its signs count only for a server that logs no event for a request's timeout.
	RepeatsTimeout bool

	// Calm is how long it must be quiet for its incident to end. It is 0 for
	// what is no stretch of trouble, and so has no incidents.
	Calm time.Duration
	// Apart says which of its signs never share an incident.
	Apart Apart

	// An incident that reaches any of these bars is that grave. Else it is a note.
	Warning, Critical []Bar
	// UsualAt holds the occasions at which it is only a note. WarmUp is how long
	// after a start that holds, where that is longer than usual.
	UsualAt model.Occasion
	WarmUp  time.Duration

	// It can cause each problem that Shows the loss of a Service that it Breaks.
	Breaks, Shows Service
	// Deadline is set if it comes only after the service was lost for about so long.
	Deadline time.Duration
	// EndsProcess is set if its program does not run afterwards, which breaks what that provides.
	EndsProcess bool

	// Title says what happened in one incident. Package describe fills in the words in braces,
	// and leaves out a part in square brackets if one of its words is missing.
	Title string
	// TitleOfMembers takes its place, if it is set, where the incident's subjects are members of etcd.
	TitleOfMembers string
	// Meaning says what it is, and Advice what to do about it.
	Meaning, Advice string
	// Sample is a log or a folder under testdata that shows it.
	Sample string
}

// ID returns the name by which events and incidents refer to the problem.
func (p *Problem) ID() model.ProblemID { return model.ProblemID{Kind: p.Kind, Reason: p.Reason} }

// ShowsInBlocks reports whether the problem is slowness or its effect, so that the steps of slow requests could tell more.
func (p *Problem) ShowsInBlocks() bool {
	switch p.Kind {
	case APIServerUnreachable, StartFailure:
		return false
	case SlowStorage, StorageStall, WebhookFailedClosed, WebhookFailedOpen, ConversionFailed:
		return true
	}
	return p.Shows&(Calls|Seats|API) != 0
}

// Apart says what keeps the incidents of one problem apart, beside time and cause.
type Apart uint8

// The ways to keep incidents apart. By default, nothing else does.
const (
	BySubject Apart = iota + 1
	ByServer
)

// Service is a set of things that one part of a control plane needs from another.
// A problem breaks only later services than it shows, so no cause leads back to itself.
type Service uint16

// The services, from the ground up.
const (
	// Peers is that the members of etcd can talk to each other.
	Peers Service = 1 << iota
	// Tunnel is the API server's way to nodes and pods.
	Tunnel
	// Datastore is that etcd or kine runs, has a leader, and can use its disk.
	Datastore
	// Calls is that the API server gets answers from storage.
	Calls
	// Objects is that objects pass admission, conversion and encryption.
	Objects
	// Seats is that the API server has room for another request.
	Seats
	// API is that clients get answers.
	API
	// OwnLease is that a program holds its lease.
	OwnLease
	// OwnProcess is that a program runs.
	OwnProcess

	// storage is all that is lost with the datastore.
	storage = Datastore | Calls | Seats | API
)

// ProvidedBy returns what is lost while a server does not run.
func ProvidedBy(server *model.Server) Service {
	switch {
	case server.IsStorage():
		return Peers | storage
	case server.Program() == model.APIServer || server.IsSupervisor():
		return Seats | API
	}
	return 0
}

// Common values of the rows.
const (
	// briefCalm is for what lasts while it is felt, such as a stall.
	briefCalm = 5 * time.Second
	// retryCalm outlasts a client or a controller that tries again each minute.
	retryCalm = 70 * time.Second
	// backOffCalm outlasts the kubelet's longest wait before a restart, and the interval of compaction.
	backOffCalm = 6 * time.Minute

	startOrStop = model.APIServerStarts | model.APIServerStops
	// anyOccasion is for what any pause in the API's service brings about.
	anyOccasion = startOrStop | model.EtcdStops | model.HostWakes
)

// All holds the catalog. An event is of the first problem that it shows, so the
// more exact rows come first, within an area and among the areas.
var All = slices.Concat(
	noise, audit, processes, ofKubelet, ofSupervisor, ofMinikube, admission, encryption, access, kine, etcdCertificates, stored, etcd, reach, stalls, requests, slowRequests,
	ofWorkloads, input, hosts,
)

var byID = func() map[model.ProblemID]*Problem {
	rows := make(map[model.ProblemID]*Problem, len(All))
	for _, p := range All {
		rows[p.ID()] = p
	}
	return rows
}()

// Find returns the problem with that ID, or nil.
func Find(id model.ProblemID) *Problem { return byID[id] }

// TitleOf returns the title of an incident's problem that suits it.
func TitleOf(i *model.Incident) string {
	p := Find(i.Problem)
	if i.IsOfMembers {
		return cmp.Or(p.TitleOfMembers, p.Title)
	}
	return p.Title
}

// IsRejection reports whether the problem is the API server's word on requests that it answered with 401.
func IsRejection(p *Problem) bool {
	return p.Kind == AuthenticationFailure && p.Apart == 0 && p.Reason != "oidc" && p.Reason != "webhook" && !strings.HasPrefix(string(p.Reason), "serving_")
}
