package verdict

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// minWait is the shortest time on storage that counts as waiting.
	minWait = 200 * time.Millisecond
	// longWait is a wait that is hard to explain by a busy server alone.
	longWait = 1500 * time.Millisecond
	// maxRecent is how many waits are kept to explain blocks that show nothing.
	maxRecent = 32
)

// evidence says how sure it is that a wait was on storage.
type evidence uint8

const (
	// shown is a wait that a step or an etcd call shows.
	shown evidence = iota
	// silentRead is a get, or up to 1.25 a list, of a built-in resource that shows
	// no step. It ended in an error, and the call to storage is all that comes
	// before its first step.
	silentRead
	// silentOther is any other request that shows no step. It may have been at a webhook.
	silentOther
)

// wait is a stretch that one block spent on storage.
type wait struct {
	model.Interval
	ref model.Ref
	// printed is the end of the wait's block.
	printed   time.Duration
	evidence  evidence
	answered  bool
	isRequest bool
	isList    bool
	// isFirst is false for a second wait of one trace.
	isFirst bool
	lease   leaseName
	// calls are the blocks of the request's own calls, whose waits are the same as this one.
	calls []model.Ref
}

type leaseName struct{ namespace, name string }

func newWait(t *model.Trace, ref model.Ref, during model.Interval, how evidence) wait {
	w := wait{Interval: during, ref: ref, printed: t.Root().End, evidence: how, isRequest: t.Request != nil, isList: t.IsList, isFirst: true}
	if t.Request != nil && t.Request.Lease != "" {
		w.lease = leaseName{strings.Clone(t.Request.Namespace), strings.Clone(t.Request.Name)}
	}
	return w
}

// addWaits records the stretches that t spent on storage, under the span ref, and reports whether there are any.
func (r *run) addWaits(t *model.Trace, ref model.Ref, stretches []claim, calls []model.Ref) (added bool) {
	for i := range stretches {
		if stretch := &stretches[i]; stretch.cause == model.CauseStorage && stretch.Length() >= minWait {
			w := newWait(t, ref, stretch.Interval, shown)
			w.answered, w.calls, w.isFirst = stretch.answered, calls, !added
			r.waits.add(&w)
			r.stalls.add(w)
			added = true
		}
	}
	return added
}

// explainByOtherWaits decides about a request whose block shows nothing, by the
// waits on storage that were printed before it.
func (r *run) explainByOtherWaits(t *model.Trace) explanation {
	root, request := t.Root(), t.Request
	covered, others := r.waits.coverage(root)
	w := newWait(t, t.Ref(), root.Interval, silentOther)
	isExplained := others >= 2 && covered >= root.Length()*4/5
	if request.IsBuiltIn && (request.Verb == "get" || (request.Verb == "list" && t.IsFlat)) {
		w.evidence, isExplained = silentRead, covered > root.Length()/2
		// A short one may just have been starved of CPU.
		if isExplained || root.Length() >= longWait {
			r.waits.add(&w)
		}
	}
	r.stalls.add(w)
	if !isExplained || root.Length() < minWait {
		return unexplainable
	}
	return explanation{cause: model.CauseStorage, detail: detailOtherWaits, length: covered}
}

// recentWaits is a ring of the latest waits.
type recentWaits struct {
	ring  [maxRecent]recentWait
	added int
}

type recentWait struct {
	model.Interval
	span   model.SpanID
	isList bool
}

func (r *recentWaits) add(w *wait) {
	r.ring[r.added%maxRecent] = recentWait{w.Interval, w.ref.Span, w.isList}
	r.added++
}

// coverage returns for how much of a root's time others were waiting on storage,
// and how many waits say so. A list may be slow for its size alone, so it counts
// only for a request that lasted about as long.
func (r *recentWaits) coverage(root *model.Item) (covered time.Duration, waits int) {
	overlaps := make([]model.Interval, 0, maxRecent)
	for i := range r.ring {
		w := &r.ring[i]
		if w.span != root.ID && w.Overlap(root.Interval) >= minWait && (!w.isList || w.Length() <= 2*root.Length()) {
			overlaps = append(overlaps, model.Interval{Start: max(w.Start, root.Start), End: min(w.End, root.End)})
		}
	}
	slices.SortFunc(overlaps, func(x, y model.Interval) int { return cmp.Compare(x.Start, y.Start) })
	reached := root.Start
	for _, o := range overlaps {
		covered += max(0, o.End-max(o.Start, reached))
		reached = max(reached, o.End)
	}
	return covered, len(overlaps)
}
