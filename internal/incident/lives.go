package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file follows the starts and ends of the cluster's programs.

const (
	// maxLives is how many programs are remembered, and maxChanges how many of their latest starts and ends.
	maxLives   = 10_000
	maxChanges = 512
	// lastLines is how long after its fatal error a program may still write.
	lastLines = 2 * time.Second
	// The programs of one host start within togetherWithin of each other.
	togetherWithin = 10 * time.Second
	// A program is in a crash loop from its loopStarts-th restart within loopWindow.
	loopStarts = 4
	loopWindow = 15 * time.Minute
)

// stage is a step in the life of a process.
type stage uint8

const (
	started stage = iota + 1
	serving
	stopped
	exited
)

type lives struct {
	byServer *simplelru.LRU[model.ServerKey, *life]
	// latest is the life that was asked for last.
	latest *life
	// changes holds those of the control plane, in order of arrival.
	changes []change
	sleep   sleep
	// rollouts holds the latest times at which a pod of etcd was replaced.
	rollouts []model.Instant
	// apiServer is the first that was seen, and hasSecond is set once one on another host was.
	apiServer *model.Server
	hasSecond bool
	// hasAPIServer is set once any was seen, on a known host or not.
	hasAPIServer bool
}

type life struct {
	server *model.Server
	// seen is the latest time at which it is known to have run.
	seen model.Instant
	// served is when it last began to serve.
	served model.Instant
	// logsTimeouts is set once it has told of a request that timed out.
	logsTimeouts bool
	// stage is 0 until the log has shown one.
	stage      stage
	compaction compaction
}

type change struct {
	server *model.Server
	stage  stage
	at     model.Instant
	// reached is the latest time of this change and all before it.
	reached model.Instant
	// previous is the stage before a start. An earlier life without a known end counts as serving.
	previous stage
}

func newLives() lives {
	byServer, _ := simplelru.NewLRU[model.ServerKey, *life](maxLives, nil) // Only a size below 1 fails.
	return lives{byServer: byServer}
}

func (l *lives) of(server *model.Server) *life {
	if l.latest != nil && l.latest.server == server {
		return l.latest
	}
	known, isKnown := l.byServer.Get(server.Key())
	if !isKnown {
		known = &life{}
		l.byServer.Add(server.Key(), known)
		l.hasAPIServer = l.hasAPIServer || server.Program() == model.APIServer
		if server.Program() == model.APIServer && !l.hasSecond && server.Node() != "" {
			l.apiServer = cmp.Or(l.apiServer, server)
			l.hasSecond = model.AreApart(l.apiServer, server)
		}
	}
	known.server, l.latest = server, known
	return known
}

func (l *lives) add(c change) change {
	if c.reached = c.at; len(l.changes) > 0 {
		c.reached = max(c.at, l.changes[len(l.changes)-1].reached)
	}
	l.changes = append(l.changes[max(0, len(l.changes)+1-maxChanges):], c)
	return c
}

// since leaves out the first changes, as far as they lie before a time. A crash loop has hundreds of them.
func (l *lives) since(at model.Instant) []change {
	first, _ := slices.BinarySearchFunc(l.changes, at, func(c change, at model.Instant) int { return cmp.Compare(c.reached, at) })
	return l.changes[first:]
}

func (l *lives) hasSeveralAPIServers() bool { return l.hasSecond }

func (l *life) see(at model.Instant) { l.seen = max(l.seen, at) }

// noteSign takes a time at which a program logged anything.
func (t *Timeline) noteSign(server *model.Server, at model.Instant) {
	if at <= t.now+maxAhead {
		t.lives.of(server).see(at)
		t.lives.sleep.hear(at)
	}
}

// isOneProcess reports whether two servers are one, or parts of one k3s.
func isOneProcess(a, b *model.Server) bool {
	holdsAll := func(s *model.Server) bool { return s.Program() == model.K3s || strings.Contains(s.Version, "+k3s") }
	return a.Key() == b.Key() || (a.Instance == b.Instance && a.Host == b.Host && (holdsAll(a) || holdsAll(b)))
}

// followLife takes every event. p is its problem, or nil.
func (t *Timeline) followLife(p *problem.Problem, e *model.Event) {
	now := change{server: e.Server, at: e.At()}
	switch {
	case p == problem.Rollout && e.Subject == model.Etcd:
		t.lives.rollouts = append(t.lives.rollouts[max(0, len(t.lives.rollouts)+1-maxChanges):], now.at)
		return
	case p != nil && p.EndsProcess:
		now.stage = exited
	case e.Kind == model.ProcessStop && e.ErrorType == "":
		now.stage = stopped
	case e.Kind == model.ProcessStop:
		now.stage = exited
	case e.Kind == model.ProcessServing:
		now.stage = serving
	case e.Kind == model.ProcessStart:
		now.stage = started
	default:
		return
	}
	life := t.lives.of(e.Server)
	now.previous, life.stage = life.stage, now.stage
	if now.previous == 0 && e.IsRestart {
		now.previous = serving
	}
	if now.stage == serving {
		life.served = now.at
	}
	if e.Server.Role() == model.RoleOther {
		return
	}
	now = t.lives.add(now)
	if now.stage != started {
		return
	}
	if e.Server.Program() == model.APIServer {
		t.engine.AddStart(e.Server, now.at)
	}
	if now.previous != 0 && !t.lives.restartsWithSupervisor(now) {
		e.Member = &model.Member{}
		t.addRestart(now, e.Member)
	}
}

// next returns the first start or end of a server's program after a time. A new
// instance counts as the same one: a static pod gets another name when its manifest changes.
func (l *lives) next(server *model.Server, after model.Instant, stages ...stage) (_ change, found bool) {
	for _, c := range l.since(after) {
		isNewInstance := c.stage == started && c.previous == 0 && c.server.Program() == server.Program() && c.server.Host == server.Host &&
			!model.AreApart(c.server, server)
		if c.at >= after && slices.Contains(stages, c.stage) && (c.server.Key() == server.Key() || isNewInstance) {
			return c, true
		}
	}
	return change{}, false
}

// backAt returns when a program that ended at some time ran again, or Never.
func (l *lives) backAt(server *model.Server, ended model.Instant) model.Instant {
	if start, found := l.next(server, ended+1, started); found {
		ready, _ := l.readyAt(start)
		return ready
	}
	for _, c := range l.since(ended) {
		if c.stage == started && c.at > ended && isOneProcess(c.server, server) {
			return c.at
		}
	}
	if l.of(server).seen > ended+lastLines {
		return ended
	}
	return model.Never
}

// longestStart is how long a program may take from its start until it serves.
const longestStart = 5 * time.Minute

// longestSupervisorStart is how long RKE2 and k3s wait for their API server, whose image they may have to pull.
const longestSupervisorStart = 15 * time.Minute

func longestStartOf(server *model.Server) time.Duration {
	if server.IsSupervisor() {
		return longestSupervisorStart
	}
	return longestStart
}

// readyAt returns when a process began to serve, or else its start, and whether it ended before it did.
func (l *lives) readyAt(start change) (_ model.Instant, hasFailed bool) {
	end, found := l.next(start.server, start.at+1, started, serving, exited)
	if !found || end.at-start.at > longestStartOf(start.server) {
		return start.at, false
	}
	if end.stage == serving {
		return end.at, false
	}
	return start.at, true
}

// isDown reports whether an incident is the end of a program that has not been seen since.
func (t *Timeline) isDown(g *group) bool {
	switch p := g.key.problem; {
	case p.IsFromTool:
		return t.isLastWordOfTool(g)
	case !p.EndsProcess || p.Kind == problem.Restart:
		return false
	}
	return t.lives.backAt(g.Servers[0], g.End) == model.Never || (g.Problem.Kind == problem.StartFailure && t.endsInNextTry(g))
}

// endsInNextTry reports whether the logs end in the start after a failed one, before that has served.
func (t *Timeline) endsInNextTry(g *group) bool {
	start, found := t.lives.next(g.Servers[0], g.End+1, started)
	if !found || max(t.logsEnd, t.now)-start.at > warmUp {
		return false
	}
	_, hasServed := t.lives.next(start.server, start.at, serving)
	return !hasServed
}
