package diagnosis

import (
	"math"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// lookAhead is how much of the log's time a Replay waits before it judges a
	// trace: until the requests beside it have ended, and a pause can be told.
	lookAhead = longestRequest + 8*time.Second
	// maxWaiting is about how many bytes the waiting traces and events may take. Past it, they are judged earlier.
	maxWaiting = 8 << 20
	// batchSize is about how many of those bytes go into one batch.
	batchSize = 256 << 10
)

// Replay diagnoses saved logs that are given to it in order of time. It does
// what an Engine does, and what only a reader that may wait can: it judges a
// request by all logs and by what came after it, and it finds incidents.
type Replay struct {
	use func(*model.Batch) error
	// err is the first error of use.
	err error
	// out is the next batch for use.
	out     *model.Batch
	outSize int

	engine    *Engine
	incidents incidentList
	// now is the latest time that the logs have reached.
	now model.Instant

	waiting       []*waitingItem
	waitingSize   int
	byRequest     map[*request]*waitingItem
	traffic       map[trafficKey]*traffic
	trafficOrder  []*traffic
	latestTraffic *traffic
}

// waitingItem is an event, or the traces of one request with its server span first.
type waitingItem struct {
	due    model.Instant
	size   int
	traces []observed
	event  *model.Event
}

// NewReplay returns a Replay that gives each diagnosed batch to use, which may
// keep it. A stall comes after the requests that it held up. The Replay's
// methods return the first error of use.
func NewReplay(use func(*model.Batch) error) *Replay {
	return &Replay{
		use: use, out: &model.Batch{}, engine: New(), incidents: newIncidentList(),
		byRequest: map[*request]*waitingItem{}, traffic: map[trafficKey]*traffic{},
	}
}

// Add takes the next stretch of the logs.
func (r *Replay) Add(in *model.Batch) error {
	r.out.Coverage = append(r.out.Coverage, in.Coverage...)
	r.incidents.addCoverage(in.Coverage)
	traces, events, served := in.Traces, in.Events, in.Served
	// The three lists are merged by time, so that the result does not depend on the size of a batch.
	for len(traces)+len(events)+len(served) > 0 {
		traceAt, eventAt, servedAt := model.Never, model.Never, model.Never
		if len(traces) > 0 {
			traceAt = traces[0].Root().End
		}
		if len(events) > 0 {
			eventAt = events[0].At()
		}
		if len(served) > 0 {
			servedAt = served[0].End
		}
		next := min(traceAt, eventAt, servedAt)
		r.now = max(r.now, next)
		r.release(r.now)
		switch {
		case len(served) > 0 && next == servedAt:
			r.addServed(&served[0])
			served = served[1:]
		case len(traces) > 0 && next == traceAt:
			r.addTrace(traces[0])
			traces = traces[1:]
		default:
			r.addEvent(events[0])
			events = events[1:]
		}
	}
	r.emit()
	return r.err
}

// Drain judges all that waits, for a live log that has been quiet for so long.
func (r *Replay) Drain(silence time.Duration) error {
	r.release(math.MaxInt64)
	r.engine.Tick(time.Time{}.Add(min(silence, forgetAfter)))
	r.emit()
	return r.err
}

// Finish judges all that is left. Its last batch has the incidents.
func (r *Replay) Finish() error {
	for _, t := range r.trafficOrder {
		r.judgeTraffic(t, model.Never)
		r.incidents.addRefusals(t.server, &t.refusals)
	}
	r.release(math.MaxInt64)
	r.engine.Flush()
	r.emit()
	r.out.Incidents = r.incidents.finish()
	r.emit()
	return r.err
}

// emit gives the batch so far to use.
func (r *Replay) emit() {
	out := r.out
	r.out, r.outSize, out.Stalls = &model.Batch{}, 0, r.engine.TakeStalls()
	for _, stall := range out.Stalls {
		r.incidents.addStall(stall)
	}
	if r.err == nil {
		r.err = r.use(out)
	}
}

func (r *Replay) wait(item *waitingItem) {
	item.due = r.now + lookAhead
	r.waiting, r.waitingSize = append(r.waiting, item), r.waitingSize+item.size
}

func (r *Replay) addEvent(e *model.Event) {
	if at := e.At(); e.Kind == model.ProcessStart && e.Server.Service == model.APIServer {
		r.engine.planeOf(e.Server.Cluster).moments.mark(model.Interval{Start: at, End: at + startUp}, moment{isStarting: true})
	}
	r.wait(&waitingItem{event: e, size: e.Size()})
}

func (r *Replay) addTrace(t *model.Trace) {
	o, size := r.engine.observe(t), t.Size()
	earlier := r.byRequest[o.request]
	// A log that is there twice gives each trace twice, and those stay apart.
	if earlier != nil && slices.ContainsFunc(earlier.traces, func(e observed) bool { return e.trace.Source == t.Source }) {
		earlier = nil
	}
	if earlier != nil && t.Source != model.SourceBlock {
		earlier.traces = append(earlier.traces, o)
		earlier.size += size
		r.waitingSize += size
		return
	}
	item := &waitingItem{traces: []observed{o}, size: size}
	if earlier != nil {
		// The block is the server span, and keeps its place after its calls.
		item.traces, earlier.traces = append(item.traces, earlier.traces...), nil
	}
	if o.request != nil {
		r.byRequest[o.request] = item
	}
	r.wait(item)
}

// release judges what is due.
func (r *Replay) release(now model.Instant) {
	for len(r.waiting) > 0 && (r.waiting[0].due < now || r.waitingSize > maxWaiting) {
		item := r.waiting[0]
		r.waiting[0] = nil
		r.waiting, r.waitingSize = r.waiting[1:], r.waitingSize-item.size
		if item.event != nil {
			r.incidents.addEvent(item.event)
			r.out.Events = append(r.out.Events, item.event)
		} else if len(item.traces) > 0 {
			r.decide(item)
		}
		r.outSize += item.size
		if r.outSize >= batchSize {
			r.emit()
		}
	}
}

func (r *Replay) decide(item *waitingItem) {
	// A log that has fallen silent still has to say whether its server paused.
	for _, t := range r.trafficOrder {
		r.judgeTraffic(t, r.now-longestRequest)
	}
	sharePauses(item.traces)
	first, last := item.traces[0].trace, item.traces[len(item.traces)-1].trace
	for _, o := range item.traces {
		r.engine.decide(o, time.Time{})
		if process := o.server.process(); process != o.server {
			o.trace.Process = process.latest
		}
		if o.trace != first {
			first.Others = append(first.Others, o.trace)
		}
		r.out.Traces = append(r.out.Traces, o.trace)
	}
	// The last verdict rests on all of them.
	for _, o := range item.traces {
		o.trace.Verdict.Cause, o.trace.Verdict.Share, o.trace.Verdict.Detail = last.Verdict.Cause, last.Verdict.Share, last.Verdict.Detail
	}
	delete(r.byRequest, item.traces[0].request)
	r.incidents.addTrace(first)
}
