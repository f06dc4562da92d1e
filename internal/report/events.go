package report

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
)

var webhookKinds = map[model.Outcome]Kind{
	model.FailedClosed:     WebhookFailedClosed,
	model.ConversionFailed: ConversionFailed,
	model.FailedOpen:       WebhookFailedOpen,
	model.Canceled:         WebhookCanceled,
	model.Rejected:         WebhookRejected,
}

func (b *Builder) addEvent(s *server, e *model.Event) {
	one := Tally{Count: 1, Example: e.Summary}
	if e.Time.Unix() > 0 {
		one.First = e.Time.In(b.options.Zone)
		one.Last = one.First
	}
	b.all.add(&one)
	kind := b.countEvent(s, e, &one)
	if kind != "" {
		s.total(kind).add(&one)
	}
	b.keepEvent(s, e, kind)
}

// countEvent adds an event to its table, and returns the finding that it counts for, if any.
func (b *Builder) countEvent(s *server, e *model.Event, one *Tally) Kind {
	key := Key{Server: s.Name, ErrorType: string(e.ErrorType)}
	switch e.Kind {
	case model.WebhookFailure:
		key.Name, key.Outcome = e.Webhook, string(e.Outcome)
		b.webhooks.add(key, one)
		return webhookKinds[e.Outcome]
	case model.LeaseFailure:
		if e.IsFirstStart {
			return FirstStart
		}
		key.Name, key.Webhook = e.LeaseName, e.LeaseWebhook
		b.leaseFailures.add(key, one)
		return LeaseFailure
	case model.EtcdFailure:
		b.etcd.add(key, one)
		return EtcdFailure
	case model.RequestTimeout:
		if e.IsRepeat {
			return ""
		}
		b.timeouts.add(Key{Server: s.Name, Name: strings.TrimSpace(e.Method + " " + e.Path)}, one)
		return RequestTimeout
	case model.Fragment:
		s.hasFragment = true
		return ""
	}
	b.messages.add(Key{Server: s.Name, Name: shape(one.Example), Kind: e.Severity.String()}, one)
	switch e.Severity {
	case model.Fatal:
		return FatalError
	case model.Error:
		return OtherErrors
	}
	return ""
}
