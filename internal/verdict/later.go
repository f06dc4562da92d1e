package verdict

import (
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
)

// This file is for a caller that can wait, and so knows more when it asks for a verdict.

const (
	// maxPauses is how many of a server's latest pauses, and of a cluster's floods, are remembered.
	maxPauses = 64
	// startUp is how long an API server may take from its start until it serves.
	startUp = 10 * time.Second
)

// Trace returns the trace that was observed.
func (o Observed) Trace() *model.Trace { return o.trace }

// Undecided holds the traces in which several logs tell of one request, with its server span first, or one trace of anything else.
type Undecided struct {
	// Traces is empty if another Undecided has taken them.
	Traces []Observed
}

// Hold observes a trace, and puts it into an empty Undecided, or into that of its request.
func (e *Engine) Hold(t *model.Trace, own *Undecided) {
	o := e.Observe(t)
	if own.Traces = []Observed{o}; o.request == nil {
		return
	}
	switch earlier := o.request.undecided; {
	// A log that is there twice gives each trace twice, and those stay apart.
	case earlier == nil || slices.ContainsFunc(earlier.Traces, func(other Observed) bool { return other.trace.Source == t.Source }):
		o.request.undecided = own
	// A block is the server span, and keeps its place after its calls.
	case t.Source == model.SourceBlock || (IsBrief(earlier.Traces[0].trace) && !IsBrief(t)):
		own.Traces, earlier.Traces, o.request.undecided = append(own.Traces, earlier.Traces...), nil, own
	default:
		earlier.Traces, own.Traces = append(earlier.Traces, o), nil
	}
}

// Decide gives the traces that are held one verdict, if there are any. now is as for Diagnose.
func (e *Engine) Decide(held *Undecided, now time.Time) {
	traces := held.Traces
	if len(traces) == 0 {
		return
	}
	if r := traces[0].request; r != nil && r.undecided == held {
		r.undecided = nil
	}
	sharePauses(traces)
	first, last := traces[0].trace, traces[0].trace
	for _, o := range traces {
		e.decide(o, now)
		if process := o.server.process(); process != o.server {
			o.trace.Process = process.latest
		}
		if o.trace != first {
			first.Others = append(first.Others, o.trace)
		}
		if !IsBrief(o.trace) {
			last = o.trace
		}
	}
	// The last verdict rests on all of them.
	for _, o := range traces {
		o.trace.Verdict.Cause, o.trace.Verdict.Share, o.trace.Verdict.Detail = last.Verdict.Cause, last.Verdict.Share, last.Verdict.Detail
	}
}

// sharePauses lets all logs of one request know of the pauses that its audit log
// shows. That log is joined with one other only, but may outlast it, as over a restart.
func sharePauses(traces []Observed) {
	audit := slices.IndexFunc(traces, func(o Observed) bool { return o.trace.Source == model.SourceAudit })
	if audit < 0 {
		return
	}
	from, during := traces[audit].server.process(), traces[audit].trace.Root().Interval
	for _, o := range traces {
		to := o.server.process()
		for _, pause := range from.pauses {
			if to != from && pause.Overlap(during) > 0 {
				to.addPause(pause)
			}
		}
	}
}

// Process returns the server that a log is of, which is another if it is a second log.
func (e *Engine) Process(log *model.Server) *model.Server { return e.serverOf(log).process().latest }

// AddPause may be given one pause several times, as it grows.
func (e *Engine) AddPause(pause model.Pause) {
	e.serverOf(pause.Server).process().addPause(pause.Interval)
}

// AddLoad takes a client that may be the reason of a stall. Its figures may still change.
func (e *Engine) AddLoad(client *model.HeavyClient) {
	plane := e.planeOf(client.Server.Cluster)
	plane.loads = append(plane.loads[max(0, len(plane.loads)+1-maxPauses):], client)
}

// AddStart takes the start of an API server.
func (e *Engine) AddStart(server *model.Server, at model.Instant) {
	e.planeOf(server.Cluster).moments.mark(model.Interval{Start: at, End: at + startUp}, moment{isStarting: true})
}

// Advance takes it that all traces which ended before a time have been decided.
func (e *Engine) Advance(decided model.Instant) {
	for _, s := range e.servers.Values() {
		for _, r := range s.runs {
			s.closed = r.stalls.advance(decided-MaxLateness, s.closed)
		}
		e.collectStalls(s)
		if len(s.runs) > 0 && s.runs[len(s.runs)-1].stalls.latest < decided-forgetAfter {
			s.runs = nil
		}
	}
}
