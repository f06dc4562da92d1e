package input

import (
	"path"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/model"
)

// This file finds the hosts that only all paths together show. Any word can be a host's name,
// so oak/etcd.log or etcd-oak.log alone says nothing. With oak/audit.log, ash/etcd.log and ash/audit.log it does.

// plainFolders are folders that name no host.
var plainFolders = []string{"log", "logs", "var", "kubernetes"}

// namedLog is a log that nothing but its path names.
type namedLog struct {
	*savedLog
	// program is "" unless the path names one of the control plane. words is what else the path holds.
	program string
	words   []string
}

// labelHosts gives the logs their labels, if at least two labels each have the logs of several programs.
func labelHosts(logs []*savedLog) {
	var named []namedLog
	for _, l := range logs {
		if origin, _ := originOf(l.parts[0]); origin.IsNamedByPath() && origin.Node() == "" {
			program, words := splitProgram(origin.Instance())
			named = append(named, namedLog{l, program, words})
		}
	}
	shared := sharedFolders(named)
	named = slices.DeleteFunc(named, func(l namedLog) bool {
		return len(l.words) <= len(shared) || !slices.Equal(l.words[:len(shared)], shared)
	})
	labelOf := func(words []string) string { return strings.ToValidUTF8(path.Join(words[len(shared):]...), "\uFFFD") }
	programs, isHost := map[string]string{}, map[string]bool{}
	for _, l := range named {
		if label := labelOf(l.words); programs[label] == "" {
			programs[label] = l.program
		} else if l.program != "" && l.program != programs[label] {
			isHost[label] = true
		}
	}
	if len(isHost) < 2 {
		return
	}
	for _, l := range named {
		// All that lies in a host's folder is of that host, whatever its name.
		for end := len(l.words); end > len(shared) && l.hostLabel == ""; end-- {
			if label := labelOf(l.words[:end]); isHost[label] {
				l.hostLabel = label
			}
		}
		if l.hostLabel == "" && l.program != "" {
			l.hostLabel = labelOf(l.words)
		}
	}
}

// splitProgram returns the program that a file or its folder is named after, or "", and what else the path holds.
func splitProgram(name string) (program string, rest []string) {
	folder, file := path.Split(strings.ReplaceAll(name, `\`, "/"))
	stem, _, _ := strings.Cut(file, ".log")
	program, host := model.CutProgram(strings.TrimSuffix(strings.TrimSuffix(stem, ".txt"), ".json"))
	rest = strings.Split(path.Clean(folder), "/")
	if inFolder, more := model.CutProgram(rest[len(rest)-1]); inFolder != "" && more == "" && (program == "" || program == inFolder) {
		program, rest = inFolder, rest[:len(rest)-1]
	}
	return program, slices.DeleteFunc(append(rest, host), func(word string) bool {
		return word == "" || word == "." || slices.Contains(plainFolders, word)
	})
}

// sharedFolders returns the words with which the paths of all logs of the control plane begin.
func sharedFolders(logs []namedLog) (shared []string) {
	isFirst := true
	for _, l := range logs {
		if l.program == "" {
			continue
		}
		if isFirst {
			shared, isFirst = l.words, false
		}
		for len(shared) > len(l.words) || !slices.Equal(l.words[:len(shared)], shared) {
			shared = shared[:len(shared)-1]
		}
	}
	return shared
}

// placeAuditLogs gives an audit log in a var/log folder the host of the API server's pod in the same one.
func placeAuditLogs(logs []*savedLog) {
	rootOf := func(l *savedLog) (string, bool) {
		root, _, found := strings.Cut("/"+strings.ReplaceAll(l.parts[0].Path, `\`, "/"), "/var/log/")
		return root, found
	}
	// hosts holds "" for a folder with the pods of several.
	hosts := map[string]string{}
	for _, l := range logs {
		origin, _ := originOf(l.parts[0])
		if root, found := rootOf(l); found && origin.Pod != "" && origin.Program() == model.APIServer {
			if known, isKnown := hosts[root]; !isKnown {
				hosts[root] = origin.Node()
			} else if known != origin.Node() {
				hosts[root] = ""
			}
		}
	}
	for _, l := range logs {
		if root, found := rootOf(l); found && strings.Contains(path.Base(l.parts[0].Path), "audit") {
			l.host = hosts[root]
		}
	}
}

// origin returns what the paths say of the log.
func (l *savedLog) origin() envelope.Origin {
	origin, _ := originOf(l.parts[0])
	if origin.Node() == "" {
		origin.Folder = l.host
	}
	return origin
}

// label gives the log's label to the servers that nothing but its path names. No other goroutine has seen a new server yet.
func (l *savedLog) label(batch *model.Batch) {
	if l.hostLabel == "" {
		return
	}
	if l.instance == "" {
		l.instance = new(l.origin()).Instance()
	}
	label := func(s *model.Server) {
		if s.HostLabel == "" && s.Host == "" && s.Instance == l.instance {
			s.HostLabel = l.hostLabel
		}
	}
	for _, t := range batch.Traces {
		label(t.Server)
	}
	for _, e := range batch.Events {
		label(e.Server)
	}
	for i := range batch.Served {
		label(batch.Served[i].Server)
	}
	for _, covered := range batch.Coverage {
		label(covered.Server)
	}
}
