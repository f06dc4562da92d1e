package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/words"
)

// mostNotUnderstood is the largest part of the input that may be in no known
// format, if the rest is to be called healthy: one line in five.
const mostNotUnderstood = 5

// verdict names the cause that did most harm, and returns its incident. If there is none, it says how far that can be trusted.
func (w *writer) verdict(r *Report) (_ string, headline *model.Incident) {
	switch {
	case r.Input.Lines == 0:
		return "Found nothing: the input is empty.", nil
	case w.options.Filter.MatchedNothing():
		return "Nothing matches the filter.", nil
	case len(w.sums) > 0 && w.sums[0].Harm > model.HarmNote:
		return w.headline(r) + w.whatIsMissing(), w.sums[0].Worst
	}
	if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == problem.PartialInput && f.Severity > model.HarmNote }); i >= 0 {
		return r.Findings[i].Title + ". " + w.restOfInput(r), nil
	}
	return w.allClear(r), nil
}

func (w *writer) headline(r *Report) string {
	gravest := w.sums[0]
	var effects []*model.Incident
	for i := range r.Incidents {
		source := r.Incidents[i].Source
		if root := source.Root(); root != source && root.Problem == gravest.Problem && root.Start >= gravest.Bout.Start && root.End <= gravest.Bout.End {
			effects = append(effects, source)
		}
	}
	told := gravest.Bout.Incident
	told.IsOngoing = told.IsOngoing || isBackAtEnd(&told, r.Incidents)
	text := w.teller.Headline(&told, effects)
	if gravest.Incidents > gravest.Bout.Incidents {
		text += " The logs have " + moreIncidents(gravest)
		if gravest.IsOngoing && !told.IsOngoing {
			text += ", and end during one"
		}
		text += "."
	}
	text += r.periodOf(gravest.Problem)
	cause, beside, further := incident.Companions(w.sums)
	if cause != nil {
		when := " At another time, "
		if cause.IsNear(gravest) {
			when = " Within minutes of it, "
		}
		text += when + w.teller.Clause(&cause.Bout.Incident) + "."
	}
	if beside != nil {
		text += " Also, " + w.teller.Clause(&beside.Bout.Incident) + "."
	}
	if further != nil {
		text += " Apart from that, " + w.teller.Clause(&further.Bout.Incident) + "."
	}
	return text
}

// isBackAtEnd reports whether the same trouble came again, as grave, and was still felt when the logs end.
func isBackAtEnd(worst *model.Incident, incidents []Incident) bool {
	return slices.ContainsFunc(incidents, func(i Incident) bool {
		root := i.Source.Root()
		return i.Source.IsOngoing && i.Source.Harm > model.HarmNote &&
			root.Problem == worst.Problem && root.Harm == worst.Harm && slices.Equal(root.Subjects.Sorted(), worst.Subjects.Sorted())
	})
}

func (w *writer) allClear(r *Report) string {
	if unread := w.stats.Skipped[model.NotKlog] + w.stats.Skipped[model.AuditNotRead]; unread*mostNotUnderstood > r.Input.Lines && len(w.servers.all) > 0 {
		answer := fmt.Sprintf("Cannot tell whether all was well: %s of %s are in no format that klogtrace reads.", words.Number(unread), words.Count(r.Input.Lines, "line"))
		if w.hasControlPlane() {
			answer += " " + w.restOfInput(r)
		}
		return answer
	}
	if w.options.Filter.IsSet() {
		return "Found nothing grave in what matches the filter." + whatWasNotJudged(r)
	}
	if !w.hasControlPlane() {
		return w.withoutControlPlane()
	}
	answer := "Found nothing wrong in "
	if slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind != problem.NoBlocks && !f.isUsual && !f.isAboutHosts() }) {
		answer = "Found nothing grave in "
	}
	var covered model.Interval
	if !w.all.First.IsZero() {
		covered = model.Interval{Start: model.InstantOf(w.all.First), End: model.InstantOf(w.all.Last)}
	}
	return answer + w.whatWasRead() + w.teller.When(covered) + "." + whatWasNotJudged(r) + w.whatCannotShow() + w.whatIsMissing()
}

// restOfInput follows the word that a part of the input could not be used.
func (w *writer) restOfInput(r *Report) string {
	if !w.hasControlPlane() {
		return w.withoutControlPlane()
	}
	return "The rest shows nothing grave." + whatWasNotJudged(r)
}

func (w *writer) hasControlPlane() bool {
	return w.hasOnlyOrdinaryLines() || slices.ContainsFunc(w.servers.all, func(s *server) bool { return model.RoleOf(s.program) == model.RoleControlPlane })
}

func (w *writer) withoutControlPlane() string {
	const cannotTell = "Cannot tell whether the control plane was well: the input has "
	if len(w.servers.all) == 0 {
		return cannotTell + "no log of it that klogtrace reads."
	}
	return cannotTell + "only " + w.whatWasRead() + "." + w.failedStart()
}

// failedStart tells of another program's failed start, which is often why the control plane has no log.
func (w *writer) failedStart() string {
	for _, sum := range w.sums {
		if sum.Problem.Kind == problem.StartFailure && sum.UsualAt == 0 {
			return " " + w.teller.Title(&sum.Bout.Incident) + "."
		}
	}
	return ""
}

// whatWasNotJudged points at the errors that no rule knows. An outage can be among them.
func whatWasNotJudged(r *Report) string {
	errors := 0
	for i := range r.Findings {
		if r.Findings[i].Kind == problem.OtherErrors {
			errors += r.Findings[i].Count
		}
	}
	if errors == 0 {
		return ""
	}
	return " But klogtrace has no rule for " + words.Count(errors, "error") + ": see below."
}

func (w *writer) whatWasRead() string {
	var services []string
	for _, s := range w.servers.all {
		if s.Service != "" && !slices.Contains(services, s.Service) {
			services = append(services, s.Service)
		}
	}
	switch {
	case len(services) == 0:
		return "the input"
	case len(w.servers.all) == 1:
		return "the log of " + services[0]
	}
	return fmt.Sprintf("%d logs of %s", len(w.servers.all), words.List(services, words.Few+2))
}

// whatCannotShow names the trouble that leaves no mark in the logs that were read.
func (w *writer) whatCannotShow() (sentences string) {
	switch {
	case len(w.servers.all) > 0 && !slices.ContainsFunc(w.servers.all, func(s *server) bool { return s.program == model.APIServer }):
		return " The API server's log was not given."
	case w.stats.Requests > 0:
		sentences = " Requests that were not logged, as by an audit policy, do not show, nor a minority refused with 401 or 403."
	case w.stats.Blocks == 0:
		sentences = " Without Trace blocks or an audit log, slow, throttled and failed requests may not show, nor a paused server."
	default:
		sentences = " Without an audit log, queueing, most failed requests and a paused server do not show."
	}
	if len(w.teller.Logs.Storage) == 0 && !w.teller.Logs.HasKine {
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
