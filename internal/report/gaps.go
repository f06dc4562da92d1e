package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/words"
)

// This file tells of the hosts whose logs are missing, and of clocks that differ.

// missingLogs holds the logs that the others show to exist.
type missingLogs struct {
	members []string
	// haveAPIServers is set if an API server runs beside each of those members, and its log is missing too.
	haveAPIServers bool
	// apiServers holds, for each host that lacks the log of its API server, the name of etcd's log there.
	apiServers []string
}

// missing takes it that each member of etcd has an API server beside it, if at least two and most of them are seen to.
func (l *servers) missing() missingLogs {
	found, paired, unpaired := missingLogs{members: l.gaps.Missing}, map[string]bool{}, map[string]bool{}
	apiHosts := l.apiServerHosts()
	for _, s := range l.all {
		switch {
		case s.program != model.Etcd || s.first.Node() == "":
		case apiHosts[s.first.Node()]:
			paired[s.first.Node()] = true
		case !unpaired[s.first.Node()]:
			unpaired[s.first.Node()], found.apiServers = true, append(found.apiServers, s.first.NameAmongHosts())
		}
	}
	if len(paired) < 2 || len(paired) <= len(unpaired) {
		return missingLogs{members: found.members}
	}
	slices.Sort(found.apiServers)
	// An API server without a member may be that of the member whose log is missing.
	if len(apiHosts) > len(paired) {
		found.apiServers = nil
	} else {
		found.haveAPIServers = len(found.members) > 0
	}
	return found
}

func (m *missingLogs) lacksAPIServers() bool { return m.haveAPIServers || len(m.apiServers) > 0 }

// findings returns one for the members, and one for the API servers that are missing alone.
func (m *missingLogs) findings() (findings []Finding) {
	add := func(p *problem.Problem, names []string, ofOne, ofSeveral string) {
		if len(names) == 0 {
			return
		}
		title := ofOne
		if len(names) > 1 {
			title = ofSeveral
		}
		findings = append(findings, Finding{Trouble: Trouble{
			Kind: p.Kind, Reason: p.Reason, Names: names, Evidence: []string{p.Meaning}, Next: p.Advice,
			Title: fmt.Sprintf(title, logtext.Line(words.List(names, words.Few), logtext.MaxMessage)),
		}})
	}
	if m.haveAPIServers {
		add(problem.MissingMember, m.members,
			"The logs of the etcd member %s and of the API server on its host were not given",
			"The logs of the etcd members %s and of the API servers on their hosts were not given")
	} else {
		add(problem.MissingMember, m.members, "The log of the etcd member %s was not given", "The logs of the etcd members %s were not given")
	}
	add(problem.MissingAPIServer, m.apiServers,
		"The log of the API server on the host of %s was not given", "The logs of the API servers on the hosts of %s were not given")
	return findings
}

func (w *writer) whatIsMissing() (sentences string) {
	for _, f := range new(w.servers.missing()).findings() {
		sentences += " " + f.Title + "."
	}
	return sentences
}

func (w *writer) findGaps() []Finding {
	findings := new(w.servers.missing()).findings()
	for _, skew := range w.servers.gaps.Skews {
		way := "ahead of"
		if skew.Ahead < 0 {
			way = "behind"
		}
		name := logtext.Line(skew.Name, logtext.MaxName)
		findings = append(findings, Finding{Trouble: Trouble{
			Kind: problem.PartialInput, Reason: problem.ClockSkew.Reason, Names: []string{name},
			Title:    fmt.Sprintf("The clock on the host of %s is %s %s the others'", name, words.Duration(skew.Ahead.Abs()), way),
			Evidence: []string{problem.ClockSkew.Meaning}, Next: problem.ClockSkew.Advice,
		}})
	}
	return findings
}
