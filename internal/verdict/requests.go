package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxSharingID is how many requests with one audit ID are told apart. A client can choose the ID.
	maxSharingID = 16
	// joinSlack allows for clocks that are cut to the millisecond, and for a line that is stamped late.
	joinSlack = 100 * time.Millisecond
)

// request is one request, as far as all logs have told of it.
type request struct {
	// Interval covers it in all of them.
	model.Interval
	// spans holds the root that each source has given, or zeros.
	spans [sourceCount]model.SpanID
	// server is the one whose trace came first.
	server *server
	// undecided is set while a caller of Hold has its traces.
	undecided *Undecided
	// serverSpan is empty until one of its traces has been judged.
	serverSpan model.Ref

	// measured holds the longest time that any log gives each cause.
	measured shares
	// firstShare is the memory of measured, until that has more than one cause.
	firstShare [1]explanation
	// execution is when it was past the queue, if a request line says so.
	execution model.Interval
	// isStorageMeasured is set if a wait on storage would show in measured.
	isStorageMeasured bool
	// isSlow is set once a trace that is not brief has told of it, and isMeasured if that was no block.
	isSlow, isMeasured bool
	// hasWaits is set once the stall finder knows that it waited on storage.
	hasWaits bool
}

const (
	fromBlock = iota
	fromAudit
	fromRequestLine
	sourceCount
)

func sourceIndex(source model.Source) int {
	switch source {
	case model.SourceAudit:
		return fromAudit
	case model.SourceRequestLine:
		return fromRequestLine
	}
	return fromBlock
}

// hasOtherLog reports whether any log but a block has told of the request.
func (r *request) hasOtherLog() bool {
	return r.spans[fromAudit] != model.SpanID{} || r.spans[fromRequestLine] != model.SpanID{}
}

// IsBrief reports whether a trace is there only because a user has asked for fast
// requests too. It gets a verdict, and is evidence for nothing else: what is shown
// must not change what is found.
func IsBrief(t *model.Trace) bool {
	return (t.Source == model.SourceAudit || t.Source == model.SourceRequestLine) && t.Root().Length() < model.SlowRequest
}

type requestKey struct {
	auditID uint64
	plane   *controlPlane
}

// requestOf returns the request that a trace tells of, which is new unless
// another log has told of it. isRepeat is set if this very trace has come before.
func (e *Engine) requestOf(s *server, t *model.Trace) (r *request, isRepeat bool) {
	root, source := t.Root(), sourceIndex(t.Source)
	// An aggregated API server prints blocks of its own under the same audit ID.
	canJoin := t.AuditID != "" && t.Server.Service == model.APIServer
	key := requestKey{xxhash.Sum64String(t.AuditID), s.plane}
	known := make([]*request, 0, maxSharingID)
	for other := range e.requests.All(key) {
		if !canJoin || len(known) == maxSharingID {
			break
		}
		known = append(known, other)
	}
	// A client may reuse an ID, so the one that is nearest in time is the same request.
	distance := func(r *request) time.Duration { return (r.End - root.End).Abs() + (r.Start - root.Start).Abs() }
	for _, other := range slices.Backward(known) {
		if other.spans[source] == root.ID && other.server.process() == s.process() {
			return other, true
		}
		if other.spans[source] == (model.SpanID{}) && other.Overlap(root.Interval) >= -joinSlack && (r == nil || distance(other) < distance(r)) {
			r = other
		}
	}
	if r == nil {
		r = e.newRequest()
		r.Interval, r.server = root.Interval, s
		if canJoin {
			e.requests.Add(key, r)
		}
	}
	r.spans[source] = root.ID
	if IsBrief(t) {
		return r, false
	}
	if !r.isSlow {
		r.Interval, r.server, r.isSlow = root.Interval, s, true
	}
	r.Interval = r.Union(root.Interval)
	joinServers(r.server, s)
	return r, false
}

// newRequest makes requests in bulk. Many are remembered, and the garbage
// collector gets through one large object much faster than through many small ones.
func (e *Engine) newRequest() *request {
	const bulk = 128
	if len(e.spareRequests) == 0 {
		e.spareRequests = make([]request, bulk)
	}
	r := &e.spareRequests[0]
	e.spareRequests, r.measured = e.spareRequests[1:], r.firstShare[:0]
	return r
}

// addMeasurements takes the parts that an audit event or a request line has measured.
func (r *request) addMeasurements(t *model.Trace) {
	var own shares
	r.isMeasured = true
	for i := 1; i < len(t.Items); i++ {
		item := &t.Items[i]
		if item.IsExecution {
			r.execution = item.Interval
		} else if item.Cause != "" {
			own.add(explanation{item.Cause, sharedCopy(cmp.Or(webhookName(item), item.Name)), item.Length()})
		}
	}
	r.measured.keepLonger(own)
	r.measured.fitInto(r.Length())
	// Of storage, the annotations measure reads alone.
	r.isStorageMeasured = r.isStorageMeasured || (t.Request.IsMeasured && t.Request.IsRead() && t.Request.IsStored)
}

// addBlock takes what the request's block has shown. Its details are the more exact ones.
func (r *request) addBlock(shown shares) {
	earlier := slices.Clone(r.measured)
	r.measured = append(r.measured[:0], shown...)
	for i := range r.measured {
		r.measured[i].detail = sharedCopy(r.measured[i].detail)
	}
	r.measured.keepLonger(earlier)
	r.measured.fitInto(r.Length())
}

// unmeasured returns the part of the request in which it may have waited on
// storage without any log saying so. Queue and filters come before that.
func (r *request) unmeasured() model.Interval {
	length := r.Length() - r.measured.sum()
	if r.execution.Length() > 0 {
		length = min(length, r.execution.Length()-r.measured.sum()+r.measured.of(model.CauseQueue)+r.measured.of(model.CauseAuthentication))
	}
	return model.Interval{Start: r.End - max(0, length), End: r.End}
}
