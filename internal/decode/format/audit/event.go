package audit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
)

// Event is an audit event without its bodies. It shares no memory with the log.
type Event struct {
	ID    string
	Stage Stage
	// Verb is Kubernetes's verb, such as "list", or the method in lower case if
	// the request is for no resource.
	Verb string
	URI  string
	// User is who authenticated, also if they acted as someone else.
	User, UserAgent string
	// SourceIPs ends with the peer of the connection. Those before it are from
	// the client's headers.
	SourceIPs []string
	// ObjectName is the only part of objectRef that the URI may lack.
	ObjectName          string
	Status              Status
	Received, StageTime time.Time

	// Latencies holds the annotations under apiserver.latency.k8s.io/, by the
	// rest of their keys. Only durations above zero are in it.
	Latencies map[string]time.Duration
	// MutatingWebhooks holds each mutating webhook that was called, once.
	MutatingWebhooks []Webhook
	// FailedOpen names the webhooks, of both kinds, whose failure was ignored.
	FailedOpen []string
}

// Status is what the server recorded of its answer.
type Status struct {
	Code    int
	Message string
}

// Webhook is an admission webhook.
type Webhook struct{ Configuration, Name string }

// Decode reads a whole event, and reports what Peek does. Of an event that is
// cut off, it reads the members that are whole.
func Decode(event []byte) (Event, bool) {
	var s Summary
	ok := Peek(event, &s)
	return s.Decode(event), ok
}

// Decode is the function of that name for an event that Peek has just read into s.
func (s *Summary) Decode(event []byte) Event {
	e := Event{
		ID: s.ID.Text(), Stage: s.Stage, Verb: s.Verb.Text(), URI: s.URI.Text(),
		User: s.User.Text(), UserAgent: s.UserAgent.Text(),
		Status: Status{Code: s.Code}, Received: s.Received, StageTime: s.StageTime,
	}
	for it := jsonscan.Iterate(event); it.Next(); {
		switch memberOf(it.Key) {
		case memberSourceIPs:
			for address := iterate(it.Value); address.Next(); {
				e.SourceIPs = append(e.SourceIPs, onlyString(address.Value).Text())
			}
		case memberObjectRef:
			e.ObjectName = textOf(it.Value, "name")
		case memberStatus:
			e.Status.Message = textOf(it.Value, "message")
		case memberAnnotations:
			e.addAnnotations(it.Value)
		}
	}
	return e
}

func textOf(object jsonscan.Value, name string) string { return onlyString(find(object, name)).Text() }

// addAnnotations keeps only annotations that it knows. Others can quote a body:
// patch.webhook.admission.k8s.io holds what a webhook changed in it.
func (e *Event) addAnnotations(annotations jsonscan.Value) {
	for it := iterate(annotations); it.Next(); {
		// Some JSON writers escape a slash as \/.
		prefix, name, _ := bytes.Cut(it.Key, []byte("/"))
		switch string(bytes.TrimSuffix(prefix, []byte(`\`))) {
		case "apiserver.latency.k8s.io":
			if latency, err := time.ParseDuration(it.Value.Text()); err == nil && latency > 0 {
				if e.Latencies == nil {
					e.Latencies = map[string]time.Duration{}
				}
				e.Latencies[string(name)] = latency
			}
		case "mutation.webhook.admission.k8s.io":
			e.MutatingWebhooks = append(e.MutatingWebhooks, Webhook{textOf(it.Value, "configuration"), textOf(it.Value, "webhook")})
		case "failed-open.mutation.webhook.admission.k8s.io", "failed-open.validating.webhook.admission.k8s.io":
			e.FailedOpen = append(e.FailedOpen, onlyString(it.Value).Text())
		}
	}
	// A webhook can be called in two rounds, and tools reorder the keys.
	slices.SortFunc(e.MutatingWebhooks, func(a, b Webhook) int {
		return cmp.Or(strings.Compare(a.Configuration, b.Configuration), strings.Compare(a.Name, b.Name))
	})
	e.MutatingWebhooks = slices.Compact(e.MutatingWebhooks)
	slices.Sort(e.FailedOpen)
	e.FailedOpen = slices.Compact(e.FailedOpen)
}
