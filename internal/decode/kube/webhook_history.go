package kube

import (
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// echoWindow is how long after its warning an error line can be the echo.
	// They are adjacent statements, but errors of validating webhooks side by
	// side wait for the slowest, which may take 30 seconds.
	echoWindow       = 2 * time.Second
	sideBySideWindow = 31 * time.Second
	// maxHistory bounds the failures remembered during a flood.
	maxHistory = 256
)

// webhookHistory remembers one source's latest webhook failures. It finds the lines
// that repeat one, and the call in a later block that one belongs to.
type webhookHistory struct {
	failures []failure
}

type failure struct {
	at        time.Time
	webhook   string
	cause     string
	outcome   model.Outcome
	errorType model.ErrorType
	// awaitsEcho is set on a warning until its error line has come.
	awaitsEcho bool
	// isTaken is set once a call in Trace[takenBy] has taken the failure.
	isTaken bool
	takenBy int64
}

// relation says how a line relates to the ones before it.
type relation uint8

const (
	// newFailure is a failure not seen before.
	newFailure relation = iota
	// echo is a failure's second line, which says nothing more.
	echo
	// quotation is a message about something else that quotes a known failure.
	quotation
)

// add takes a webhook failure that was logged at the given time.
func (h *webhookHistory) add(found *reading, at time.Time) relation {
	for len(h.failures) > 0 && elapsed(h.failures[0].at, at).Abs() > sideBySideWindow {
		h.failures = h.failures[1:]
	}
	for i := 0; found.form != fromCaller && i < len(h.failures); i++ {
		switch known := &h.failures[i]; {
		case !known.isRepeatedBy(found, at):
		case found.form == mention:
			return quotation
		case known.awaitsEcho:
			known.awaitsEcho = false
			return echo
		}
	}
	if len(h.failures) == maxHistory {
		h.failures = h.failures[1:]
	}
	h.failures = append(h.failures, failure{
		at: at, webhook: found.Webhook, cause: found.cause, outcome: found.Outcome, errorType: found.ErrorType,
		awaitsEcho: found.form == fromCaller,
	})
	return newFailure
}

func (f *failure) isRepeatedBy(found *reading, at time.Time) bool {
	window := echoWindow
	if f.outcome == model.FailedClosed || f.outcome == model.Rejected {
		window = sideBySideWindow
	}
	// Headers are stamped before the logger's lock is taken, so not quite in order.
	if since := elapsed(f.at, at); f.webhook != found.Webhook || since > window || since < -time.Millisecond {
		return false
	}
	if f.outcome == model.Canceled {
		return found.ErrorType == model.ErrCanceled
	}
	// The error line of a call that failed open reads the same if it was cancelled.
	sameOutcome := f.outcome == found.Outcome || (f.outcome == model.FailedOpen && found.Outcome == model.Canceled) || found.form == mention
	return sameOutcome && f.errorType == found.ErrorType && strings.HasPrefix(found.cause, f.cause)
}

// elapsed returns to minus from. A year that had to be guessed may be corrected
// between two lines, so whole years count as nothing.
func elapsed(from, to time.Time) time.Duration {
	const day = 24 * time.Hour
	d := to.Sub(from)
	if d.Abs() > 364*day {
		d -= d.Round(day)
	}
	return d
}

// webhookCall is a webhook call in a block.
type webhookCall struct {
	// item is its index in the block.
	item    int
	webhook string
	// start and end bound the call. end may be later than the truth.
	start, end time.Time
	// answered is when the webhook's answer had been read, or zero.
	answered time.Time

	// outcome and errorType are set by match if the call failed.
	outcome   model.Outcome
	errorType model.ErrorType
	// failedAfter is set by match to how long after start the call failed, if only
	// one line can be its own.
	failedAfter time.Duration
}

// loggingDelay is how long after a call's end its warning is taken to be its own.
const loggingDelay = 50 * time.Millisecond

// match finds the failures of one block's calls. The lines carry no audit ID,
// so a call gets a failure only where name and time leave no doubt.
func (h *webhookHistory) match(calls []webhookCall, block int64) {
	// A block that came out unfinished is read again once it is whole.
	for i := 0; len(calls) > 0 && i < len(h.failures); i++ {
		h.failures[i].isTaken = h.failures[i].isTaken && h.failures[i].takenBy != block
	}
	for i := range calls {
		best, isOnly := h.failureOf(&calls[i])
		if best == nil {
			continue
		}
		rivals := 0
		for j := range calls {
			if best.fits(&calls[j]) {
				rivals++
			}
		}
		if rivals == 1 {
			best.isTaken, best.takenBy = true, block
			calls[i].outcome, calls[i].errorType = best.outcome, best.errorType
			// A time in whole seconds, as vcluster prints it, is too coarse to end a call.
			if isOnly && best.at.Nanosecond() != 0 {
				calls[i].failedAfter = elapsed(calls[i].start, best.at)
			}
		}
	}
}

// failureOf prefers the failures at the call's end to others that fit, which
// may be those of quick calls for other requests. Among equals it must not
// matter which one is taken.
func (h *webhookHistory) failureOf(call *webhookCall) (found *failure, isOnly bool) {
	for _, tolerance := range [...]time.Duration{loggingDelay, sideBySideWindow} {
		for i := range h.failures {
			f := &h.failures[i]
			if f.isTaken || !f.fits(call) || elapsed(f.at, call.end) > tolerance {
				continue
			}
			if isOnly = found == nil; isOnly {
				found = f
			} else if f.outcome != found.outcome || f.errorType != found.errorType {
				return nil, false
			}
		}
		if found != nil {
			break
		}
	}
	return found, isOnly
}

func (f *failure) fits(call *webhookCall) bool {
	if f.webhook != call.webhook || elapsed(call.start, f.at) < 0 || elapsed(call.end, f.at) > loggingDelay {
		return false
	}
	if call.answered.IsZero() {
		return f.outcome != model.Rejected
	}
	// A call that got an answer can only fail by what the answer says.
	since := elapsed(call.answered, f.at)
	return (f.outcome == model.Rejected || f.errorType == model.ErrBadResponse) && since >= -time.Millisecond && since <= loggingDelay
}
