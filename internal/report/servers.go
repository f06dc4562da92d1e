package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// maxServers is how many servers are told apart. The rest count as one.
	maxServers   = 100
	otherServers = "other servers"
)

// server holds the figures of one server that no limit on tables may bend.
type server struct {
	Server
	totals   map[trouble.Kind]*Tally
	episodes episodes
	// printsBlocks is set by a block or a fragment of one, whether or not it passes the filter.
	printsBlocks bool
	isStorage    bool
	// paused counts the slow requests that a pause of the server held up.
	paused int
	// process is set if this is the audit log of another server.
	// isShared is set if it tells of the requests of yet another.
	process  *server
	isShared bool
}

func (s *server) total(kind trouble.Kind) *Tally {
	if s.totals[kind] == nil {
		s.totals[kind] = &Tally{}
	}
	return s.totals[kind]
}

func (s *server) owns(key *Key) bool { return key.Server == s.Name }

// answerer returns the server that gave the answers of which this log tells. The
// records of an audit log may come before the request that shows whose log it is,
// so it is known only at the end.
func (s *server) answerer() *server {
	if s.process == nil || s.isShared {
		return s
	}
	return s.process
}

// answerKinds holds the trouble that an audit log can show by the answers to requests. "" is none.
var answerKinds = []trouble.Kind{"", trouble.ServerErrors, trouble.Throttling, trouble.AggregatedAPIFailure, trouble.StorageFull, trouble.OtherTrouble}

// survey notes what holds of the servers whatever a filter keeps: their order, and what their logs are.
func (b *Builder) survey(batch *model.Batch) {
	for _, t := range batch.Traces {
		s := b.serverOf(t.Owner())
		s.printsBlocks = s.printsBlocks || t.Source == model.SourceBlock
		if t.Process != nil && t.Source == model.SourceAudit {
			b.serverOf(t.Server).process = s
		}
		for _, other := range t.Others {
			if b.serverOf(other.Owner()) != s {
				b.serverOf(t.Server).isShared, b.serverOf(other.Server).isShared = true, true
			}
		}
	}
	for _, e := range batch.Events {
		s := b.serverOf(e.Server)
		s.printsBlocks = s.printsBlocks || e.Kind == model.Fragment
	}
}

func (b *Builder) serverOf(described *model.Server) *server {
	key := described.Key()
	s := b.byKey[key]
	switch {
	case s == nil && len(b.servers) > maxServers:
		return b.servers[maxServers]
	case s == nil && len(b.servers) == maxServers:
		return b.addServer(Server{Name: otherServers})
	case s == nil:
		service, instance := keep(described.Service, maxMessage), keep(described.Instance, maxMessage)
		s = b.addServer(Server{Name: b.uniqueName(cmp.Or(keep(described.Pod, maxMessage), instance), service), Service: service, Instance: instance})
		b.byKey[key], s.isStorage = s, described.IsStorage()
	}
	if described.Version != "" && described.Version != s.Version {
		s.Version = keep(described.Version, maxMessage)
	}
	return s
}

func (b *Builder) addServer(named Server) *server {
	s := &server{Server: named, totals: map[trouble.Kind]*Tally{}}
	b.servers = append(b.servers, s)
	return s
}

func (b *Builder) uniqueName(name, service string) string {
	if service != "" && service != model.APIServer {
		name += " (" + service + ")"
	}
	unique := name
	for n := 2; slices.ContainsFunc(b.servers, func(s *server) bool { return s.Name == unique }); n++ {
		unique = fmt.Sprintf("%s (%d)", name, n)
	}
	return unique
}

// nameOf returns the name of the server that had some trouble of which a log tells.
func (b *Builder) nameOf(log *model.Server, kind trouble.Kind) string {
	if slices.Contains(answerKinds, kind) {
		return b.serverOf(log).answerer().Name
	}
	return b.serverOf(log).Name
}
