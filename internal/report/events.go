package report

import (
	"strings"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

func (b *Builder) addEvent(s *server, e *model.Event) {
	one := Tally{Count: 1, Example: e.Summary}
	if e.Time.Unix() > 0 {
		one.First = e.Time.In(b.options.Zone)
		one.Last = one.First
	}
	b.all.add(&one)
	b.addToTable(s, e, &one)
	if e.Trouble != "" {
		s.total(e.Trouble).add(&one)
	}
	b.keepEvent(s, e)
}

func (b *Builder) addToTable(s *server, e *model.Event, one *Tally) {
	key := Key{Server: s.Name, ErrorType: string(e.ErrorType)}
	switch {
	case e.Kind == model.WebhookFailure:
		key.Name, key.Outcome = e.Webhook, string(e.Outcome)
		b.webhooks.add(key, one)
	case e.Trouble == trouble.LeaseFailure:
		key.Name, key.Webhook = e.LeaseName, e.LeaseWebhook
		b.leaseFailures.add(key, one)
	case e.Trouble == trouble.EtcdFailure:
		b.etcd.add(key, one)
	case e.Trouble == trouble.RequestTimeout:
		b.timeouts.add(Key{Server: s.Name, Name: strings.TrimSpace(e.Method + " " + e.Path)}, one)
	case e.Kind == "" && s.isStorage && e.Severity == model.Warning:
		b.storageWarnings.add(Key{Server: s.Name, Name: shape(one.Example), Kind: e.Severity.String()}, one)
	case e.Kind == "" || e.Trouble == trouble.FatalError || e.Trouble == trouble.StartFailure:
		b.messages.add(Key{Server: s.Name, Name: shape(one.Example), Kind: e.Severity.String()}, one)
	}
}
