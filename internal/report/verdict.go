package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// mostNotUnderstood is the largest part of the input that may be in no known
// format, if the rest is to be called healthy: one line in five.
const mostNotUnderstood = 5

// isTrouble reports whether the finding is about something that went wrong.
func (f *Finding) isTrouble() bool {
	return f.Kind != trouble.NoBlocks && !f.isUsual
}

// isGrave reports whether anything went wrong that deserves more than a note.
func (r *Report) isGrave() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.isTrouble() && f.Severity != Note })
}

// verdict names the gravest finding. If there is none, it says how far that can be trusted.
func (b *Builder) verdict(r *Report) string {
	if r.Input.Lines == 0 {
		return "Found nothing: the input is empty."
	}
	if b.options.Filter.MatchedNothing() {
		return "Nothing matches the filter."
	}
	gravest := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.isTrouble() })
	if r.isGrave() {
		f := &r.Findings[gravest]
		if f.reasonClause != "" {
			return f.Title + ": " + f.reasonClause + "."
		}
		return f.Title + "."
	}
	if unread := b.stats.Skipped[model.NotKlog] + b.stats.Skipped[model.AuditNotRead]; unread*mostNotUnderstood > r.Input.Lines {
		return fmt.Sprintf("Cannot tell whether all was well: %s of %s are in no format that klogtrace reads.", number(unread), count(r.Input.Lines, "line"))
	}
	if b.options.Filter.IsSet() {
		return "Found nothing grave in what matches the filter." + whatWasNotJudged(r)
	}
	answer := "Found nothing wrong in "
	if gravest >= 0 {
		answer = "Found nothing grave in "
	}
	return answer + b.whatWasRead() + b.when(&b.all) + "." + whatWasNotJudged(r) + b.whatCannotShow()
}

// whatWasNotJudged points at the errors that no rule knows. An outage can be among them.
func whatWasNotJudged(r *Report) string {
	errors := 0
	for i := range r.Findings {
		if r.Findings[i].Kind == trouble.OtherErrors {
			errors += r.Findings[i].Count
		}
	}
	if errors == 0 {
		return ""
	}
	return " But klogtrace has no rule for " + count(errors, "error") + ": see below."
}

func (b *Builder) whatWasRead() string {
	var services []string
	for _, s := range b.servers {
		if s.Service != "" && !slices.Contains(services, s.Service) {
			services = append(services, s.Service)
		}
	}
	switch {
	case len(services) == 0:
		return "the input"
	case len(b.servers) == 1:
		return "the log of " + services[0]
	}
	return fmt.Sprintf("%d logs of %s", len(b.servers), list(services, fewRows+2, len(services)))
}

// whatCannotShow names the trouble that leaves no mark in the logs that were read.
func (b *Builder) whatCannotShow() (sentences string) {
	switch {
	case b.stats.Requests > 0:
		sentences = " Requests that were not logged, as by an audit policy, do not show, nor a minority refused with 401 or 403."
	case b.stats.Blocks == 0:
		sentences = " Without Trace blocks or an audit log, slow, throttled and failed requests may not show, nor a paused server."
	default:
		sentences = " Without an audit log, queueing, most failed requests and a paused server do not show."
	}
	if !slices.ContainsFunc(b.servers, func(s *server) bool { return s.isStorage }) {
		sentences += " etcd's log was not given."
	}
	return sentences
}

// assumptions says what the times rest on that no log has shown, or returns "".
func (in *Input) assumptions() string {
	switch {
	case in.YearGuessed && in.ZoneAssumed:
		return "year and zone assumed"
	case in.YearGuessed:
		return "year assumed"
	case in.ZoneAssumed:
		return "zone assumed"
	}
	return ""
}
