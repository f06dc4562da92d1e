package report

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// defaultSlowest is how many requests a report lists, unless it is asked for more.
	defaultSlowest = 20
	// traceCost is about the bytes that a Trace takes beside its waterfall.
	traceCost = 600
)

// Request is one slow API request.
type Request struct {
	Server    string    `json:"server"`
	TraceID   string    `json:"trace_id"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	Client    string    `json:"client"`
	Start     time.Time `json:"start"`
	Duration  Millis    `json:"duration_ms"`
	Cause     string    `json:"cause"`
	Detail    string    `json:"detail,omitempty"`
	ErrorType string    `json:"error_type,omitempty"`
}

// Trace is all that a page shows of a request, or of an operation that is no request.
type Trace struct {
	Request
	Membership
	AuditID string `json:"audit_id,omitempty"`
	// Number is the N of Trace[N].
	Number int64 `json:"number,omitempty"`
	// Object is what it was about: a namespace and name, a webhook, or a key in etcd.
	Object        string            `json:"object,omitempty"`
	User          string            `json:"user,omitempty"`
	Status        int               `json:"status,omitempty"`
	UserAgent     string            `json:"user_agent,omitempty"`
	ClientAddress string            `json:"client_address,omitempty"`
	PriorityLevel string            `json:"priority_level,omitempty"`
	Lease         model.LeaseKind   `json:"lease,omitempty"`
	Work          model.StorageWork `json:"work,omitempty"`
	Error         string            `json:"error,omitempty"`
	// HeldBy has the IDs of the stalls that held it up.
	HeldBy    []string  `json:"held_by,omitempty"`
	Waterfall Waterfall `json:"waterfall"`

	// roots has a span for each log that tells of it.
	roots   []model.SpanID
	during  model.Interval
	culprit string
	// stalls are those that held it up. reasonOf has those that a work of storage caused.
	stalls, reasonOf []*Stall
	// hasRequest is set on a call once it is part of a request's waterfall.
	hasRequest bool
}

// keepRequest takes a request that was counted as one.
func (b *Builder) keepRequest(s *server, t *model.Trace, one *Tally) {
	k := &b.kept
	if k.slowest.admits(one.Longest) {
		k.slowest.add(one.Longest, new(newRequest(s, t, one)))
	}
	if !b.options.Timeline {
		return
	}
	request, c := newTrace(s, t, one), class{s.Name, trouble.SlowRequests, string(t.Verdict.Cause)}
	if request.ErrorType != "" {
		c.kind = trouble.FailedRequests
	}
	request.Waterfall = k.waterfallOf(t)
	k.requests.add(request, c, request.during, traceCost+request.Waterfall.cost)
	if k.requests.isFull() {
		k.linkStalls()
		k.requests.shrink()
	}
}

// keepOperation takes a trace that is no request.
func (b *Builder) keepOperation(s *server, t *model.Trace, one *Tally) {
	if !b.options.Timeline {
		return
	}
	k, operation := &b.kept, newTrace(s, t, one)
	operation.Waterfall.add(t, callBudget)
	operation.Waterfall.place()
	if t.Call != nil {
		k.calls.Add(t.Root().ID, operation)
	}
	k.operations.add(operation, class{s.Name, trouble.SlowOperations, string(t.Work)}, operation.during, traceCost+operation.Waterfall.cost)
	if k.operations.isFull() {
		k.dropCallsOfRequests()
		k.operations.shrink()
	}
}

// dropCallsOfRequests leaves those operations that no request's waterfall shows.
func (k *kept) dropCallsOfRequests() {
	before := len(k.operations.entries)
	k.operations.entries = slices.DeleteFunc(k.operations.entries, func(e *pooled[Trace]) bool { return e.item.hasRequest })
	k.operations.added -= before - len(k.operations.entries)
}

func newRequest(s *server, t *model.Trace, one *Tally) Request {
	root := t.Root()
	request := Request{
		Server: s.Name, TraceID: one.TraceID, Start: one.First, Duration: one.Longest, Name: keep(root.Name, maxName),
		Cause: string(t.Verdict.Cause), Detail: keep(t.Verdict.Detail, maxName),
	}
	if r := t.WholeRequest(); r != nil {
		request.Path, request.Client = keep(r.Path, maxMessage), keep(r.Client(), maxName)
	}
	if failure := failureOf(t); failure != nil {
		request.ErrorType = string(failure.Type)
	}
	return request
}

func newTrace(s *server, t *model.Trace, one *Tally) *Trace {
	trace := &Trace{
		Request: newRequest(s, t, one), AuditID: keep(t.AuditID, maxName), Number: t.Number, Object: keep(objectOf(t), maxMessage),
		Work: t.Work, roots: []model.SpanID{t.Root().ID}, during: t.Whole(), culprit: keep(t.Culprit(), maxName),
	}
	trace.member = memberOfTrace(s.Name, t)
	for _, other := range t.Others {
		trace.roots = append(trace.roots, other.Root().ID)
	}
	if r := t.WholeRequest(); r != nil {
		trace.User, trace.Status = keep(r.User, maxName), r.Status
		trace.UserAgent, trace.ClientAddress = keep(r.UserAgent, maxName), keep(r.ClientAddress, maxName)
		trace.PriorityLevel, trace.Lease = keep(r.PriorityLevel, maxName), r.Lease
	}
	if t.Source == model.SourceStorage {
		trace.Cause, trace.Detail = "", "" // The causes say what an API server waited for.
	}
	if failure := failureOf(t); failure != nil {
		trace.Error = keep(failure.Message, maxError)
	}
	return trace
}

// failureOf returns the error that any of the logs shows. Most failed requests show none in their block.
func failureOf(t *model.Trace) *model.Failure {
	failure := t.Root().Failure
	for _, other := range t.Others {
		failure = cmp.Or(failure, other.Root().Failure)
	}
	return failure
}

func objectOf(t *model.Trace) string {
	switch {
	case t.Request != nil:
		return cmp.Or(path.Join(t.Request.Namespace, t.Request.Name), t.Request.Path)
	case t.Root().Webhook != nil:
		return t.Root().Webhook.Name
	case t.Call != nil:
		return cmp.Or(t.Call.Key, t.Call.GoType)
	case t.Source == model.SourceStorage:
		fields := t.Root().Fields
		return cmp.Or(fields.Text("key"), fields.Text("range_begin"), fields.Text("sql"))
	}
	return ""
}
