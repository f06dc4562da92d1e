package verdict

import (
	"cmp"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file judges Trace blocks, which show when each part of a request ran.

const detailUnprinted = "no slow read from storage was printed"

// attributeBlock gives each moment of a block to a cause, and leaves that in e.attribution.
// sawWebhook reports a long call to a webhook that the block made or may have made.
func (e *Engine) attributeBlock(run *run, t *model.Trace) (calls []model.Ref, sawWebhook bool) {
	a, root := &e.attribution, t.Root()
	a.claims = a.claims[:0]
	calls, sawWebhook = run.calls.match(t, a)
	if webhook := webhookName(root); root.Cause != "" && (!t.Incomplete || webhook != "") {
		a.add(claim{Interval: root.Interval, rank: rankRoot, cause: root.Cause, detail: cmp.Or(webhook, root.Name)})
	}
	a.addItems(t, !sawWebhook)
	a.resolve(root.Interval)
	run.calls.add(t, a.stretches)
	return calls, sawWebhook
}

// explainBlock finds the cause from the block alone, and tells the run what it waited for.
func (e *Engine) explainBlock(run *run, t *model.Trace, calls []model.Ref, sawWebhook bool) explanation {
	length := t.Root().Length()
	found, unexplained := e.attribution.shares().main(length)
	if found.cause != model.CauseUnknown || unexplained < length*4/5 || sawWebhook || !mayHaveWaited(t) {
		run.addWaits(t, t.Ref(), e.attribution.stretches, calls)
		return found
	}
	if found = run.explainByOtherWaits(t); found.cause != model.CauseUnknown {
		return found
	}
	return explainSilentList(t, unexplained)
}

func webhookName(item *model.Item) string {
	if item.Webhook == nil {
		return ""
	}
	return item.Webhook.Name
}

const (
	// A nested read is printed if it took this long, and the writing of a response from the next.
	readThreshold  = 500 * time.Millisecond
	writeThreshold = 5 * time.Second
)

// explainSilentList explains a list that shows nothing. From 1.34 on the writing
// of a response is a trace of its own, which is left out under writeThreshold.
// A slow read would have shown, from etcd or from the cache, so the time went to the writing.
func explainSilentList(t *model.Trace, unexplained time.Duration) explanation {
	const firstSilentMinor = 34
	written, minor := unexplained-readThreshold, t.Server.Minor()
	if t.Request.Verb != "list" || t.IsFlat || (minor > 0 && minor < firstSilentMinor) || written <= t.Root().Length()/2 || written > writeThreshold {
		return unexplainable
	}
	return explanation{cause: model.CauseResponseWrite, detail: detailUnprinted, length: written}
}

// mayHaveWaited reports whether nothing speaks against a request's wait on storage.
func mayHaveWaited(t *model.Trace) bool {
	failure := t.Root().Failure
	return t.Request != nil && t.Request.IsStored && !t.Incomplete && (failure == nil || failure.Webhook == "")
}

// addItems adds the claims of all items below the root. It goes backwards, so
// that of two claims that are alike in all else, the later one counts.
func (a *attribution) addItems(t *model.Trace, mayGuess bool) {
	a.depths = append(a.depths[:0], 0)
	for i := 1; i < len(t.Items); i++ {
		a.depths = append(a.depths, a.depths[t.Items[i].Parent]+1)
	}
	for i := len(t.Items) - 1; i > 0; i-- {
		item := &t.Items[i]
		c := claim{Interval: item.Interval, rank: 2 * a.depths[i], cause: item.Cause, detail: item.Name}
		if item.Part == model.Step {
			a.addStep(t, item, c, mayGuess)
			continue
		}
		c.rank++
		webhook := webhookName(item)
		if webhook != "" {
			c.rank, c.detail = rankWebhook, webhook
		}
		// The lines that are missing from a block may be a webhook's, inside this trace.
		if c.cause != "" && (!t.Incomplete || webhook != "") {
			a.add(c)
		}
	}
}

func (a *attribution) addStep(t *model.Trace, step *model.Item, c claim, mayGuess bool) {
	isTopLevel := step.Parent == 0
	if rest := (model.Interval{Start: step.End, End: t.Root().End}); isTopLevel && step.PrecedesResponse && !t.Incomplete && rest.Length() >= minWait {
		a.add(claim{Interval: rest, rank: rankGuess, cause: model.CauseResponseWrite, detail: "after " + step.Name})
	}
	c.answered = step.Failure == nil
	switch webhook := webhookName(&t.Items[step.Parent]); {
	case webhook != "":
		// The answer marks the call's true end, which tells calls side by side apart.
		c.rank, c.detail = rankWebhook+1, webhook
	case c.cause == "" && isTopLevel && t.Request != nil:
		c.rank = rankGuess
		c.cause, c.detail = guessCause(t, step, mayGuess)
		if c.cause == "" {
			return
		}
	}
	a.add(c)
}

// guessCause finds a cause for a step that covers storage and admission together, or returns "".
func guessCause(t *model.Trace, step *model.Item, mayGuess bool) (cause model.Cause, detail string) {
	failure := step.Failure
	switch {
	case !step.CoversAdmission:
		return "", ""
	case failure != nil && failure.WebhookError == model.ErrTimeout:
		return model.CauseWebhook, failure.Webhook
	case failure != nil && failure.Webhook != "":
		return "", "" // Other failures are quick, and say nothing about the time before them.
	}
	// A slow webhook would have printed a block. From 1.26 on so would a slow
	// write, which leaves deletes: storage does not trace them. A request that
	// gave up did so before either could print.
	finished := failure == nil || failure.Type.IsClientError() || failure.IsFromEtcd
	if mayGuess && finished && !t.Incomplete && t.Request.IsStored && (t.IsFlat || strings.HasPrefix(t.Request.Verb, "delete")) {
		return model.CauseStorage, step.Name
	}
	return "", ""
}
