package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

const (
	// maxServers is how many servers are told apart. The rest count as one.
	maxServers   = 100
	otherServers = "other servers"
)

// servers gives each server a name that is unique in the report.
type servers struct {
	all   []*server
	byKey map[model.ServerKey]*server
	gaps  model.Gaps
	// storageGaps and hasKine are as in describe.Logs.
	storageGaps []model.Interval
	hasKine     bool
}

// server holds the figures of one server that no limit on tables may bend.
type server struct {
	Server
	program string
	// first is how its first log described it.
	first *model.Server
	// printsBlocks is set by a block or a fragment of one, whether or not it passes the filter.
	printsBlocks bool
	// hasRequests is set by any request, whether or not it passes the filter.
	hasRequests bool
	// process is set if this is the audit log of another server.
	// isShared is set if it tells of the requests of yet another.
	process  *server
	isShared bool
}

// answerer returns the server that gave the answers of which this log tells. The
// records of an audit log may come before the request that shows whose log it is,
// so it is known only at the end.
func (s *server) answerer() *server {
	if s.process == nil || s.isShared {
		return s
	}
	return s.process
}

// learnFrom notes what holds of the servers whatever a filter keeps: their order, and what their logs are.
func (l *servers) learnFrom(batch *model.Batch) {
	l.gaps.Missing, l.gaps.Skews = append(l.gaps.Missing, batch.Gaps.Missing...), append(l.gaps.Skews, batch.Gaps.Skews...)
	for _, t := range batch.Traces {
		s := l.of(t.Owner())
		s.printsBlocks = s.printsBlocks || t.Source == model.SourceBlock
		s.hasRequests = s.hasRequests || t.Request != nil
		if t.Process != nil && t.Source == model.SourceAudit && l.of(t.Server) != s {
			l.of(t.Server).process = s
		}
		for _, other := range t.Others {
			if l.of(other.Owner()) != s {
				l.of(t.Server).isShared, l.of(other.Server).isShared = true, true
			}
		}
	}
	for _, e := range batch.Events {
		s := l.of(e.Server)
		s.printsBlocks = s.printsBlocks || e.Kind == model.Fragment
		l.hasKine = l.hasKine || describe.ShowsKine(e)
	}
}

func (l *servers) of(described *model.Server) *server {
	key := described.Key()
	s := l.byKey[key]
	if s == nil && len(l.byKey) < 4*maxServers {
		if s = l.onSameHost(described); s != nil {
			l.byKey[key] = s
		}
	}
	switch {
	case s == nil && len(l.all) > maxServers:
		return l.all[maxServers]
	case s == nil && len(l.all) == maxServers:
		return l.addServer(Server{Name: otherServers})
	case s == nil:
		service, instance := logtext.Keep(described.Service, logtext.MaxMessage), logtext.Keep(described.Instance, logtext.MaxMessage)
		s = l.addServer(Server{Name: l.uniqueName(nameOf(described)), Service: service, Instance: instance})
		l.byKey[key], s.program, s.first = s, described.Program(), described
	}
	if described.Version != "" && described.Version != s.Version {
		s.Version = logtext.Keep(described.Version, logtext.MaxMessage)
	}
	return s
}

func (l *servers) addServer(named Server) *server {
	s := &server{Server: named}
	l.all = append(l.all, s)
	return s
}

// isCalledByHost reports whether a server is known by a file's path, though its host is known too.
func isCalledByHost(s *model.Server) bool {
	return s.Pod == "" && (s.HostLabel != "" || s.HostInFileName() != "" || (s.Host != "" && strings.ContainsAny(s.Instance, `/\`)))
}

// onSameHost returns the API server of which this is another log, such as its audit log, or nil.
func (l *servers) onSameHost(log *model.Server) *server {
	for _, s := range l.all {
		if s.program == model.APIServer && log.Program() == model.APIServer && s.first.Cluster == log.Cluster &&
			(isCalledByHost(log) || isCalledByHost(s.first)) && model.AreTogether(s.first, log) {
			return s
		}
	}
	return nil
}

func nameOf(s *model.Server) string {
	name := cmp.Or(s.Pod, s.Instance)
	switch {
	case isCalledByHost(s) && s.Host != "":
		name = s.Program() + "-" + s.Host // As the kubelet names a static pod.
	case s.HostLabel != "" && s.HostInFileName() == "":
		name = s.NameAmongHosts()
	case isCalledByHost(s) && s.Program() == model.APIServer:
		// It keeps the folder, which labels leave out where all logs share it.
		name = s.Instance[:strings.LastIndexAny(s.Instance, `/\`)+1] + s.ShortName()
	case s.Service != "" && s.Service != model.APIServer:
		name += " (" + s.Service + ")"
	}
	return logtext.Keep(name, logtext.MaxMessage)
}

func (l *servers) uniqueName(name string) string {
	unique := name
	for n := 2; slices.ContainsFunc(l.all, func(s *server) bool { return s.Name == unique }); n++ {
		unique = fmt.Sprintf("%s (%d)", name, n)
	}
	return unique
}

func (l *servers) list() []Server {
	listed := []Server{}
	for _, s := range l.all {
		if answerer := s.answerer(); answerer != s {
			s.LogOf = answerer.Name
		}
		listed = append(listed, s.Server)
	}
	return listed
}

// apiServerHosts returns the known hosts from which an API server's log was given.
func (l *servers) apiServerHosts() map[string]bool {
	hosts := map[string]bool{}
	for _, s := range l.all {
		// The first lines of another program's log pass for an API server's.
		if s.program == model.APIServer && s.first.Node() != "" && (s.hasRequests || s.Version != "" || s.isNamedAsAPIServer()) {
			hosts[s.first.Node()] = true
		}
	}
	return hosts
}

func (s *server) isNamedAsAPIServer() bool {
	name := cmp.Or(s.first.Pod, path.Base(s.first.Instance))
	return strings.Contains(name, "apiserver") || strings.Contains(name, "audit")
}

// logs says what the servers' logs can show.
func (l *servers) logs() (logs describe.Logs) {
	missing, withRequests := l.missing(), 0
	logs.StorageGaps, logs.HasKine = l.storageGaps, l.hasKine
	for _, s := range l.all {
		logs.HasKine = logs.HasKine || s.program == model.Kine
		if s.program == model.Etcd && !s.First.IsZero() {
			logs.Storage = append(logs.Storage, model.Interval{Start: model.InstantOf(s.First), End: model.InstantOf(s.Last)})
		}
		if s.program == model.APIServer && s.hasRequests && s.answerer() == s {
			withRequests++
		}
	}
	logs.Missing, logs.APIServers = missing.members, max(withRequests, len(l.apiServerHosts()))
	logs.LacksRequests = missing.lacksAPIServers() || withRequests < logs.APIServers
	return logs
}

// NameOf returns the name that a log has in the report.
func (b *Builder) NameOf(log *model.Server) string { return b.servers.of(log).Name }
