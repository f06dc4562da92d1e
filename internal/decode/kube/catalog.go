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
	// needed holds triples of Begins and Has, and anyOf those of each of Any.
	needed triples
	anyOf  []triples
}

// catalog holds the signs of some problems, arranged so that an event meets only those that it can show.
type catalog struct {
	// ofTrouble holds the signs that have a beginning and are not harmless.
	ofTrouble beginnings[sign]
	// byEvents holds, in order, the signs for each kind of event that some sign asks for, and those for all others under "".
	byEvents map[events][]*sign
}

type events struct {
	kind      model.EventKind
	isStorage bool
}

var signs = catalogOf(problem.All)

func catalogOf(problems []*problem.Problem) *catalog {
	c := &catalog{byEvents: map[events][]*sign{}}
	var all []*sign
	kinds := map[model.EventKind]bool{"": true}
	for _, p := range problems {
		for i := range p.Signs {
			s := &sign{Sign: &p.Signs[i], of: p, needed: append(triplesOf(p.Signs[i].Has...), triplesOf(p.Signs[i].Begins)...)}
			for _, text := range s.Any {
				s.anyOf = append(s.anyOf, triplesOf(text))
			}
			if s.Begins != "" && p.Kind != problem.Harmless {
				c.ofTrouble.add(s.Begins, s)
			}
			all, kinds[s.Event] = append(all, s), true
		}
	}
	for kind := range kinds {
		for _, isStorage := range [...]bool{false, true} {
			c.byEvents[events{kind, isStorage}] = slices.DeleteFunc(slices.Clone(all), func(s *sign) bool {
				return (s.From != problem.Anyone && (s.From == problem.Storage) != isStorage) || (s.Event != "" && s.Event != kind)
			})
		}
	}
	return c
}

func (c *catalog) signsFor(kind model.EventKind, isStorage bool) []*sign {
	if found, isAskedFor := c.byEvents[events{kind, isStorage}]; isAskedFor {
		return found
	}
	return c.byEvents[events{"", isStorage}]
}

// beginsSign reports whether a message begins as some sign of trouble does. It does not allocate.
func beginsSign[T scan.Text](message T) bool { return rowOf(&signs.ofTrouble, message) != nil }

// ShowsTrouble reports whether an entry of a server must be kept whatever its severity.
func ShowsTrouble(server *model.Server, entry *model.Event) bool {
	if entry.Kind != "" {
		return true
	}
	written := entry.Server
	entry.Server = server
	found := firstSignOf(entry)
	entry.Server = written
	return found != nil && found.of.Kind != problem.Harmless
}

// FindProblem gives an event the first problem that it shows, if any.
func FindProblem(e *model.Event) {
	s := firstSignOf(e)
	if s == nil {
		return
	}
	text := searchedPart(e.Summary)
	e.Problem, e.Subject = s.of.ID(), s.subjectIn(e, text)
	if e.Kind == "" && s.of.Kind != problem.Harmless {
		if errorType := classifyError(text); errorType != model.ErrOther {
			e.ErrorType = errorType
		}
	}
}

func searchedPart(text string) string { return text[:min(len(text), maxErrorLen)] }

func firstSignOf(e *model.Event) *sign {
	isStorage := e.Server.IsStorage()
	// The result must not depend on which ordinary entries a user has asked for.
	isSearched := e.Kind != "" || e.Severity >= model.Error || (isStorage && e.Severity == model.Warning)
	if e.Kind == model.Fragment || (!isSearched && !beginsSign(e.Summary)) {
		return nil
	}
	texts := []string{searchedPart(e.Summary)}
	if isStorage {
		// etcd says some things only in a field. The others are left out, since they hold what clients chose.
		texts = append(texts, e.Fields.Text("alarm"), e.Fields.Text("reason"))
	}
	var inTexts tripleSet
	for _, text := range texts {
		inTexts.add(text)
	}
	for _, s := range signs.signsFor(e.Kind, isStorage) {
		if inTexts.hasAll(s.needed) && (isSearched || s.Begins != "") && s.fitsMeaning(e) && s.fitsText(texts, &inTexts) {
			return s
		}
	}
	return nil
}

func (s *sign) fitsMeaning(e *model.Event) bool {
	return (s.Outcome == "" || s.Outcome == e.Outcome) && (s.Errors == nil || slices.Contains(s.Errors, e.ErrorType)) && (s.When == nil || s.When(e))
}

func (s *sign) fitsText(texts []string, inTexts *tripleSet) bool {
	occurs := func(part string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
	}
	if !strings.HasPrefix(texts[0], s.Begins) || slices.ContainsFunc(s.Has, func(part string) bool { return !occurs(part) }) {
		return false
	}
	for i, part := range s.Any {
		if inTexts.hasAll(s.anyOf[i]) && occurs(part) {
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
