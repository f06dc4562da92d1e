package manifest

import (
	"fmt"
	"slices"
	"strings"
)

var kindNames = map[Kind]string{
	Current: "the current log", Previous: "the log before the last restart", Rotated: "any rotated logs",
	Audit: "the audit log", Journal: "the journal",
}

// LackingText returns a few sentences for each gap, such as "the audit log on cp1,
// cp2: not allowed. You need …". Gaps that differ only in their host share one text.
func (m *Manifest) LackingText() []string {
	var gaps []Gap
	hosts := map[Gap][]string{}
	for _, gap := range m.Lacking {
		host := gap.Host
		gap.Host = ""
		if _, seen := hosts[gap]; !seen {
			gaps, hosts[gap] = append(gaps, gap), nil
		}
		if host != "" && !slices.Contains(hosts[gap], host) {
			hosts[gap] = append(hosts[gap], host)
		}
	}
	texts := make([]string, len(gaps))
	for i, gap := range gaps {
		texts[i] = gap.text(hosts[gap])
	}
	return texts
}

func (g Gap) text(hosts []string) string {
	text, known := kindNames[g.Kind]
	if !known {
		text = "the logs"
	}
	if g.Partial {
		text = "the end of " + text
	}
	if g.Component != "" && g.Kind != Audit {
		text += " of " + g.Component
	}
	if len(hosts) > 0 {
		text += " on " + strings.Join(hosts, ", ")
	}
	text += ": " + strings.TrimSuffix(g.Detail, ".") + "."
	if g.Right != "" {
		text += " You need " + g.Right + "."
	}
	if g.Advice != "" {
		text += " " + g.Advice
	}
	return text
}

// GotText returns a line for each component of each host, such as "cp1: etcd, 21.4 MB (current, rotated)".
func (m *Manifest) GotText() []string {
	var logs []Log
	files := map[Log][]File{}
	for _, file := range m.Got {
		log := Log{Host: file.Host, Component: file.Component}
		if files[log] == nil {
			logs = append(logs, log)
		}
		files[log] = append(files[log], file)
	}
	texts := make([]string, len(logs))
	for i, log := range logs {
		var kinds []string
		var size int64
		for _, file := range files[log] {
			kinds, size = append(kinds, string(file.Kind)), size+file.Bytes
		}
		slices.Sort(kinds)
		amount := fmt.Sprintf("%.1f MB", float64(size)/1e6)
		if size < 1e6 {
			amount = fmt.Sprintf("%d kB", (size+999)/1000)
		}
		texts[i] = fmt.Sprintf("%s: %s, %s (%s)", log.Host, log.Component, amount, strings.Join(slices.Compact(kinds), ", "))
	}
	return texts
}
