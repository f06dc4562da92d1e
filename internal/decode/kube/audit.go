package kube

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/format/audit"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

// maxAuditIDLen is where the server cuts a client's audit ID, everywhere but in the audit log.
const maxAuditIDLen = 64

// IsLastEvent reports whether no later event tells of the same request.
func IsLastEvent(s *audit.Summary) bool {
	return s.Stage == audit.ResponseComplete || s.Stage == audit.Panic || failedToAuthenticate(s.Stage, s.Code, len(s.User.Raw()) > 0)
}

func failedToAuthenticate(stage audit.Stage, status int, hasUser bool) bool {
	return stage == audit.ResponseStarted && status == http.StatusUnauthorized && !hasUser
}

// AnswerOfEvent reads a request's last audit event.
func AnswerOfEvent(e *audit.Event) *Answer {
	r := requestOfURI(e.Verb, e.URI, e.UserAgent, e.Status.Code)
	r.User = e.User
	// The server knows the name of an object that is created. The path does not hold it.
	r.Name = cmp.Or(r.Name, e.ObjectName)
	if len(e.SourceIPs) > 0 {
		r.ClientAddress = e.SourceIPs[0] // As in a block.
	}
	// Some releases write a negative total, which the parser leaves out.
	r.IsMeasured = e.Latencies["total"] > 0
	start := model.InstantOf(e.Received)
	a := &Answer{
		Identity: string(model.SourceAudit) + " " + e.ID + " " + strconv.FormatInt(e.Received.UnixMicro(), 10) + " " + e.URI,
		source:   model.SourceAudit, auditID: validPrefix(e.ID, maxAuditIDLen), request: r,
		during:  model.Interval{Start: start, End: max(start, model.InstantOf(e.StageTime))},
		message: e.Status.Message, wasAdmitted: e.Status.Message != "",
	}
	if failedToAuthenticate(e.Stage, r.Status, r.User != "") {
		a.first = []part{{name: meaning.PartAuthentication, length: a.during.Length()}}
	} else if len(e.Latencies) > 0 {
		a.first, a.last = partsOfEvent(e, r)
	}
	return a
}

// partsOfEvent puts the latency annotations in the order in which the server works.
func partsOfEvent(e *audit.Event, r *model.Request) (first, last []part) {
	took := e.Latencies
	filters := []part{
		{name: meaning.PartAuthentication, length: took["authentication"]},
		{name: meaning.PartImpersonation, length: took["impersonation"]},
		{name: meaning.PartQueue, length: took["apf-queue-wait"]},
		{name: meaning.PartAuthorization, length: took["authorization"]},
	}
	work := []part{
		{name: meaning.PartEtcd, length: took["etcd"]},
		{name: meaning.PartDecode, length: took["decode-response-object"]},
		{name: meaning.PartMutating, length: took["mutating-webhook"], webhook: onlyMutatingWebhook(e)},
		{name: meaning.PartValidating, length: took["validating-webhook"]},
	}
	response := []part{
		{name: meaning.PartTransform, length: took["transform-response-object"]},
		// Serializing includes the write. An answer that is passed through has only the write.
		{name: meaning.PartWrite, length: max(took["serialize-response-object"], took["response-write"])},
	}
	// What a write leaves unexplained is most likely its commit, which follows the
	// webhooks. In a read it is the queue, on a server that does not measure that.
	if r.IsRead() && took["apf-queue-wait"] == 0 && took["authorization"] == 0 {
		return filters, slices.Concat(work, response)
	}
	return slices.Concat(filters, work), response
}

// onlyMutatingWebhook returns nil unless a single one was called: no annotation has one webhook's time.
func onlyMutatingWebhook(e *audit.Event) *model.Webhook {
	if len(e.MutatingWebhooks) != 1 || e.MutatingWebhooks[0].Name == "" {
		return nil
	}
	called := e.MutatingWebhooks[0]
	webhook := &model.Webhook{Name: called.Name, Configuration: called.Configuration, Type: model.Mutating}
	if slices.Contains(e.FailedOpen, called.Name) {
		webhook.Outcome = model.FailedOpen
	}
	return webhook
}

// validPrefix cuts text after at most limit bytes, between characters.
func validPrefix(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
