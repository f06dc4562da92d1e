package members

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file says who is who, and whose logs are missing.

func remember(known *map[string]string, key, value string) {
	if key == "" || value == "" || (*known)[key] == value {
		return
	}
	if *known == nil || len(*known) >= 4*maxMembers {
		*known = map[string]string{}
	}
	(*known)[logtext.Keep(key, logtext.MaxName)] = logtext.Keep(value, logtext.MaxName)
}

// learnNames reads NAME=URL,NAME=URL, which etcd prints at its first start.
func (c *Cluster) learnNames(initialCluster string) {
	for pair := range strings.SplitSeq(initialCluster, ",") {
		name, peerURL, _ := strings.Cut(pair, "=")
		remember(&c.names, peerURL, name)
	}
}

// logWithID returns the latest log of a member, or nil.
func (c *Cluster) logWithID(id string) (found *memberLog) {
	for _, log := range c.logs {
		if log.id == id && (found == nil || log.heard > found.heard) {
			found = log
		}
	}
	return found
}

// NameOfID returns what people call the member with an ID. Any other text stays as it is.
func (c *Cluster) NameOfID(id string) string {
	if !isID(id) {
		return id
	}
	if log := c.logWithID(id); log != nil {
		return log.label()
	}
	var host string
	if peerURL, err := url.Parse(c.urls[id]); err == nil {
		host = peerURL.Hostname()
	}
	return cmp.Or(c.names[c.urls[id]], host, id)
}

func (l *memberLog) label() string {
	if l.name != "" && l.name != "default" {
		return l.name
	}
	// A file that is named after its trouble names no member.
	if l.server.Node() == "" && l.server.Pod == "" && l.id != "" {
		return l.id
	}
	return logtext.Keep(l.server.NameAmongHosts(), logtext.MaxName)
}

// NameOf returns the name of the member that wrote a log, or "" unless the cluster is known to have several.
func (c *Cluster) NameOf(server *model.Server) string {
	if log := c.find(server); log != nil && (len(log.voters) > 1 || len(log.peers) > 0 || c.hasSeveralHosts()) {
		return log.label()
	}
	return ""
}

func (c *Cluster) hasSeveralHosts() bool {
	return slices.ContainsFunc(c.logs, func(log *memberLog) bool { return model.AreApart(log.server, c.logs[0].server) })
}

// Missing returns the members whose logs were not given, though another's was.
func (c *Cluster) Missing() (names []string) {
	var ids []string
	nameless := 0
	for _, log := range c.logs {
		if log.id == "" {
			nameless++
		}
		known := log.voters
		if len(known) == 0 {
			known = log.peers
		}
		for _, id := range known {
			if c.logWithID(id) == nil && !slices.Contains(ids, id) {
				ids, names = append(ids, id), append(names, c.NameOfID(id))
			}
		}
	}
	if nameless > 0 {
		return nil // A quiet log does not say whose it is.
	}
	slices.Sort(names)
	return names
}

// HasAllLogs reports whether the logs of all members are known to have been given.
func (c *Cluster) HasAllLogs() bool {
	size := 0
	for _, log := range c.logs {
		size = max(size, len(log.voters))
	}
	return size > 0 && len(c.logs) >= size && len(c.Missing()) == 0
}

// HasLogFor reports whether the log of the member that an API server uses may be among those given.
func (c *Cluster) HasLogFor(apiServer *model.Server) bool {
	return slices.ContainsFunc(c.logs, func(log *memberLog) bool { return !model.AreApart(log.server, apiServer) }) || c.HasAllLogs()
}
