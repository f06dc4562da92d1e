package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

const (
	// toldEpisodes is how many episodes of a server get a finding each.
	toldEpisodes = 3
	// Fewer than one short request for every stragglersPer in stalls would only distract from them.
	stragglersPer = 10
)

func (b *Builder) findStalls(s *server) (findings []Finding) {
	s.episodes.keepWorst(toldEpisodes)
	for _, e := range s.episodes.kept {
		f := stallFinding(e, fmt.Sprintf("Storage stalled %s%s, for up to %s", times(e.Count), b.when(&e.Tally), e.Longest))
		if e.Count == 1 {
			f.Title = fmt.Sprintf("Storage stalled for %s%s", e.Longest, b.when(&e.Tally))
		}
		b.explainStalls(&f, b.incidentsDuring(trouble.StorageStall, s, &e.Tally))
		if len(findings) > 0 && f.Next == findings[0].Next {
			f.Next = ""
		}
		findings = append(findings, f)
	}
	if rest := &s.episodes.rest; rest.Count > 0 {
		f := stallFinding(rest, fmt.Sprintf("Lesser episodes hold %s%s, of up to %s", count(rest.Count, "more stall"), b.when(&rest.Tally), rest.Longest))
		f.Severity = Warning // Its total is not that of one episode.
		findings = append(findings, f)
	}
	return findings
}

func stallFinding(e *episode, title string) Finding {
	f := newFinding(trouble.StorageStall, &e.Tally, title)
	f.Requests = e.requests
	held := count(e.requests, "request")
	if e.mayRepeat && e.Count > 1 {
		f.Approximate, held = true, "up to "+held
	}
	if e.Count > 1 {
		held = fmt.Sprintf("The stalls lasted %s in all and held up %s.", e.Total, held)
	} else {
		held = "It held up " + held + "."
	}
	f.Evidence = []string{held}
	if len(e.leases) == 0 {
		return f
	}
	weight := func(name string) int {
		if isControlPlaneLease(name) {
			return e.Count + 1
		}
		return e.leases[name]
	}
	f.Names = slices.SortedFunc(maps.Keys(e.leases), func(a, b string) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b))
	})
	leases := list(f.Names, fewRows+1, len(f.Names))
	if e.moreLeases {
		f.Approximate, leases = true, leases+" at least"
	}
	f.Evidence = append(f.Evidence, "Leases held up: "+leases+".")
	return f
}

func (b *Builder) findSlowRequests(s *server) (findings []Finding) {
	stalled := s.episodes.requests()
	for _, row := range b.causes.sorted(s.owns) {
		texts := model.Cause(row.Cause).Info()
		f := newFinding(trouble.SlowRequests, &row.Tally, fmt.Sprintf("%s%s %s", count(row.Count, "slow request"), b.when(&row.Tally), texts.Sentence))
		f.Cause = row.Cause
		untold := row.Count
		if stalled > 0 && texts.Name == model.CauseStorage {
			// The stalls have told of these, unless there are many more or much longer ones.
			untold -= stalled
			if untold < stalled && row.Longest-graveRequest < s.episodes.longest() {
				f.Severity = Note
			}
			f.Evidence = []string{fmt.Sprintf("Up to %s of them were in stalls.", number(min(stalled, row.Count)))}
		}
		if s.paused > 0 && texts.Name == model.CauseUnknown {
			if s.paused >= row.Count {
				continue // The pause has told of these.
			}
			f.Evidence = []string{fmt.Sprintf("%s of them were held up while the server did not run.", number(s.paused))}
		}
		if f.Severity != Note {
			f.Next = texts.Advice
		} else if untold*stragglersPer < stalled {
			continue
		}
		culprits := b.culprits.sorted(func(key *Key) bool { return s.owns(key) && key.Cause == row.Cause })
		f.setNames(&b.culprits, culprits)
		f.citeByTime(culprits)
		f.Evidence = append(f.Evidence, slowest(&row.Tally))
		findings = append(findings, f)
	}
	return findings
}

// citeByTime names the rows that took the most time.
func (f *Finding) citeByTime(rows []*Row) {
	if len(rows) > 0 {
		f.Evidence = append(f.Evidence, "Most time: "+listRows(rows, func(row *Row) string {
			return times(row.Count) + ", " + row.Total.String() + " in total"
		})+".")
	}
}

func slowest(t *Tally) string { return fmt.Sprintf("Slowest: %s, trace %s.", t.Longest, t.TraceID) }

func (b *Builder) findFailedRequests(s *server) []Finding {
	total := s.total(trouble.FailedRequests)
	if total.Count == 0 {
		return nil
	}
	f := newFinding(trouble.FailedRequests, total, count(total.Count, "slow request")+" ended in an error"+b.when(total))
	f.Next = "Most failed requests show no error in their block. The audit log has every status code."
	f.cite("Error", regroup(b.failed.sorted(s.owns), byErrorType))
	f.Evidence = append(f.Evidence, slowest(total))
	return []Finding{f}
}

// findSlowOperations speaks only of blocks that outlast every request. Shorter
// ones are mostly calls that the requests made.
func (b *Builder) findSlowOperations(s *server) []Finding {
	total := s.total(trouble.SlowOperations)
	if total.Count == 0 || total.Longest < s.total(trouble.SlowRequests).Longest {
		return nil
	}
	// A read that cannot be decrypted is printed as a slow call to etcd.
	if failed := s.total(trouble.EncryptionFailure); failed.Count > 0 && total.Last.Sub(failed.Last) <= time.Second && failed.First.Sub(total.First) <= time.Duration(total.Longest)+time.Second {
		return nil
	}
	f := newFinding(trouble.SlowOperations, total, count(total.Count, "slow operation")+" other than API requests"+b.when(total))
	rows := b.operations.sorted(s.owns)
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(row *Row) bool { return row.Kind != webhookCall }) {
		f.Title = fmt.Sprintf("%s to %s took long%s", count(total.Count, "call"), count(len(rows), "webhook"), b.when(total))
		f.Next = model.CauseWebhook.Info().Advice
	}
	f.setNames(&b.operations, rows)
	f.citeByTime(rows)
	f.Evidence = append(f.Evidence, slowest(total))
	return []Finding{f}
}
