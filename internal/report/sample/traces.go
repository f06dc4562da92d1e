package sample

import (
	"cmp"
	"path"
	"slices"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report"
)

// traceCost is about the bytes that a Trace takes beside its waterfall.
const traceCost = 600

// Trace is all that a page shows of a request, or of an operation that is no request.
type Trace struct {
	report.Request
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
	// Place is the file and the line, and Message what a line of storage says.
	Place   string `json:"place,omitempty"`
	Message string `json:"message,omitempty"`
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

func (k *Sampler) keepRequest(t *model.Trace) {
	request := k.newTrace(t)
	c := class{request.Server, problem.SlowRequests, string(t.Verdict.Cause)}
	if request.ErrorType != "" {
		c.kind = problem.FailedRequests
	}
	request.Waterfall = k.waterfallOf(t)
	// A call is no longer listed once its request shows it, so the request takes its place in the rows.
	for _, link := range t.Verdict.Calls {
		if call, isKnown := k.calls.Peek(link.Span); isKnown && call.hasRequest {
			for _, row := range call.PartOf {
				request.join(row)
			}
		}
	}
	k.requests.add(request, c, t.Member, request.Duration, traceCost+request.Waterfall.cost)
	if k.requests.isFull() {
		k.linkStalls()
		k.requests.shrink()
	}
}

// keepOperation takes a trace that is no request.
func (k *Sampler) keepOperation(t *model.Trace) {
	operation := k.newTrace(t)
	operation.Waterfall.add(t, callBudget)
	operation.Waterfall.place()
	if t.Call != nil {
		k.calls.Add(t.Root().ID, operation)
	}
	c := class{operation.Server, problem.SlowOperations, string(t.Work)}
	k.operations.add(operation, c, t.Member, operation.Duration, traceCost+operation.Waterfall.cost)
	if k.operations.isFull() {
		k.dropCallsOfRequests()
		k.operations.shrink()
	}
}

// dropCallsOfRequests leaves those operations that no request's waterfall shows.
func (k *Sampler) dropCallsOfRequests() {
	before := len(k.operations.entries)
	k.operations.entries = slices.DeleteFunc(k.operations.entries, func(e *pooled[Trace]) bool { return e.item.hasRequest })
	k.operations.added -= before - len(k.operations.entries)
}

func (k *Sampler) newTrace(t *model.Trace) *Trace {
	trace := &Trace{
		Request: k.report.RequestOf(t), AuditID: logtext.Keep(t.AuditID, logtext.MaxName), Number: t.Number, Object: logtext.Keep(objectOf(t), logtext.MaxMessage),
		Work: t.Work, roots: []model.SpanID{t.Root().ID}, during: t.Whole(), culprit: logtext.Keep(t.Culprit(), logtext.MaxName),
	}
	trace.members, trace.PartOf = []*model.Member{t.Member, t.Answer}, k.report.RowsOfTrace(t)
	trace.Place, trace.Message = report.Place(t.Position), logtext.Keep(t.Message, logtext.MaxMessage)
	for _, other := range t.Others {
		trace.roots = append(trace.roots, other.Root().ID)
	}
	if r := t.WholeRequest(); r != nil {
		trace.User, trace.Status = logtext.Keep(r.User, logtext.MaxName), r.Status
		trace.UserAgent, trace.ClientAddress = logtext.Keep(r.UserAgent, logtext.MaxName), logtext.Keep(r.ClientAddress, logtext.MaxName)
		trace.PriorityLevel, trace.Lease = logtext.Keep(r.PriorityLevel, logtext.MaxName), r.Lease
	}
	if t.Source == model.SourceStorage {
		trace.Cause, trace.Detail = "", "" // The causes say what an API server waited for.
	}
	if failure := t.WholeFailure(); failure != nil {
		trace.Error = logtext.Keep(failure.Message, maxError)
	}
	return trace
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
