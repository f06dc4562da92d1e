package model

import "slices"

// WebhookCalls returns the items that are calls to a webhook, from the log that tells most
// of them. A call that is a block of its own belongs to that trace, and not to its request.
func (t *Trace) WebhookCalls() (calls []*Item) {
	for _, told := range slices.Concat([]*Trace{t}, t.Others) {
		var found []*Item
		for i := range told.Items {
			if told.Items[i].Webhook != nil {
				found = append(found, &told.Items[i])
			}
		}
		// A block prints each call. The other logs have only sums.
		if told.Source == SourceBlock && (len(found) > 0 || len(t.Verdict.Calls) > 0 && t.Verdict.Cause == CauseWebhook) {
			return found
		}
		if calls == nil {
			calls = found
		}
	}
	return calls
}
