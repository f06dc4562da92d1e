package attr

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Parts holds the values of Part.
var Parts = [...]string{model.Root: "root", model.Nested: "nested", model.Step: "step"}

// OfItem puts the attributes of one of a trace's items.
func OfItem[S Sink](t *model.Trace, item *model.Item, to S) {
	to.PutStr(Part, Parts[item.Part])
	switch item.Part {
	case model.Root:
		ofRoot(t, to)
	case model.Step:
		putText(to, Phase, item.Cause)
	case model.Nested:
	}
	if item.IsEtcdCall {
		to.PutStr(DBSystem, model.Etcd)
		to.PutStr(PeerService, model.Etcd)
	}
	if webhook := item.Webhook; webhook != nil {
		putText(to, WebhookType, webhook.Type)
		putText(to, WebhookName, webhook.Name)
		putText(to, PeerService, webhook.Name)
		putText(to, WebhookConfiguration, webhook.Configuration)
		putText(to, WebhookOutcome, webhook.Outcome)
	}
	putFlag(to, Estimated, item.IsEstimated)
	ofFields(item.Fields, to)
	if item.DiffersFromPrint {
		to.PutInt(PrintedDuration, item.Printed.Milliseconds())
	}
	if item.Failure != nil {
		Put(FailureFacts, item.Failure, to)
	}
	if item.Part == model.Root && t.Verdict.Cause != "" {
		OfVerdict(t, to)
	}
}

func ofRoot[S Sink](t *model.Trace, to S) {
	to.PutStr(TraceName, t.Name)
	if t.Source == model.SourceBlock || t.Number != 0 {
		to.PutInt(TraceNumber, t.Number)
	}
	putFlag(to, Incomplete, t.Incomplete)
	putText(to, AuditID, t.AuditID)
	putText(to, StorageWork, t.Work)
	if t.Request != nil {
		putText(to, Source, t.Source)
		ofRequest(t.Request, to)
	}
}

func ofRequest[S Sink](r *model.Request, to S) {
	Put(RequestFacts, r, to)
	putMethod(to, r.Method)
}

// MethodOriginal holds a method that the semantic conventions do not know.
const MethodOriginal = "http.request.method_original"

// putMethod keeps the values of Method few, since a client can send any word.
func putMethod[S Sink](to S, method string) {
	switch method {
	case "", "CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE":
		putText(to, Method, method)
	default:
		to.PutStr(Method, "_OTHER")
		to.PutStr(MethodOriginal, method)
	}
}

// MaxDetailSize bounds a verdict's detail, so that a batch can leave room for it.
const MaxDetailSize = 2048

// OfVerdict puts the attributes that diagnosis adds to a root.
func OfVerdict[S Sink](t *model.Trace, to S) {
	to.PutStr(Cause, string(t.Verdict.Cause))
	to.PutDouble(Share, t.Verdict.Share)
	putText(to, Detail, logtext.Shorten(t.Verdict.Detail, MaxDetailSize))
	if t.Request != nil {
		putText(to, LeaseKind, t.Request.Lease)
	}
}

func ofFields[S Sink](fields model.Fields, to S) {
	for i := range fields {
		if f := &fields[i]; f.Text != "" {
			to.PutStr(fieldName(f.Key), f.Text)
		} else {
			to.PutInt(fieldName(f.Key), f.Number)
		}
	}
}

// fieldName returns the attribute for a printed key. The common ones are
// made once, not for every span.
func fieldName(key string) string {
	if name, ok := commonFields[key]; ok {
		return name
	}
	return FieldPrefix + key
}

var commonFields = func() map[string]string {
	names := map[string]string{}
	for key := range strings.FieldsSeq(`accept verb audit-id key type group resource subresource operation UID
		resourceVersion resourceVersionMatch resource-version limit continue len count size err logger
		method url protocol mediaType encoder writer`) {
		names[key] = FieldPrefix + key
	}
	return names
}()
