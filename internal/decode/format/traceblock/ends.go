package traceblock

import (
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// A nested trace's printed duration runs to the printing of the whole block, so
// its true end has to come from its own steps and from what followed it.

var noHints model.Hints

// addHints looks the names up only in a block that has a nested trace to place.
func (b *Block) addHints(hintsOf func(name string) *model.Hints) {
	isNested := slices.ContainsFunc(b.Items, func(it Item) bool { return it.Kind == Nested })
	for i := range b.Items {
		b.Items[i].hints = &noHints
		if isNested && i > 0 {
			b.Items[i].hints = hintsOf(b.Items[i].Name)
		}
	}
}

// confine gives each nested trace its true end and keeps every item inside its parent.
func (b *Block) confine() {
	for i := len(b.Items) - 1; i > 0; i-- {
		it := &b.Items[i]
		parent := &b.Items[it.Parent]
		if it.Kind == Step {
			it.lastActivity = it.End
			// The step's clock is cut to the millisecond, so the end lies within the next.
			if it.next == 0 && parent.Kind == Nested && parent.End > it.End+rounding && slices.Contains(parent.hints.LastSteps, it.Name) {
				parent.End = min(parent.End, it.End+time.Millisecond)
			}
		}
		it.lastActivity = max(it.lastActivity, it.Start)
		parent.lastActivity = max(parent.lastActivity, it.lastActivity)
	}
	for i := 1; i < len(b.Items); i++ {
		it := &b.Items[i]
		parent := &b.Items[it.Parent]
		if it.Kind == Nested {
			it.End = max(min(it.End, b.latestEnd(it)), it.lastActivity)
		}
		it.End = max(parent.Start, min(it.End, parent.End))
		it.Start = max(parent.Start, min(it.Start, it.End))
	}
}

// EndBy tightens the end of a nested trace that is known, from outside the
// block, to have been over by then.
func (b *Block) EndBy(item int, end time.Duration) {
	it := &b.Items[item]
	it.End = min(it.End, max(end, it.lastActivity, it.Start))
	for i := item + 1; i < len(b.Items) && b.Items[i].Parent >= item; i++ {
		b.Items[i].End = min(b.Items[i].End, b.Items[b.Items[i].Parent].End)
	}
}

// maxLookAhead bounds the siblings that latestEnd reads, to keep the time linear.
const maxLookAhead = 256

// latestEnd returns the start of the first thing that had to follow a nested trace.
func (b *Block) latestEnd(nested *Item) time.Duration {
	callsBack := nested.hints.CallsBack
	earliest := nested.lastActivity - rounding
	for i, seen := nested.next, 0; i != 0 && seen < maxLookAhead; i, seen = b.Items[i].next, seen+1 {
		later := &b.Items[i]
		switch {
		case later.Kind == Nested:
			if later.Start >= earliest && !runsBeside(nested, later) && (!callsBack || !later.hints.RunsInCallback) {
				return later.Start
			}
		case callsBack && later.hints.RunsInCallback:
			// A negative duration is counted from the true end of the trace before it.
			if later.Printed < 0 && seen == 0 && later.Start >= earliest {
				return later.Start
			}
		case later.Start >= earliest && !callsBack && !mayCover(later, nested):
			return later.Start
		case later.End >= earliest:
			return later.End
		}
	}
	return b.Duration()
}

// mayCover reports whether a step's duration may be counted from a moment at
// which the nested trace before it was still running.
func mayCover(step, nested *Item) bool {
	// A step counts from the end of the item before it, which may be a webhook
	// that ran beside this one and was too quick to be printed.
	if nested.hints.RunsSideBySide {
		return true
	}
	// A trace that had not finished when the request gave up has no end, and the
	// next step is counted from its start.
	return step.Start <= nested.Start+rounding && strings.HasPrefix(step.Err(), "Timeout: ")
}

// runsBeside reports whether two nested traces are started together. Validating
// webhooks are, each once; the same webhook again is a new round.
func runsBeside(a, b *Item) bool {
	if !a.hints.RunsSideBySide || !b.hints.RunsSideBySide {
		return false
	}
	first, _ := a.Field("webhook")
	second, _ := b.Field("webhook")
	firstOwner, _ := a.Field("configuration")
	secondOwner, _ := b.Field("configuration")
	return first != second || firstOwner != secondOwner
}
