package verdict

import (
	"cmp"
	"math"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// The details of verdicts that rest on no step.
const (
	detailStream     = "long-running stream"
	detailOtherWaits = "other requests waited on storage at the same time"
)

// judge finds the cause of one trace, and tells its server what it waited for.
// r is nil unless the trace is of a request.
func (e *Engine) judge(s *server, t *model.Trace, r *request) (verdict model.Verdict) {
	whole := t.Root().Interval
	if r != nil {
		verdict.IsSecondary = r.serverSpan != model.Ref{} && r.serverSpan != t.Ref()
		r.serverSpan = cmp.Or(r.serverSpan, t.Ref())
	}
	var run *run
	if !IsBrief(t) {
		run = s.runOf(whole.End)
		run.stalls.telling = e.telling
		s.closed = run.stalls.see(whole.End, s.closed)
		if r != nil {
			whole = r.Interval
		}
	}
	sawWebhook := false
	if t.Source == model.SourceBlock {
		verdict.Calls, sawWebhook = e.attributeBlock(run, t)
	}

	var found explanation
	switch {
	case t.Request != nil && t.Request.IsStream:
		found = explanation{cause: model.CauseUnknown, detail: detailStream}
	case s.pausedTime(whole) >= whole.Length()/3 && whole.Length() > 0:
		// Whatever the request was doing seems to have taken that long.
		found = explanation{cause: model.CauseUnknown, detail: model.DetailPaused}
	case IsBrief(t):
		alone := &request{Interval: whole}
		alone.addMeasurements(t)
		found, _ = explainMeasured(s, t, alone)
	case r == nil || !r.isMeasured:
		found = e.explainBlock(run, t, verdict.Calls, sawWebhook)
		e.rememberBlock(t, r, found)
	default:
		found = e.explainJoined(s, run, t, r, verdict.Calls)
	}
	verdict.Cause, verdict.Share, verdict.Detail = found.cause, share(found.length, whole.Length()), found.detail
	return verdict
}

// rememberBlock keeps what a block has shown, for the logs that tell of its request later.
func (e *Engine) rememberBlock(t *model.Trace, r *request, found explanation) {
	if r == nil || t.AuditID == "" {
		return
	}
	r.addBlock(e.attribution.sums)
	if found.cause != model.CauseUnknown && r.measured.index(found.cause) == none {
		r.addBlock(shares{found})
	}
	r.hasWaits = r.measured.of(model.CauseStorage) >= minWait
}

// explainJoined judges a request that an audit event or a request line tells of, with or without a block.
func (e *Engine) explainJoined(s *server, run *run, t *model.Trace, r *request, calls []model.Ref) explanation {
	if t.Source == model.SourceBlock {
		r.addBlock(e.attribution.shares())
		if !r.hasWaits && r.measured.of(model.CauseStorage) >= minWait {
			r.hasWaits = run.addWaits(t, r.serverSpan, e.attribution.stretches, calls)
		}
	}
	found, onStorage := explainMeasured(s, t, r)
	if r.hasWaits {
		return found
	}
	if onStorage.Length() >= minWait {
		w := newWait(t, r.serverSpan, onStorage, shown)
		w.answered, r.hasWaits = t.Root().Failure == nil, true
		run.stalls.add(w)
	} else if rest := r.unmeasured(); rest.Length() >= minWait && mayHideWait(t, r) {
		run.stalls.add(newWait(t, r.serverSpan, rest, silentOther))
	}
	return found
}

// share rounds to thousandths, which is all that clocks in milliseconds support.
func share(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1000*min(1, float64(part)/float64(whole))) / 1000
}
