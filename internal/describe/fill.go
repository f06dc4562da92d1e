package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/words"
)

// fill puts an incident's words into a text of the catalog. It reads that in one
// pass, so a brace in what the log says stays a brace.
func (t *Teller) fill(template string, i *model.Incident) string {
	var text strings.Builder
	for template != "" {
		required, rest, _ := strings.Cut(template, "[")
		optional, rest, _ := strings.Cut(rest, "]")
		filled, _ := t.fillPart(required, i)
		text.WriteString(filled)
		if filled, isWhole := t.fillPart(optional, i); isWhole {
			text.WriteString(filled)
		}
		template = rest
	}
	return logtext.Line(text.String(), 2*logtext.MaxMessage)
}

func (t *Teller) fillPart(template string, i *model.Incident) (_ string, isWhole bool) {
	var text strings.Builder
	for isWhole = true; template != ""; {
		plain, rest, hasName := strings.Cut(template, "{")
		name, rest, _ := strings.Cut(rest, "}")
		text.WriteString(plain)
		if hasName {
			word := t.word(name, i)
			text.WriteString(word)
			isWhole = isWhole && word != ""
		}
		template = rest
	}
	return text.String(), isWhole
}

// maxError is how much of a message stands in a title.
const maxError = 200

// word returns what a name in braces stands for, or "" if the incident does not show it.
func (t *Teller) word(name string, i *model.Incident) string {
	if noun, isCount := strings.CutPrefix(name, "count "); isCount {
		return words.Count(i.Count, noun)
	}
	switch name {
	case "times":
		return words.Times(i.Count)
	case "repeats":
		return repeats(i)
	case "requests":
		return t.requests(i)
	case "longest":
		return words.Duration(i.Longest)
	case "longest wait":
		// A stall outlasts its requests if they come one after another, or give up.
		if len(i.Slowest) > 0 {
			return words.Duration(min(i.Longest, i.Slowest[0].Length()))
		}
		return words.Duration(i.Longest)
	case "up to":
		if i.Count > 1 {
			return "up to " + words.Duration(i.Longest)
		}
		return words.Duration(i.Longest)
	case "delay":
		if i.Longest == 0 {
			return ""
		}
		return t.word("up to", i)
	case "program":
		return listOf(i.Servers, func(s *model.Server) string {
			if i.Problem.Kind == problem.Restart && t.isOneOfSeveral(s) {
				return amongHosts(s)
			}
			return s.Program()
		})
	case "server":
		return listOf(i.Servers, Server)
	case "host":
		if name := listOf(i.Servers, amongHosts); t.Logs.APIServers > 1 && name != model.APIServer {
			return name
		}
		return ""
	case "subject":
		return listOf(i.Subjects.Sorted(), shortName)
	case "names":
		return listOf(i.Names.Sorted(), shortName)
	case "storage":
		return t.storage(i)
	case "member":
		return listOf(membersOf(i), shortName)
	case "hung leader":
		// An election that follows from a fault has the members of that.
		if !i.IsOfMembers || i.CausedBy != nil {
			return ""
		}
		return t.word("member", i)
	case "disk":
		names, disks := membersOf(i), " disks"
		if len(names) == 1 {
			disks = " disk"
		}
		return listOf(names, func(name string) string { return shortName(name) + "'s" }) + disks
	case "was":
		if len(membersOf(i)) > 1 {
			return "were"
		}
		return "was"
	case "work":
		return words.Duration(i.Work.Length())
	case "client":
		if i.Subjects.Len() > 1 {
			return listOf(i.Subjects.Sorted(), shortName)
		}
		return shortName(cmp.Or(i.Client.User, i.Client.Program, "one client"))
	case "paused":
		if i.IsFrozen {
			return "did not run"
		}
		return "hardly ran"
	case "error":
		first, _, _ := strings.Cut(i.Example, "\n")
		for _, label := range []string{"command failed: ", "Error: ", "❌  ", "X "} {
			first = strings.TrimPrefix(first, label)
		}
		return logtext.Line(strings.TrimSuffix(first, "."), maxError)
	case "error type":
		if types := i.ErrorTypes.Sorted(); len(types) > 0 && types[0] != string(model.ErrOther) && 2*i.ErrorTypes.Of(types[0]) > i.Count {
			return words.Of(types[0])
		}
		return ""
	}
	panic("the catalog has the unknown word " + name) // A test fills in every text.
}

// membersOf returns the members of etcd that an incident is about. kubeadm names them after their hosts.
func membersOf(i *model.Incident) []string {
	switch {
	case !i.IsOfMembers && i.Work != nil:
		return []string{Server(i.Work.Server)}
	case !i.IsOfMembers:
		return []string{model.Etcd}
	}
	names := slices.Sorted(slices.Values(i.Subjects.Sorted()))
	for n, name := range names {
		if !strings.Contains(name, model.Etcd) {
			names[n] = "etcd member " + name
		}
	}
	return names
}

// isOneOfSeveral reports whether an API server or a member of etcd must be told from others by its host.
func (t *Teller) isOneOfSeveral(s *model.Server) bool {
	hasOthers := (s.Program() == model.APIServer && t.Logs.APIServers > 1) || (s.Program() == model.Etcd && (len(t.Logs.Storage) > 1 || len(t.Logs.Missing) > 0))
	return hasOthers && s.Node() != ""
}

func amongHosts(s *model.Server) string { return shortName(s.NameAmongHosts()) }

func shortName(name string) string { return logtext.Line(name, logtext.MaxName) }

func listOf[T any](things []T, nameOf func(T) string) string {
	var names []string
	for _, thing := range things {
		if name := nameOf(thing); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return words.List(names, words.Few)
}

// repeats is "" for what each of its servers had once.
func repeats(i *model.Incident) string {
	if each := (i.Count + len(i.Servers) - 1) / len(i.Servers); each > 1 {
		return words.Times(each)
	}
	return ""
}

func (t *Teller) requests(i *model.Incident) string {
	text := words.Count(i.Requests, "request")
	if i.IsApproximate {
		text = "about " + text
	}
	switch all, own := t.Logs.APIServers, len(i.Servers); {
	case all < 2, own == 1 && amongHosts(i.Servers[0]) == model.APIServer:
		return text
	case own == 1:
		return text + " on " + amongHosts(i.Servers[0])
	case len(t.Logs.Missing) > 0, t.Logs.LacksRequests:
		return text + " on " + words.Count(own, "server")
	case own >= all:
		return text + " on all " + words.Count(all, "server")
	default:
		return text + " on " + words.Number(own) + " of " + words.Count(all, "server")
	}
}

// storage returns etcd or kine, whichever the incident or the logs show.
func (t *Teller) storage(i *model.Incident) string {
	if t.Logs.HasKine || i.Servers[0].Program() == model.Kine || strings.Contains(i.Example, kineSocket) {
		return model.Kine
	}
	return model.Etcd
}
