package model

import "strings"

// Served is the little that is counted of every request, however fast. Pauses
// of a server and heavy clients show only in all its requests together.
type Served struct {
	Server *Server
	Source Source
	// Start is when the server received the request, and End when it wrote this line about it.
	Interval
	// User is "" in a request line. Neither string points into the log's text.
	User, Program string
	Status        int
	// Sender is set for a request that failed to authenticate: the node that it is about, or else its address.
	Sender string
	// Action and Namespace are set if it IsComplete and no stream.
	Action    *Action
	Namespace string
	// ID is a hash of the audit ID, or 0 if the line has none.
	ID uint64
	// Trace holds all the rest, where Action is set and the decoder was asked to describe requests.
	Trace *Trace
	// IsComplete is false for a line about an earlier stage, such as the start of a watch.
	IsComplete bool
	IsStream   bool
	// IsWholeList is set for a list without a limit, and for a watch that begins with all objects.
	IsWholeList bool
}

// Action is what a request asks for. Many requests point to one, so it never changes.
type Action struct {
	Verb, Group, Resource, Subresource string
	// Target is the resource as kubectl names it, such as deployments.apps/scale. For a request to no resource it is the path.
	Target string
}

// NewAction returns the Action of a request. The path counts only if there is no resource.
func NewAction(verb, group, resource, subresource, path string) *Action {
	if resource == "" {
		return &Action{Verb: verb, Target: path}
	}
	target := strings.TrimSuffix(strings.TrimSuffix(resource+"."+group, ".")+"/"+subresource, "/")
	return &Action{Verb: verb, Group: group, Resource: resource, Subresource: subresource, Target: target}
}

// Size returns about how much memory the request takes.
func (s *Served) Size() int {
	if s.Trace != nil {
		return ServedSize + s.Trace.Size()
	}
	return ServedSize
}
