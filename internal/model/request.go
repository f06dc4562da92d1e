package model

import (
	"cmp"
	"slices"
	"time"
)

const (
	// SlowRequest is the length from which the server itself prints a request's block, and measures its parts.
	SlowRequest = 500 * time.Millisecond
	// LongestRequest is the server's own timeout, and a little for it to answer.
	LongestRequest = 62 * time.Second
	// LookAhead is how much of the log's time a trace waits for its verdict: until
	// the requests beside it have ended, and a pause can be told.
	LookAhead = LongestRequest + 8*time.Second
)

// Request is a request to the API.
type Request struct {
	// Verb is as in the audit log: get, list, watch, create and so on.
	Verb         string
	Method, Path string

	Group, Version, Resource, Subresource string
	Namespace, Name, Scope                string

	ClientAddress, Protocol string
	// Program is the first word of UserAgent, without its version.
	UserAgent, Program string

	// Blocks print none of these. Status is 0 if it is not known.
	User                      string
	Status                    int
	PriorityLevel, FlowSchema string
	// IsMeasured is set for an audit event with latency annotations, in which a
	// part that is missing took no time. That does not hold for a list that etcd streamed.
	IsMeasured bool

	// IsStream is set if the request lasts as long as its client likes.
	IsStream bool
	// IsStored is false if the request is answered without etcd.
	IsStored bool
	// IsBuiltIn is set if no conversion webhook can serve the resource.
	IsBuiltIn bool
	// IsAggregated is set if the group is one that an aggregated API server is known to serve.
	IsAggregated bool
	// Lease is "" unless the request is for a lease.
	Lease LeaseKind
}

// IsRead reports whether the request passes no admission on its way to storage.
func (r *Request) IsRead() bool { return r.Verb == "get" || r.Verb == "list" }

// IsHealthCheck reports whether the request is a probe, which asks etcd too.
func (r *Request) IsHealthCheck() bool {
	return r.Path == "/readyz" || r.Path == "/livez" || r.Path == "/healthz"
}

// commonPrograms are the names that scaffolds and libraries give to every program that does not choose one.
var commonPrograms = []string{"manager", "controller", "operator", "main", "app", "Go-http-client", "OpenAPI-Generator", "python-requests"}

// Client returns a name for the sender that tells it from others.
func (r *Request) Client() string {
	who := cmp.Or(r.User, r.ClientAddress)
	if who != "" && slices.Contains(commonPrograms, r.Program) {
		return r.Program + " (" + who + ")"
	}
	return cmp.Or(r.Program, who, "unknown")
}

// LeaseKind says what a lease is for.
type LeaseKind string

// The kinds of lease.
const (
	LeaseNode           LeaseKind = "node"
	LeaseLeaderElection LeaseKind = "leader_election"
	LeaseAPIServer      LeaseKind = "apiserver"
	LeaseOther          LeaseKind = "other"
)
