package kube

import (
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// This file matches events with the signs in the catalog of problems.

// sign is a sign with what makes most events fail it at once.
type sign struct {
	*problem.Sign
	of *problem.Problem
	// needed holds the pairs of Begins and Has, and anyOf those of each of Any.
	needed bytePairs
	anyOf  []bytePairs
}

var signs = func() (all []sign) {
	for _, p := range problem.All {
		for i := range p.Signs {
			s := sign{Sign: &p.Signs[i], of: p, needed: pairsOf(p.Signs[i].Begins)}
			for _, text := range s.Has {
				s.needed.add(text)
			}
			for _, text := range s.Any {
				s.anyOf = append(s.anyOf, pairsOf(text))
			}
			all = append(all, s)
		}
	}
	return all
}()

// beginnings holds the beginnings of signs by their first two bytes, so that the
// size of the catalog does not show in the cost of a line.
var beginnings = func() (byStart [256][]string) {
	for _, s := range signs {
		if at := startOf(s.Begins); s.Begins != "" && s.of.Kind != problem.Harmless && !slices.Contains(byStart[at], s.Begins) {
			byStart[at] = append(byStart[at], s.Begins)
		}
	}
	return byStart
}()

func startOf[T scan.Text](message T) byte {
	if len(message) < 2 {
		return 0
	}
	return message[0]*31 + message[1]
}

// beginsSign reports whether a message begins as some sign of trouble does. It does not allocate.
func beginsSign[T scan.Text](message T) bool {
	return slices.ContainsFunc(beginnings[startOf(message)], func(beginning string) bool { return scan.HasPrefix(message, beginning) })
}

// ShowsTrouble reports whether an entry of a server must be kept whatever its severity.
func ShowsTrouble(server *model.Server, entry *model.Event) bool {
	if entry.Kind != "" {
		return true
	}
	trial := *entry
	trial.Server = server
	FindProblem(&trial)
	return trial.Problem.Kind != "" && trial.Problem.Kind != problem.Harmless
}

// FindProblem gives an event the first problem that it shows, if any.
func FindProblem(e *model.Event) {
	isStorage := e.Server.IsStorage()
	// The result must not depend on which ordinary entries a user has asked for.
	isSearched := e.Kind != "" || e.Severity >= model.Error || (isStorage && e.Severity == model.Warning)
	if e.Kind == model.Fragment || (!isSearched && !beginsSign(e.Summary)) {
		return
	}
	texts := []string{e.Summary[:min(len(e.Summary), maxErrorLen)]}
	if isStorage {
		// etcd says some things only in a field. The others are left out, since they hold what clients chose.
		texts = append(texts, e.Fields.Text("alarm"), e.Fields.Text("reason"))
	}
	var pairs bytePairs
	for _, text := range texts {
		pairs.add(text)
	}
	for i := range signs {
		if s := &signs[i]; pairs.hasAll(&s.needed) && (isSearched || s.Begins != "") && s.fitsMeaning(e, isStorage) && s.fitsText(texts, &pairs) {
			e.Problem, e.Subject = s.of.ID(), s.subjectIn(e, texts[0])
			if e.Kind == "" && s.of.Kind != problem.Harmless {
				if errorType := classifyError(texts[0]); errorType != model.ErrOther {
					e.ErrorType = errorType
				}
			}
			return
		}
	}
}

func (s *sign) fitsMeaning(e *model.Event, isStorage bool) bool {
	return (s.From == problem.Anyone || (s.From == problem.Storage) == isStorage) &&
		(s.Event == "" || s.Event == e.Kind) && (s.Outcome == "" || s.Outcome == e.Outcome) &&
		(s.Errors == nil || slices.Contains(s.Errors, e.ErrorType)) && (s.When == nil || s.When(e))
}

func (s *sign) fitsText(texts []string, pairs *bytePairs) bool {
	occurs := func(part string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
	}
	if !strings.HasPrefix(texts[0], s.Begins) || slices.ContainsFunc(s.Has, func(part string) bool { return !occurs(part) }) {
		return false
	}
	for i, part := range s.Any {
		if pairs.hasAll(&s.anyOf[i]) && occurs(part) {
			return true
		}
	}
	return s.Any == nil
}

func (s *sign) subjectIn(e *model.Event, text string) string {
	// A name is short and has no space. Anything else is a message that only looks like the sign.
	const maxSubject = 256
	for _, capture := range s.Subject {
		name := e.Fields.Text(capture.Field)
		if _, rest, found := strings.Cut(text, capture.After); capture.Field == "" && found {
			name, _, _ = strings.Cut(rest, capture.Until)
		}
		if name != "" && len(name) <= maxSubject && !strings.ContainsAny(name, " \n") {
			return name
		}
	}
	return ""
}
