package filter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// eventName is the key for a record's event name, which OTLP holds beside the attributes.
const eventName = "event.name"

// maxExamples is how many of a key's values are kept, to show when none matches.
const maxExamples = 6

// conditions must all be met.
type conditions []*condition

// condition is met by a value of its key that fits any of its patterns.
type condition struct {
	key      string
	patterns []string

	// isMet is about the thing that is being probed, and wasMet about any so far.
	isMet, wasMet bool
	examples      []string
}

func parseConditions(pairs []string) (all conditions, err error) {
	for _, pair := range pairs {
		key, pattern, ok := strings.Cut(pair, "=")
		if !ok || key == "" || strings.HasSuffix(key, "!") {
			return nil, fmt.Errorf("--where must be KEY=VALUE, such as %s=storage, not %q", attr.Cause, pair)
		}
		i := slices.IndexFunc(all, func(c *condition) bool { return c.key == key })
		if i < 0 {
			i, all = len(all), append(all, &condition{key: key})
		}
		all[i].patterns = append(all[i].patterns, pattern)
	}
	return all, nil
}

// match reports whether the attributes that describe puts meet all conditions.
func (all conditions) match(describe func(*probe)) bool {
	if len(all) == 0 {
		return true
	}
	for _, c := range all {
		c.isMet = false
	}
	describe(&probe{all.test})
	return !slices.ContainsFunc(all, func(c *condition) bool { return !c.isMet })
}

// hint says why a condition was never met, or returns "".
func (c *condition) hint() string {
	switch similar := similarKeys(c.key); {
	case c.wasMet:
		return ""
	case len(c.examples) > 0:
		return fmt.Sprintf("%s has values such as: %s", c.key, strings.Join(c.examples, ", "))
	case len(similar) > 0:
		return fmt.Sprintf("nothing has the attribute %s; did you mean %s?", c.key, strings.Join(similar, " or "))
	}
	return "nothing has the attribute " + c.key
}

// test notes the conditions that one attribute meets.
func (all conditions) test(key, value string) {
	for _, c := range all {
		if c.key != key {
			continue
		}
		if slices.ContainsFunc(c.patterns, func(pattern string) bool { return fits(pattern, value) }) {
			c.isMet, c.wasMet = true, true
		} else if example := logtext.Shorten(value, 60); len(c.examples) < maxExamples && !slices.Contains(c.examples, example) {
			c.examples = append(c.examples, strings.Clone(example))
		}
	}
}

// probe puts the attributes by which each thing can be filtered.
type probe struct{ attr.TextSink }

func (p *probe) server(s *model.Server) {
	attr.OfServer(s, func(key string, value any) { p.PutStr(key, fmt.Sprint(value)) })
}

// trace puts the attributes of all spans of a request, so that a webhook's name finds it.
func (p *probe) trace(t *model.Trace) {
	p.server(t.Server)
	p.server(t.Owner())
	for i := range t.Items {
		attr.OfItem(t, &t.Items[i], p)
	}
	for _, other := range t.Others {
		p.trace(other)
	}
}

func (p *probe) event(e *model.Event) {
	p.server(e.Server)
	attr.OfEvent(e, p)
	if e.Kind != "" {
		p.PutStr(eventName, string(e.Kind))
	}
}

func (p *probe) stall(s *model.Stall) {
	p.server(s.Server)
	p.PutStr(attr.StallReason, string(s.Reason))
	p.PutInt(attr.StallRequests, int64(s.Requests))
}

// incident puts what holds for all of an incident. Its counts cannot be narrowed.
func (p *probe) incident(i *model.Incident) {
	for _, s := range i.Servers {
		p.server(s)
	}
	p.PutStr(attr.ProblemKind, string(i.Problem.Kind))
	p.PutStr(attr.ProblemReason, string(i.Problem.Reason))
	switch i.Problem.Kind {
	case problem.SlowRequests:
		p.PutStr(attr.Cause, string(i.Problem.Reason))
	case problem.HeavyClient:
		p.PutStr(attr.User, i.Client.User)
		p.PutStr(attr.UserAgentName, i.Client.Program)
	case problem.StorageStall:
		p.PutStr(attr.StallReason, string(i.Problem.Reason))
	}
}

// fits reports whether a value is the pattern, in which * stands for any text.
func fits(pattern, value string) bool {
	start, pattern, hasStar := strings.Cut(pattern, "*")
	value, hasStart := strings.CutPrefix(value, start)
	if !hasStar || !hasStart {
		return hasStart && value == ""
	}
	for {
		part, rest, hasStar := strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(value, part)
		}
		_, after, found := strings.Cut(value, part)
		if !found {
			return false
		}
		pattern, value = rest, after
	}
}
