// Package members follows the members of etcd through their logs: who they are, how
// their hosts' clocks differ, and which of them was down or cut off.
package members

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxMembers is how many members, and how many of their logs, are remembered. The earliest makes room.
	maxMembers = 32
	// maxEpisodes is how many of its latest episodes of each sort a log remembers.
	maxEpisodes = 32
)

// Cluster is what the logs of etcd have shown, in bounded memory. The zero value has seen nothing.
type Cluster struct {
	logs []*memberLog
	// urls holds the peer URL of each ID, and names the name that goes with a peer URL.
	urls, names    map[string]string
	clocks         clocks
	offsets        *Offsets
	changes        []ClockChange
	areClocksFixed bool
	// troubled is the latest time of any sign of a fault, by any clock.
	troubled model.Instant
	// broken holds the times at which connections to a member broke, late those for which
	// a leader owed a heartbeat, and unready those in which an API server was not ready.
	broken, late, unready []LoggedTime
	// apiStarts holds the starts of the API servers.
	apiStarts []LoggedTime
}

// memberLog is what one member has said. Its times are by the clock of its host.
type memberLog struct {
	server   *model.Server
	host     string
	id, name string
	// voters is empty unless the log has shown them. joining holds those that it has not yet been connected to.
	voters, joining []string
	// peers holds all that it has named, and may still belong to the cluster.
	peers []string
	// away holds the times in which it could not reach a peer, and leaderless those in which it had no leader.
	away, leaderless []episode
	// slow holds the times in which its disk held it up, and owed those in which it led and sent no heartbeat.
	slow, owed    []model.Interval
	starts, stops []model.Instant
	// silence is the latest stretch without a line, and beforeStarts holds those that ended in a start.
	// silences holds those that were longer than a follower waits for its leader.
	silence                model.Interval
	beforeStarts, silences []model.Interval
	// handOvers holds the leaders that asked it, or another member, to take over.
	handOvers []episode
	// led holds the times at which it learned of a leader.
	led   []model.Instant
	heard model.Instant
}

// AddEvent takes any event.
func (c *Cluster) AddEvent(e *model.Event) {
	at := e.At()
	c.noteBreak(e)
	c.noteUnready(e)
	c.noteAPIStart(e)
	if e.Kind == model.EtcdFailure && e.Server.Program() == model.APIServer && at != 0 {
		c.clocks.addFailedCall(e)
	}
	if e.Server.Program() != model.Etcd || at == 0 {
		return
	}
	log, n := c.logOf(e.Server), readNews(e)
	log.hear(at)
	c.clocks.addWarning(log, e)
	if n.self != log.id && isID(n.self) {
		log.id = strings.Clone(n.self)
	}
	switch {
	case e.Kind == model.ProcessStart:
		log.starts = keepLatest(log.starts, at)
		// A process warns of its flags just before it says that it starts.
		if at-log.silence.End < shortestDown {
			log.beforeStarts = keepLatest(log.beforeStarts, log.silence)
		}
		log.endAll()
		c.learnNames(e.Fields.Text("initial-cluster"))
	case e.Kind == model.ProcessStop && e.ErrorType == "":
		log.stops = keepLatest(log.stops, at)
		log.endAll()
	}
	if n.peer == "" || isID(n.peer) {
		c.addNews(log, &n, e)
	}
}

func (c *Cluster) addNews(log *memberLog, n *news, e *model.Event) {
	at := e.At()
	if n.peer != "" && n.peer != log.id && (n.topic == peerLost || n.topic == peerBack) && !slices.Contains(log.peers, n.peer) {
		log.peers = keepLatest(log.peers, strings.Clone(n.peer))
	}
	switch n.topic {
	case ownName:
		log.name = cmp.Or(logtext.Keep(n.text, logtext.MaxName), log.name)
	case peerAdded:
		remember(&c.urls, n.peer, n.text)
	case voters:
		log.setVoters(votersIn(n.text))
	case peerLost:
		remember(&c.urls, n.peer, n.text)
		if !slices.Contains(log.joining, n.peer) && (!n.isProbe || !log.isJustBack(n.peer, at)) {
			c.addLoss(log, n, e)
		}
	case peerBack:
		log.joining = slices.DeleteFunc(log.joining, func(id string) bool { return id == n.peer })
		c.end(log.away, n.peer, at)
		if log.id != "" {
			c.clocks.add(log, moment{connection, min(log.id, n.peer) + max(log.id, n.peer)}, at)
		}
	case leaderLost, campaign:
		without := extend(&log.leaderless, "", at)
		if n.topic == campaign {
			without.campaigns++
		}
		without.wasLeader = without.wasLeader || (n.topic == leaderLost && n.peer == n.self)
		without.leader = cmp.Or(without.leader, strings.Clone(n.peer))
		without.term = cmp.Or(without.term, logtext.Keep(n.text, logtext.MaxName))
		c.troubled = max(c.troubled, at)
	case leaderFound:
		log.led = keepLatest(log.led, at)
		if without := openAt(log.leaderless, "", at); without != nil {
			without.hasSameTerm = without.term == n.text
		}
		c.end(log.leaderless, "", at)
		c.clocks.add(log, moment{newTerm, n.text}, at)
		c.clocks.answers.add(leaderChanged, mark{at: at, host: log.host})
	case handOver:
		extend(&log.handOvers, n.peer, at).isEnded = true
	case lateHeartbeat:
		if n.late >= electionTimeout/2 {
			owed := model.Interval{Start: at - n.late, End: at}
			log.owed = addStretch(log.owed, owed)
			c.late = keepRecent(c.late, LoggedTime{owed, log.server})
		}
	}
}

// addLoss takes a line that says that a peer is out of reach.
func (c *Cluster) addLoss(log *memberLog, n *news, e *model.Event) {
	at := e.At()
	isNew := openAt(log.away, n.peer, at) == nil
	away := extend(&log.away, n.peer, at)
	away.hasOnlyProbes = n.isProbe && (isNew || away.hasOnlyProbes)
	away.isRefused = away.isRefused || strings.Contains(e.Summary, "connection refused")
	away.isClosed = away.isClosed || strings.Contains(e.Summary, "EOF") || strings.Contains(e.Summary, "connection reset")
	c.troubled = max(c.troubled, at)
	if away.isClosed && away.Start == at {
		c.clocks.add(log, moment{departure, n.peer}, at)
		c.clocks.answers.add(memberGone, mark{at: at, host: log.host})
	}
	// A member that stops forgets its peers just before it closes its port.
	if away.Start == at && (away.isClosed || away.isRefused || strings.Contains(e.Summary, "failed to find local node")) {
		log.noteHandOver(n.peer, at)
	}
}

// AddTrace takes any trace.
func (c *Cluster) AddTrace(t *model.Trace) {
	if t.Request != nil && t.Server.Program() == model.APIServer {
		c.clocks.addRequest(t)
	}
	if t.Source != model.SourceStorage || t.Server.Program() != model.Etcd {
		return
	}
	log, root := c.logOf(t.Server), t.Root()
	log.hear(root.End)
	switch t.Work {
	case model.WorkSync, model.WorkDefragmentation:
		log.slow = addStretch(log.slow, root.Interval)
	case model.WorkRequest:
		c.clocks.addSlowKey(log, cmp.Or(root.Fields.Text("range_begin"), root.Fields.Text("key")), root.Interval)
	case model.WorkCompaction:
		if i := slices.IndexFunc(root.Fields, func(f model.Field) bool { return f.Key == "compact-revision" }); i >= 0 {
			c.clocks.add(log, compactionOf(root.Fields[i].Number), root.Start)
		}
	default:
	}
}

// AddLog takes a log that may have given nothing else.
func (c *Cluster) AddLog(server *model.Server) {
	if server.Program() == model.Etcd {
		c.logOf(server)
	}
}

func (c *Cluster) find(server *model.Server) *memberLog {
	for _, log := range c.logs {
		// A static pod is another instance after each change of its manifest.
		isSamePod := server.Pod != "" && log.server.Pod == server.Pod && log.server.Container == server.Container
		if log.server == server || isSamePod || log.server.Key() == server.Key() {
			return log
		}
	}
	return nil
}

func (c *Cluster) logOf(server *model.Server) *memberLog {
	log := c.find(server)
	if log == nil {
		if len(c.logs) == maxMembers {
			c.clocks.forget(c.logs[0])
			c.logs = slices.Delete(c.logs, 0, 1)
		}
		log = &memberLog{host: hostOf(server)}
		c.logs = append(c.logs, log)
	}
	log.server = server
	return log
}

// setVoters takes a new configuration. A member that starts goes through the old ones first.
func (l *memberLog) setVoters(ids []string) {
	for _, id := range ids {
		if id != l.id && !slices.Contains(l.voters, id) && !slices.Contains(l.peers, id) && !slices.Contains(l.joining, id) {
			l.joining = keepLatest(l.joining, id)
		}
	}
	l.voters = ids
}

func addStretch(list []model.Interval, during model.Interval) []model.Interval {
	if last := len(list) - 1; last >= 0 && list[last].Overlap(during) > -electionTimeout {
		list[last] = list[last].Union(during)
		return list
	}
	return keepLatest(list, during)
}

// endAll ends what a process had to say, with its latest line about each.
func (l *memberLog) endAll() {
	for _, episodes := range [...][]episode{l.away, l.leaderless} {
		for i := range episodes {
			episodes[i].isEnded = true
		}
	}
}

func keepLatest[T any](list []T, added T) []T {
	return append(list[max(0, len(list)+1-maxEpisodes):], added)
}
