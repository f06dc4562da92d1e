// Package verdict says where the time of each trace went, and finds the
// stretches in which storage held up several requests. It works on the model
// alone, so it can run anywhere after the decoder. The processor has it judge each
// trace at once. The Timeline has it observe a trace first, and decide later.
package verdict

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/recent"
)

const (
	// maxServers is how many servers are remembered. The one that has been silent longest makes room.
	maxServers = 10_000
	// forgetAfter is how long a silent server is remembered.
	forgetAfter = 10 * time.Minute
	// maxTraces is how many of the latest traces are known if they come again, or if another log tells of their requests.
	maxTraces = 16_384
)

// Engine diagnoses the traces of many servers. It is not safe for concurrent use.
type Engine struct {
	servers *simplelru.LRU[model.ServerKey, *server]
	// latest is the server that was asked for last.
	latest   *server
	planes   *simplelru.LRU[string, *controlPlane]
	requests *recent.Map[requestKey, *request]
	// spareRequests is memory for the next requests.
	spareRequests []request
	// verdicts makes a repeat harmless: it gets the same answer, and changes nothing.
	verdicts *recent.Map[traceKey, keptVerdict]
	stalls   []*model.Stall
	telling  Telling

	attribution attribution
	batch       []Observed
}

// traceKey is equal for a trace and its repeat. A block that came out
// unfinished may come again with more items, and is then judged anew.
type traceKey struct {
	span       model.SpanID
	server     *server
	items      int32
	incomplete bool
}

// New returns an Engine that knows no server.
func New() *Engine { return NewForFew(maxTraces) }

// NewForFew returns an Engine that remembers only so many traces. Few will do if they come in order, and none comes again.
func NewForFew(traces uint64) *Engine {
	e := &Engine{requests: recent.New[requestKey, *request](traces), verdicts: recent.New[traceKey, keptVerdict](traces)}
	// Only a size below 1 fails.
	e.servers, _ = simplelru.NewLRU(maxServers, func(_ model.ServerKey, s *server) {
		s.flush()
		e.collectStalls(s)
		s.isForgotten, e.latest = true, nil
	})
	e.planes, _ = simplelru.NewLRU[string, *controlPlane](maxServers, nil)
	return e
}

// Diagnose gives each trace its verdict, and keeps none of them. now is the wall
// clock, by which Tick later tells how long a server has been silent. It returns those that no earlier batch had.
func (e *Engine) Diagnose(traces []*model.Trace, now time.Time) (fresh []*model.Trace) {
	fresh = make([]*model.Trace, 0, len(traces))
	for _, t := range traces {
		o := e.Observe(t)
		if _, isRepeat := e.verdicts.Get(o.key()); !isRepeat {
			fresh = append(fresh, t)
		}
		e.batch = append(e.batch, o)
	}
	// A block shows the most, so it is the server span even if it comes a little after the others.
	blocks := blocksOfJoinedRequests(e.batch)
	for _, o := range e.batch {
		if block, isJoined := blocks[o.request]; isJoined {
			e.decide(block, now)
		}
		e.decide(o, now)
	}
	clear(e.batch)
	e.batch = e.batch[:0]
	return fresh
}

// blocksOfJoinedRequests returns the block of each request that another log tells of too.
func blocksOfJoinedRequests(batch []Observed) (blocks map[*request]Observed) {
	for _, o := range batch {
		if o.request == nil || o.trace.Source != model.SourceBlock || !o.request.hasOtherLog() {
			continue
		}
		if blocks == nil {
			blocks = map[*request]Observed{}
		}
		blocks[o.request] = o
	}
	return blocks
}

// Observed is a trace whose evidence has been noted, and that has no verdict yet.
type Observed struct {
	trace  *model.Trace
	server *server
	// request is nil unless the trace is of one.
	request *request
}

func (o Observed) key() traceKey {
	return traceKey{o.trace.Root().ID, o.server, int32(len(o.trace.Items)), o.trace.Incomplete}
}

// Observe notes what a trace shows for the sake of others. The more traces are
// observed before one is decided, the more its verdict can rest on.
func (e *Engine) Observe(t *model.Trace) Observed {
	o := Observed{trace: t, server: e.serverOf(t.Server)}
	switch {
	case t.Source == model.SourceStorage:
		o.server.plane.observeStorage(t)
	case t.Request != nil:
		var isRepeat bool
		o.server.hasBlocks = o.server.hasBlocks || t.Source == model.SourceBlock
		o.request, isRepeat = e.requestOf(o.server, t)
		if t.Source != model.SourceBlock && !isRepeat && !IsBrief(t) {
			observeMeasured(o.server, t, o.request)
		}
	}
	return o
}

// decide gives an observed trace its verdict. Storage's own traces get none.
func (e *Engine) decide(o Observed, now time.Time) {
	t, s := o.trace, o.server.process()
	o.server.latest, o.server.seen, s.seen = t.Server, now, now
	if t.Source == model.SourceStorage {
		return
	}
	key := o.key()
	kept, isRepeat := e.verdicts.Get(key)
	if !isRepeat {
		kept = keep(e.judge(s, t, o.request))
		e.verdicts.Add(key, kept)
		e.collectStalls(s)
	}
	t.Verdict = kept.verdict()
}

func (e *Engine) serverOf(described *model.Server) *server {
	// Nearly always it is the server of the trace before.
	if e.latest != nil && e.latest.latest == described {
		return e.latest
	}
	s, known := e.servers.Get(described.Key())
	if !known {
		s = &server{latest: described, plane: e.planeOf(described.Cluster)}
		e.servers.Add(described.Key(), s)
	}
	e.latest = s
	return s
}

func (e *Engine) planeOf(cluster string) *controlPlane {
	plane, known := e.planes.Get(cluster)
	if !known {
		plane = &controlPlane{}
		e.planes.Add(cluster, plane)
	}
	return plane
}

// Tick lets the time of silent servers pass with the wall clock. Without it a stall would wait for the
// next slow request, which may be days away. The servers whose traces are undecided are not silent.
func (e *Engine) Tick(now time.Time, undecided ...*model.Server) {
	for _, described := range undecided {
		s := e.serverOf(described)
		s.seen, s.process().seen = now, now
	}
	for _, s := range e.servers.Values() {
		silence := now.Sub(s.seen)
		s.pass(silence)
		e.collectStalls(s)
		if silence > forgetAfter {
			e.servers.Remove(s.latest.Key())
		}
	}
}

// Flush closes all open stalls.
func (e *Engine) Flush() {
	for _, s := range e.servers.Values() {
		s.flush()
		e.collectStalls(s)
	}
}

// TakeStalls returns the stalls that have closed since the last call.
func (e *Engine) TakeStalls() (stalls []*model.Stall) {
	stalls, e.stalls = e.stalls, nil
	return stalls
}

func (e *Engine) collectStalls(s *server) {
	for _, stall := range s.closed {
		s.plane.explainStall(stall)
		stall.Server, stall.Ref = s.latest, ids.OfStall(s.latest, stall.Links[0].Span, stall.Start)
	}
	e.stalls, s.closed = append(e.stalls, s.closed...), nil
}
