package model

import (
	"cmp"
	"time"
)

// Source is the kind of log text that a trace was made from.
type Source string

// The sources of a trace. Up to three of them tell of one request.
const (
	SourceBlock       Source = "block"
	SourceAudit       Source = "audit"
	SourceRequestLine Source = "request_line"
	// SourceStorage is the log of etcd or kine.
	SourceStorage Source = "storage"
)

// Trace is one tree of timed items, such as a Trace block. Several traces share
// an ID if they tell of one request.
type Trace struct {
	Server *Server
	Source Source
	ID     TraceID
	// Items holds the root and then the rest, each parent before its children.
	Items []Item

	// Name is the root's name as printed, and Number the N of Trace[N].
	Name    string
	Number  int64
	AuditID string
	// Incomplete is set if lines are missing or damaged.
	Incomplete bool
	// Position is that of its first line.
	Position Place

	// Request is set if the root is a request to the API.
	Request *Request
	// Call is set if the root is a call to etcd or to a webhook. Such a block is
	// printed when the call returns, before the request that made it.
	Call *Call
	// Work is set if the source is SourceStorage.
	Work StorageWork
	// Message is that of the line that told of the Work.
	Message string
	// IsFlat is set if the root's etcd and admission calls are blocks of their
	// own, as they are up to Kubernetes 1.25.
	IsFlat bool
	// IsList is set if the root reads many objects, and may be slow for that alone.
	IsList bool

	// Verdict is empty until diagnosis has seen the trace.
	Verdict Verdict
	// Others holds the traces in which other logs tell of the same request. Only
	// a replay sets it, on the trace that is the request's server span.
	Others []*Trace
	// Process is set by a replay if the trace is from a second log of another server, such as its audit log.
	Process *Server
	// Member is set by a Timeline. Answer is the Member of the event that tells of the request's failure.
	Member, Answer *Member
}

// Owner returns the server that did the work.
func (t *Trace) Owner() *Server { return cmp.Or(t.Process, t.Server) }

// WholeRequest returns the request, with all that its Others add to it.
func (t *Trace) WholeRequest() *Request {
	if len(t.Others) == 0 {
		return t.Request
	}
	whole := *t.Request
	for _, other := range t.Others {
		r := other.Request
		whole.User, whole.Status = cmp.Or(whole.User, r.User), cmp.Or(whole.Status, r.Status)
		whole.PriorityLevel, whole.FlowSchema = cmp.Or(whole.PriorityLevel, r.PriorityLevel), cmp.Or(whole.FlowSchema, r.FlowSchema)
	}
	return &whole
}

// WholeFailure returns the error that any of the logs shows, or nil. Most failed requests show none in their block.
func (t *Trace) WholeFailure() *Failure {
	failure := t.Root().Failure
	for _, other := range t.Others {
		failure = cmp.Or(failure, other.Root().Failure)
	}
	return failure
}

// Culprit returns what to name for a slow request: the webhook or API that it waited on, or else the request itself.
func (t *Trace) Culprit() string {
	if t.Verdict.Cause == CauseWebhook || t.Verdict.Cause == CauseAggregatedAPI {
		return cmp.Or(t.Verdict.Detail, t.Root().Name)
	}
	return t.Root().Name
}

// Whole returns the root's time, widened to all that its Others cover.
func (t *Trace) Whole() Interval {
	whole := t.Root().Interval
	for _, other := range t.Others {
		whole = whole.Union(other.Root().Interval)
	}
	return whole
}

// Root returns the first item.
func (t *Trace) Root() *Item { return &t.Items[0] }

// Ref returns the name of the root's span.
func (t *Trace) Ref() Ref { return Ref{t.Items[0].ID, t.ID} }

// StorageWork is what etcd or kine was doing.
type StorageWork string

// The kinds of storage work.
const (
	WorkSync            StorageWork = "fdatasync"
	WorkDefragmentation StorageWork = "defragmentation"
	WorkElection        StorageWork = "election"
	WorkCompaction      StorageWork = "compaction"
	// WorkRequest is a slow request or SQL statement. It shows that storage was slow, not why.
	WorkRequest StorageWork = "request"
)

// Part says what an item is.
type Part uint8

// The parts of a trace.
const (
	Root Part = iota
	Nested
	Step
)

// Item is the root, a nested trace or a step. Each becomes one span.
type Item struct {
	ID SpanID
	// Parent is an index into Trace.Items, and -1 for the root.
	Parent int
	Name   string
	Interval
	// Cause is what the item's time went to, or "" if several things may have taken it.
	Cause  Cause
	Fields Fields
	// Webhook is set if the item is a call to one.
	Webhook *Webhook
	// Failure is set if the item, or one below it, failed.
	Failure *Failure
	// Printed is the duration as printed, in whole milliseconds, if DiffersFromPrint.
	Printed time.Duration

	Part             Part
	DiffersFromPrint bool
	IsEtcdCall       bool
	// IsEstimated is set on a step whose length was measured, but not its place.
	IsEstimated bool
	// IsExecution is set on the item that covers all that a request did after its wait in the queue.
	IsExecution bool
	// CoversAdmission is set on a step that covers both a call to storage and the admission around it.
	CoversAdmission bool
	// PrecedesResponse is set on a step after which a request only writes its response.
	PrecedesResponse bool
}

// WebhookType says when a webhook is called.
type WebhookType string

// The types of webhook.
const (
	Mutating   WebhookType = "mutating"
	Validating WebhookType = "validating"
	Conversion WebhookType = "conversion"
)

// Webhook describes one call to a webhook.
type Webhook struct {
	Name, Configuration string
	Type                WebhookType
	// Outcome is "" unless the call is known to have failed.
	Outcome Outcome
}

// Failure is an error that ended an item.
type Failure struct {
	Message string
	Type    ErrorType
	// Webhook is the webhook that the message blames, if any, and WebhookError how it failed.
	Webhook      string
	WebhookError ErrorType
	// IsFromEtcd is set if the message is etcd's own answer.
	IsFromEtcd bool
}

// Call holds what finds the request of a call that is a block of its own.
type Call struct {
	// Resource and Operation are what a webhook was asked about: pods, CREATE.
	Resource, Operation string
	// Key and GoType are what etcd was asked about: /pods/default/a, *core.Pod.
	Key, GoType string
	// IsUpdate is set for etcd's update loop, inside which mutating webhooks run.
	IsUpdate bool
}

// DetailPaused is the Detail of a trace that a pause of its server held up.
const DetailPaused = "the API server did not run"

// Verdict is what diagnosis says about a trace.
type Verdict struct {
	Cause Cause
	// Share is the part of the root's time that the cause explains, from 0 to 1.
	Share float64
	// Detail is the webhook's name, or the step or other evidence.
	Detail string
	// Calls are the blocks of their own that the root is taken to have made.
	Calls []Ref
	// IsSecondary is set if another trace is the request's one server span.
	IsSecondary bool
}
