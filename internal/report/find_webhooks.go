package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// webhookText is what is said of one outcome. did completes "2 webhooks ...".
type webhookText struct {
	outcome      model.Outcome
	kind         trouble.Kind
	did, meaning string
}

var webhookTexts = []webhookText{
	{model.FailedClosed, trouble.WebhookFailedClosed, "failed closed", "Those requests were refused."},
	{model.ConversionFailed, trouble.ConversionFailed, "failed to convert objects", "Objects that need conversion could not be served. Retries swell the count."},
	{model.FailedOpen, trouble.WebhookFailedOpen, "failed open", "Those requests went on without the webhook."},
	{model.Canceled, trouble.WebhookCanceled, "had calls canceled", "The request ended before the webhook answered."},
	{model.Rejected, trouble.WebhookRejected, "denied requests", "That is policy at work, not an outage."},
}

func webhookTextsOf(kind trouble.Kind) *webhookText {
	return &webhookTexts[slices.IndexFunc(webhookTexts, func(text webhookText) bool { return text.kind == kind })]
}

func adviceOnWebhook(commonest model.ErrorType) string {
	return cmp.Or(webhookAdvice[commonest], "Check the webhook's own log for that time.")
}

// webhookAdvice says what to check, by the commonest error.
var webhookAdvice = map[model.ErrorType]string{
	model.ErrTimeout:           "Check the load on the webhook's pods, and the network path from the control plane.",
	model.ErrConnectionRefused: "Check whether the webhook's pods were running and ready at that time.",
	model.ErrNoEndpoints:       "Check whether the webhook's pods were running and ready at that time.",
	model.ErrConnectionClosed:  "Check whether the webhook's pods restarted at that time.",
	model.ErrServiceNotFound:   "Check that the webhook's Service exists: it may have been created late, or removed.",
	model.ErrDNS:               "Check that the control plane can resolve the webhook's host name.",
	model.ErrUnreachable:       "Check the network path from the control plane to the webhook's pods: routes, firewalls and any tunnel.",
	model.ErrTLS:               "Check the webhook's certificate against the caBundle in its configuration.",
}

func (b *Builder) findWebhookFailures(s *server) (findings []Finding) {
	for _, texts := range webhookTexts {
		total := s.total(texts.kind)
		if total.Count == 0 {
			continue
		}
		rows := b.webhooks.sorted(func(key *Key) bool { return s.owns(key) && key.Outcome == string(texts.outcome) })
		webhooks := regroup(rows, byName)
		who := count(len(webhooks), "webhook")
		if b.webhooks.isApproximate() {
			who = "At least " + count(max(1, len(webhooks)), "webhook")
		}
		f := newFinding(texts.kind, total, fmt.Sprintf("%s %s %s%s", who, texts.did, times(total.Count), b.when(total)))
		f.Evidence = []string{texts.meaning}
		if b.areApartFromStalls(s, rows) {
			f.Evidence[0] += " None of this happened during a stall."
		}
		f.setNames(&b.webhooks, webhooks)
		f.cite("Webhook", webhooks)
		if f.Severity != Note && len(rows) > 0 {
			f.cite("Error", regroup(rows, byErrorType))
			commonest := regroup(rows, func(key *Key) string { return key.ErrorType })[0].Name
			f.Next = adviceOnWebhook(model.ErrorType(commonest))
		}
		findings = append(findings, f)
	}
	return findings
}

// areApartFromStalls reports whether there were stalls, and the rows are sure to lie outside them.
func (b *Builder) areApartFromStalls(s *server, rows []*Row) bool {
	return len(s.episodes.kept) > 0 && !b.webhooks.isApproximate() &&
		!slices.ContainsFunc(rows, func(row *Row) bool { return s.episodes.mayCover(&row.Tally) })
}
