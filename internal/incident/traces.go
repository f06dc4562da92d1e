package incident

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/verdict"
)

// This file holds traces back until their verdicts can rest on all logs.

const (
	// maxWaiting is about how many bytes the traces of one queue may take. Past it, they are judged earlier.
	maxWaiting = 8 << 20
	// briefWait is how long a fast request waits for the other logs that tell of it.
	briefWait = 2 * time.Second
	// maxAhead is how far after the clock a time may lie, and still be taken for the present.
	maxAhead = time.Minute
)

// waitingTraces has a queue for each length of wait, so that no sort of trace holds up or crowds out another.
type waitingTraces struct{ slow, brief, ahead queue }

type queue struct {
	items []*waitingRequest
	size  int
}

type waitingRequest struct {
	verdict.Undecided
	// start is Never if it can be in no stall.
	start, due model.Instant
	size       int
	in         *queue
}

// AddTrace takes a trace, and keeps it until Take gives it back with its verdict.
func (t *Timeline) AddTrace(trace *model.Trace) {
	t.members.AddTrace(trace)
	t.borrowClock(trace)
	t.noteSign(trace.Server, trace.Root().End)
	if trace.Work == model.WorkCompaction {
		t.noteCompaction(trace)
	}
	w := &t.traces
	item := &waitingRequest{start: model.Never, due: t.now + model.LookAhead, size: trace.Size(), in: &w.slow}
	t.engine.Hold(trace, &item.Undecided)
	switch root := trace.Root(); {
	case root.End > t.now+maxAhead:
		item.in, item.due = &w.ahead, root.End+model.LookAhead
	case verdict.IsBrief(trace):
		item.in, item.due = &w.brief, t.now+briefWait
	case len(item.Traces) > 0 && (trace.Request == nil || !trace.Request.IsStream):
		item.start = max(root.Start, root.End-model.LongestRequest, t.now-2*model.LongestRequest)
	}
	item.in.items, item.in.size = append(item.in.items, item), item.in.size+item.size
	for item.in.size > maxWaiting {
		t.hurryFirst(item.in)
	}
}

// settle finds the time from which on a stall may still be found, at the latest the time up to which traces are decided.
func (t *Timeline) settle(decided model.Instant) {
	t.settled = decided
	waitFor := func(start model.Instant) {
		if start < t.settled {
			t.settled = min(t.settled, t.holdUps.unknownFrom(start))
		}
	}
	t.engine.Untold(waitFor)
	for _, item := range t.traces.slow.items {
		waitFor(item.start)
	}
}

func (t *Timeline) decideTraces(now model.Instant) {
	for _, q := range [...]*queue{&t.traces.brief, &t.traces.slow, &t.traces.ahead} {
		for len(q.items) > 0 && q.items[0].due < now {
			t.decideFirst(q)
		}
	}
}

// hurryFirst makes room. A pause must be looked for first, or the requests that
// it held up would pass for a stall. They have ended, so the pause is over too.
func (t *Timeline) hurryFirst(q *queue) {
	if first := q.items[0]; q == &t.traces.slow && len(first.Traces) > 0 {
		t.out.Forgotten.Hurried++
		t.parts.early.run(t.now)
		t.traffic.Advance(min(first.Traces[0].Trace().Root().End+time.Second, t.now))
	}
	t.decideFirst(q)
}

func (t *Timeline) decideFirst(q *queue) {
	item := q.items[0]
	q.items[0] = nil
	q.items, q.size = q.items[1:], q.size-item.size
	if t.outSize += item.size; len(item.Traces) == 0 {
		return
	}
	t.engine.Decide(&item.Undecided, time.Time{})
	for _, o := range item.Traces {
		defer t.returnClock(o.Trace())
		t.out.Traces = append(t.out.Traces, o.Trace())
	}

	trace := item.Traces[0].Trace()
	if verdict.IsBrief(trace) {
		return
	}
	root := trace.Root()
	key := identity{binary.BigEndian.Uint64(root.ID[:]), xxhash.Sum64String(trace.Server.Instance), root.End}
	if _, isRepeat := t.seen.Get(key); !isRepeat {
		t.seen.Add(key, struct{}{})
		trace.Answer = t.signs.answerTo(trace)
		t.addTracePart(trace)
	}
}
