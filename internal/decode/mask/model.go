package mask

import (
	"cmp"
	"strconv"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file lists the texts of the model, and a test fails if the model has one that is missing
// here. A named string is one of our own constants, and a Server is shared.

// Trace masks every text of a trace.
func Trace(t *model.Trace) {
	texts(&t.Name, &t.AuditID, &t.Message, &t.Position.Path, &t.Verdict.Detail)
	request(t.Request)
	if c := t.Call; c != nil {
		texts(&c.Resource, &c.Operation, &c.Key, &c.GoType)
	}
	for i := range t.Items {
		item := &t.Items[i]
		texts(&item.Name)
		fields(item.Fields)
		if w := item.Webhook; w != nil {
			texts(&w.Name, &w.Configuration)
		}
		if f := item.Failure; f != nil {
			texts(&f.Message, &f.Webhook)
		}
	}
}

// Event masks every text of an event.
func Event(e *model.Event) {
	if e.Summary == e.Message {
		texts(&e.Message)
		e.Summary = e.Message
	} else {
		texts(&e.Message, &e.Summary)
	}
	texts(&e.CodeFile, &e.LogFile, &e.AuditID, &e.Webhook, &e.URL, &e.LeaseOperation, &e.LeaseName, &e.LeaseWebhook,
		&e.Method, &e.Path, &e.AggregatedAPI, &e.Subject, &e.LostBlock.Webhook)
	fields(e.Fields)
	request(e.Request)
}

func request(r *model.Request) {
	if r != nil {
		texts(&r.Verb, &r.Method, &r.Path, &r.Group, &r.Version, &r.Resource, &r.Subresource, &r.Namespace, &r.Name, &r.Scope,
			&r.ClientAddress, &r.Protocol, &r.UserAgent, &r.Program, &r.User, &r.PriorityLevel, &r.FlowSchema)
	}
}

func texts(all ...*string) {
	for _, text := range all {
		if *text != "" && hasSign(*text) {
			if masked := Text(*text); masked != *text {
				*text = masked
			}
		}
	}
}

func fields(all model.Fields) {
	for i := range all {
		field := &all[i]
		texts(&field.Key, &field.Text)
		if secretEnding(field.Key) != "" && isSecretPair(field.Key, cmp.Or(field.Text, strconv.FormatInt(field.Number, 10))) {
			field.Text, field.Number = Hidden, 0
		}
	}
}
