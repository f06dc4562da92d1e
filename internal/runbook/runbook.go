// Package runbook words the catalog for a reader who has no incident at hand.
// klogtrace explain prints its entries, and docs/runbook.md is made from them.
package runbook

//go:generate go test -run TestThePageIsCurrent -update

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/describe"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/words"
)

// Entry is what is said of one problem.
type Entry struct {
	ID                        model.ProblemID
	Meaning, Severity, Advice string
	// worst is the gravest that it can be by itself.
	worst string
}

// Name returns KIND/REASON, or the kind of a problem that has no reason.
func (e *Entry) Name() string {
	return strings.TrimSuffix(string(e.ID.Kind)+"/"+string(e.ID.Reason), "/")
}

// All returns the entries in order of their names.
func All() []Entry {
	general := strings.NewReplacer("{storage}", "etcd or kine")
	entries := make([]Entry, len(problem.All))
	for i, p := range problem.All {
		entries[i] = Entry{ID: p.ID(), Meaning: general.Replace(p.Meaning), Severity: severityOf(p), Advice: general.Replace(p.Advice), worst: worstOf(p)}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.ID.Kind, b.ID.Kind), cmp.Compare(a.ID.Reason, b.ID.Reason))
	})
	return entries
}

// Find returns the entries for KIND/REASON, or for either half alone.
func Find(name string) []Entry {
	name = strings.ToLower(name)
	kind, reason, hasBoth := strings.Cut(strings.Trim(strings.Replace(name, ":", "/", 1), "/"), "/")
	return slices.DeleteFunc(All(), func(e Entry) bool {
		if hasBoth {
			return string(e.ID.Kind) != kind || string(e.ID.Reason) != reason
		}
		return kind == "" || string(e.ID.Kind) != kind && string(e.ID.Reason) != kind
	})
}

func worstOf(p *problem.Problem) string {
	switch {
	case len(p.Critical) > 0:
		return "critical"
	case len(p.Warning) > 0, p.Kind == problem.NoBlocks, p.Kind == problem.PartialInput:
		return "warning"
	}
	return "note"
}

// length words a bar, which is round.
func length(d time.Duration) string { return strings.Replace(words.Duration(d), ".0 ", " ", 1) }

func severityOf(p *problem.Problem) string {
	switch p.Kind {
	case problem.Harmless:
		return "None: it is in no finding."
	case problem.NoBlocks, problem.PartialInput:
		return "A warning if it may hide trouble, else a note."
	}
	var levels []string
	isAlways := false
	for _, level := range []struct {
		name string
		bars []problem.Bar
	}{{"critical", p.Critical}, {"a warning", p.Warning}} {
		if isAlways || len(level.bars) == 0 {
			continue
		}
		var conditions []string
		if isAlways = slices.Contains(level.bars, problem.Bar{}); !isAlways {
			for _, bar := range level.bars {
				conditions = append(conditions, " "+conditionOf(&bar))
			}
		}
		levels = append(levels, level.name+strings.Join(conditions, ", or"))
	}
	if !isAlways {
		levels = append(levels, "a note")
	}
	text := strings.Join(levels, "; else ") + "."
	if p.UsualAt != 0 && len(p.Critical)+len(p.Warning) > 0 {
		text += " Only a note " + occasionsOf(p.UsualAt) + "."
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func occasionsOf(usual model.Occasion) string {
	var phrases []string
	const starts, stops = model.APIServerStarts | model.EtcdStarts, model.APIServerStops | model.EtcdStops
	for _, program := range []struct {
		name          string
		starts, stops model.Occasion
	}{{"an API server or etcd", starts, stops}, {"an API server", model.APIServerStarts, model.APIServerStops}, {"etcd", model.EtcdStarts, model.EtcdStops}} {
		if both := program.starts | program.stops; usual&both == both {
			phrases, usual = append(phrases, "while "+program.name+" starts or stops"), usual&^both
		}
	}
	if usual&starts == starts {
		phrases, usual = append(phrases, "while an API server or etcd starts"), usual&^starts
	}
	return strings.Join(append(phrases, describe.Occasions(usual)...), ", or ")
}

func conditionOf(bar *problem.Bar) string {
	var parts []string
	for _, part := range []struct {
		isSet bool
		text  string
	}{
		{bar.Count > 0, fmt.Sprintf("from %d times", bar.Count)},
		{bar.Failed > 0, "from " + words.Count(bar.Failed, "failed request")},
		{bar.Lasting > 0, "if it lasts " + length(bar.Lasting)},
		{bar.Gap > 0, "at most " + words.Duration(bar.Gap) + " apart"},
		{bar.Longest > 0, "if one took " + length(bar.Longest)},
		{bar.Total > 0, "from " + length(bar.Total) + " in all"},
		{bar.IsDown, "if the program does not come back"},
		{bar.IsOngoing, "if the logs end in it"},
		{bar.IsVital, "for the API server or its storage"},
	} {
		if part.isSet {
			parts = append(parts, part.text)
		}
	}
	// Of two conditions, the second needs no "if" of its own.
	before, after, hasCondition := strings.Cut(strings.Join(parts, " "), "if ")
	if hasCondition {
		before += "if " + strings.ReplaceAll(after, " if ", " and ")
	}
	return before
}
