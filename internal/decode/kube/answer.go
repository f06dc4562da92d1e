package kube

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Answer is a finished request, as an audit event or a request line tells of it.
type Answer struct {
	// Identity is the text from which its IDs are made. It does not depend on how the log was saved.
	Identity string

	source  model.Source
	auditID string
	request *model.Request
	during  model.Interval
	// message is the server's word on an error, if the log has it.
	message string
	// wasAdmitted is set if the request is known to have passed the queue.
	wasAdmitted bool
	// first holds the parts that follow one another from the start, and last those that lead up to the end.
	first, last []part
}

// part is a measured length of time, whose place is not known.
type part struct {
	name    string
	length  time.Duration
	webhook *model.Webhook
	// inner is a part that ran at the beginning of this one.
	inner *part
}

// minPart is the shortest part that becomes a span.
const minPart = 10 * time.Millisecond

// Trace returns the request with its parts. They never overlap, and time that
// none of them explains is a gap between the first and the last.
func (a *Answer) Trace() *model.Trace {
	handler, name := rootNames(a.request)
	t := &model.Trace{
		Source: a.source, ID: ids.OfTrace(a.auditID, a.Identity), Name: handler, AuditID: a.auditID, Request: a.request,
		Items: []model.Item{{Parent: -1, Name: name, Interval: a.during}},
	}
	if IsFailure(a.request.Status) {
		t.Root().Failure = &model.Failure{Message: a.reason(), Type: a.errorType()}
	}
	at := a.during.Start
	for _, p := range a.first {
		at = p.place(t, 0, at)
	}
	var lastLength time.Duration
	for _, p := range a.last {
		lastLength += min(p.length, a.during.Length())
	}
	at = max(at, a.during.End-lastLength)
	for _, p := range a.last {
		at = p.place(t, 0, at)
	}
	spans := ids.SpansOf(a.Identity)
	for i := range t.Items {
		t.Items[i].ID = spans.At(i)
	}
	explain(t)
	return t
}

// place adds the part at that start, and returns its end. Calls that ran side
// by side can sum to more than their parent's length, and are cut to fit.
func (p *part) place(t *model.Trace, parent int, start model.Instant) (end model.Instant) {
	end = start + min(p.length, t.Items[parent].End-start)
	if end-start < minPart {
		return end
	}
	item := model.Item{Parent: parent, Name: p.name, Interval: model.Interval{Start: start, End: end}, Webhook: p.webhook, IsEstimated: true}
	if p.name == meaning.PartExecution {
		item.Part = model.Nested
	} else {
		row := meaning.OfPart(p.name)
		item.Part, item.Cause, item.IsEtcdCall = model.Step, row.Cause, row.IsEtcdCall
	}
	t.Items = append(t.Items, item)
	if p.inner != nil {
		p.inner.place(t, len(t.Items)-1, start)
	}
	return end
}

// Failure returns the event of a request that was answered with 429 or 5xx,
// without what says where and when it was read.
func (a *Answer) Failure(arena *model.Arena) *model.Event {
	r := a.request
	meaning.ExplainRequest(r, a.source, "")
	message := cmp.Or(r.Method, r.Verb) + " " + r.Path + " was answered with " + strconv.Itoa(r.Status) + ": " + a.reason()
	e := arena.NewEvent()
	*e = model.Event{
		Severity: model.Error, Message: message, Summary: message, AuditID: a.auditID, TraceID: ids.OfAuditID(a.auditID),
		Meaning: model.Meaning{Kind: model.RequestFailure, ErrorType: a.errorType(), Request: r, Source: a.source},
	}
	if r.Status == http.StatusTooManyRequests {
		e.Severity = model.Warning
	}
	return e
}

func (a *Answer) reason() string {
	return logtext.Shorten(cmp.Or(a.message, http.StatusText(a.request.Status), "an unknown status"), maxStatusLen)
}

func (a *Answer) errorType() model.ErrorType {
	switch status := a.request.Status; {
	case status == http.StatusTooManyRequests && a.wasAdmitted && a.request.Subresource == "eviction":
		return model.ErrRejected // By a disruption budget, not for load.
	case status == http.StatusTooManyRequests:
		return model.ErrThrottled
	case status == http.StatusGatewayTimeout:
		return model.ErrTimeout
	}
	if errorType := classifyError(a.message); errorType != model.ErrOther {
		return errorType
	}
	return model.ErrHTTP
}

// handlers holds the name that a block prints for each verb.
var handlers = map[string]string{
	"get": "Get", "list": "List", "watch": "Watch", "create": "Create", "update": "Update", "patch": "Patch",
	"delete": "Delete", "deletecollection": "Delete", "connect": "Connect",
}

// wellKnownPaths may stand in a span's name. A client can ask for any other path, and names must stay few.
var wellKnownPaths = []string{
	"/readyz", "/livez", "/healthz", "/metrics", "/version", "/api", "/apis", "/openapi/v2", "/openapi/v3",
	"/debug/pprof", "/.well-known/openid-configuration", "/openid/v1/jwks",
}

// rootNames returns the name of a request's handler, and that of its span.
func rootNames(r *model.Request) (handler, name string) {
	method := r.Method
	if verbs[method] == "" || method == "" {
		method = "HTTP"
	}
	if r.Resource != "" {
		handler = cmp.Or(handlers[r.Verb], method)
		return handler, requestName(handler, r)
	}
	i := slices.IndexFunc(wellKnownPaths, func(path string) bool {
		rest, found := strings.CutPrefix(r.Path, path)
		return found && (rest == "" || rest[0] == '/')
	})
	if i < 0 {
		return method, method
	}
	return method, method + " " + wellKnownPaths[i]
}
