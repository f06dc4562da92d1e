package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/traceblock"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/meaning"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxStatusLen bounds a message that every span around a step repeats. The
	// whole error stays on the step, as a field.
	maxStatusLen = 2048
	// maxCalls bounds the webhook calls of one block that are matched with failures.
	maxCalls = 256
)

// failedCalls finds the webhook calls that failed, which their own lines do not
// show. The line that tells of a failure also ends the call.
func (h *History) failedCalls(block *traceblock.Block, start time.Time) (failed []webhookCall) {
	var calls []webhookCall
	var blamed model.Meaning
	for i := range block.Items {
		item := &block.Items[i]
		if item.Kind == traceblock.Nested && meaning.OfTrace(item.Name).Webhook != "" && len(calls) < maxCalls {
			calls = append(calls, callAt(block, i, start))
		} else if len(calls) > 0 {
			blamed = cmp.Or(readWebhookError(item.Err()).Meaning, blamed)
		}
	}
	h.webhooks.match(calls, block.Number)
	for n, call := range calls {
		// The block's own error is better evidence, and needs no earlier line.
		isLastCall := !slices.ContainsFunc(calls[n+1:], func(c webhookCall) bool { return c.webhook == call.webhook })
		if blamed.Kind != "" && blamed.Webhook == call.webhook && isLastCall {
			call.outcome, call.errorType = blamed.Outcome, blamed.ErrorType
		}
		if call.outcome == "" || (call.outcome != model.FailedOpen && call.outcome != model.Canceled && wasStored(block)) {
			continue
		}
		if call.failedAfter > 0 {
			block.EndBy(call.item, block.Items[call.item].Start+call.failedAfter)
		}
		failed = append(failed, call)
	}
	return failed
}

func callAt(block *traceblock.Block, i int, start time.Time) webhookCall {
	items := block.Items
	call := webhookCall{item: i, start: start.Add(items[i].Start), end: start.Add(items[i].End)}
	call.webhook, _ = items[i].Field("webhook")
	if i+1 < len(items) && items[i+1].Parent == i && items[i+1].Name == meaning.WebhookAnswered {
		call.answered = start.Add(items[i+1].End)
	}
	return call
}

// wasStored reports whether the request is seen to succeed, which rules out
// that a webhook stopped it: the line was about another request.
func wasStored(block *traceblock.Block) bool {
	return slices.ContainsFunc(block.Items, func(it traceblock.Item) bool { return meaning.OfStep(it.Name).ProvesWrite })
}

// markFailures marks what failed. Nothing is ever marked as a success: the log does not prove one.
func markFailures(t *model.Trace, block *traceblock.Block, calls []webhookCall) {
	for i := range block.Items {
		item := &block.Items[i]
		if err := item.Err(); err != "" || (item.Kind == traceblock.Step && strings.HasSuffix(item.Name, " failed")) {
			errorType := classifyError(err)
			fail(t, i, cmp.Or(err, item.Name), errorType, !errorType.IsClientError())
		}
	}
	for _, call := range calls {
		t.Items[call.item].Webhook.Outcome = call.outcome
		message := fmt.Sprintf("webhook %q: %s (%s)", call.webhook, call.outcome, call.errorType)
		fail(t, call.item, message, call.errorType, call.outcome == model.FailedClosed)
	}
}

// fail marks an item and those around it. An item keeps its first error, which
// is the nearest to the cause.
func fail(t *model.Trace, item int, message string, errorType model.ErrorType, failsRequest bool) {
	failure := &model.Failure{Message: logtext.Shorten(message, maxStatusLen), Type: errorType}
	for i := item; i >= 0; i = t.Items[i].Parent {
		isRequest := i == 0 && t.Request != nil
		if t.Items[i].Failure == nil && (failsRequest || !isRequest) {
			t.Items[i].Failure = failure
		}
	}
}
