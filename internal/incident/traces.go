package incident

import (
	"encoding/binary"
	"slices"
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
type waitingTraces struct {
	slow, brief, ahead queue
	byRequest          map[verdict.RequestKey]*waitingRequest
}

func newWaitingTraces() waitingTraces {
	return waitingTraces{byRequest: map[verdict.RequestKey]*waitingRequest{}}
}

type queue struct {
	items []*waitingRequest
	size  int
}

// waitingRequest holds the traces of one request with its server span first, or one trace of anything else.
type waitingRequest struct {
	traces []verdict.Observed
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
	w, observed := &t.traces, t.engine.Observe(trace)
	item := &waitingRequest{traces: []verdict.Observed{observed}, start: model.Never, due: t.now + model.LookAhead, size: trace.Size(), in: &w.slow}
	switch root := trace.Root(); {
	case root.End > t.now+maxAhead:
		item.in, item.due = &w.ahead, root.End+model.LookAhead
	case verdict.IsBrief(trace):
		item.in, item.due = &w.brief, t.now+briefWait
	case trace.Request == nil || !trace.Request.IsStream:
		item.start = max(root.Start, root.End-model.LongestRequest, t.now-2*model.LongestRequest)
	}
	if key, isRequest := observed.Request(); isRequest {
		if w.join(w.byRequest[key], item) {
			return
		}
		w.byRequest[key] = item
	}
	item.in.items, item.in.size = append(item.in.items, item), item.in.size+item.size
	for item.in.size > maxWaiting {
		t.hurryFirst(item.in)
	}
}

// join puts two logs' traces of one request together, and reports whether the earlier has taken the later.
func (w *waitingTraces) join(earlier, later *waitingRequest) (isTaken bool) {
	added := later.traces[0].Trace()
	// A log that is there twice gives each trace twice, and those stay apart.
	if earlier == nil || slices.ContainsFunc(earlier.traces, func(o verdict.Observed) bool { return o.Trace().Source == added.Source }) {
		return false
	}
	// A block is the server span, and keeps its place after its calls.
	if added.Source == model.SourceBlock || (earlier.in == &w.brief && later.in != &w.brief) {
		later.traces, earlier.traces = append(later.traces, earlier.traces...), nil
		return false
	}
	earlier.traces, earlier.size = append(earlier.traces, later.traces...), earlier.size+later.size
	earlier.in.size += later.size
	return true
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
	if first := q.items[0]; q == &t.traces.slow && len(first.traces) > 0 {
		t.out.Forgotten.Hurried++
		t.parts.early.run(t.now)
		t.traffic.Advance(min(first.traces[0].Trace().Root().End+time.Second, t.now))
	}
	t.decideFirst(q)
}

func (t *Timeline) decideFirst(q *queue) {
	item := q.items[0]
	q.items[0] = nil
	q.items, q.size = q.items[1:], q.size-item.size
	if len(item.traces) == 0 {
		return
	}
	if key, _ := item.traces[0].Request(); t.traces.byRequest[key] == item {
		delete(t.traces.byRequest, key)
	}
	t.engine.Decide(item.traces, time.Time{})
	for _, o := range item.traces {
		defer t.returnClock(o.Trace())
		t.out.Traces = append(t.out.Traces, o.Trace())
	}
	t.outSize += item.size

	trace := item.traces[0].Trace()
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
