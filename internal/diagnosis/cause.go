package diagnosis

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// The details of verdicts that rest on no step.
const (
	detailStream     = "long-running stream"
	detailOtherWaits = "other requests waited on storage at the same time"
	detailUnprinted  = "no slow read from storage was printed"
)

// judge finds the cause of one trace, and tells the server what it waited for.
func (e *Engine) judge(s *server, t *model.Trace) model.Verdict {
	a, root := &e.attribution, t.Root()
	run := s.runOf(root.End)
	s.closed = run.stalls.see(root.End, s.closed)
	a.claims = a.claims[:0]
	calls, sawWebhook := run.calls.match(t, a)
	if webhook := webhookName(root); root.Cause != "" && (!t.Incomplete || webhook != "") {
		a.add(claim{Interval: root.Interval, rank: rankRoot, cause: root.Cause, detail: cmp.Or(webhook, root.Name)})
	}
	a.addItems(t, !sawWebhook)
	a.resolve(root.Interval)

	found, unexplained := a.mainCause(root.Length())
	switch {
	case t.Request != nil && t.Request.IsStream:
		found = explanation{cause: model.CauseUnknown, detail: detailStream}
	case found.cause == model.CauseUnknown && unexplained >= root.Length()*4/5 && !sawWebhook && mayHaveWaited(t):
		found = run.explainByOtherWaits(t)
		if found.cause == model.CauseUnknown {
			found = s.explainSilentList(t, unexplained)
		}
	default:
		run.addWaits(t, a.stretches, calls)
		s.printsLists = s.printsLists || listsFromEtcd(t)
	}
	run.calls.add(t, a.stretches)
	return model.Verdict{Cause: found.cause, Share: share(found.length, root.Length()), Detail: found.detail, Calls: calls}
}

func webhookName(item *model.Item) string {
	if item.Webhook == nil {
		return ""
	}
	return item.Webhook.Name
}

// listsFromEtcd reports whether a list of the latest state went straight to
// etcd, though the watch cache could have served it.
func listsFromEtcd(t *model.Trace) bool {
	if t.Request == nil || t.Request.Verb != "list" || t.Request.Resource == "events" {
		return false
	}
	for i := len(t.Items) - 1; i > 0; i-- {
		if item := &t.Items[i]; item.Parent == 0 && item.IsEtcdCall && item.Start-t.Root().Start <= handover {
			return item.ReadsLatest
		}
	}
	return false
}

const (
	// A nested read is printed if it took this long, and the writing of a response from the next.
	readThreshold  = 500 * time.Millisecond
	writeThreshold = 5 * time.Second
)

// explainSilentList explains a list that shows nothing. Recent servers trace the
// writing of a response by itself and leave it out if it is under writeThreshold,
// so that is where the time went, if a slow read would have shown. It would not
// on a server whose lists wait, untraced, for etcd's revision and then read the cache.
func (s *server) explainSilentList(t *model.Trace, unexplained time.Duration) explanation {
	written := unexplained - readThreshold
	if t.Request.Verb != "list" || t.IsFlat || !s.printsLists || written <= t.Root().Length()/2 || written > writeThreshold {
		return explanation{cause: model.CauseUnknown}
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
	if mayGuess && finished && t.Request.IsStored && (t.IsFlat || strings.HasPrefix(t.Request.Verb, "delete")) {
		return model.CauseStorage, step.Name
	}
	return "", ""
}

// share rounds to thousandths, which is all that clocks in milliseconds support.
func share(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1000*min(1, float64(part)/float64(whole))) / 1000
}
