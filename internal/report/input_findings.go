package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/incident"
	"github.com/klogtrace/klogtrace/internal/logtext"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

// findPartialInput tells of what could not be read. It is a warning if trouble
// may have gone unseen, and a note if a block merely lacks some of its steps.
func findPartialInput(stats *model.Stats) []Finding {
	f := Trouble{Kind: problem.PartialInput, Severity: model.HarmNote, Title: "Parts of the log could not be used, so counts may be too low"}
	add := func(severity model.Harm, n int64, noun, what string, first model.Place) {
		if n == 0 {
			return
		}
		f.Count += int(n)
		f.Evidence = append(f.Evidence, words.Count(n, noun)+" "+what+logtext.Line(first.AsFirst(), logtext.MaxMessage)+".")
		if severity == model.HarmWarning {
			f.Severity = model.HarmWarning
		}
	}
	for damage := range model.Damages {
		if n := stats.Damaged[damage]; n > 0 && f.Next == "" {
			f.Title, f.Next = "Results may be missing: parts of the log could not be read", damage.Remedy()
		}
		add(model.HarmWarning, stats.Damaged[damage], damage.Noun(), damage.Describe(), stats.Where.Damaged[damage])
	}
	add(model.HarmNote, stats.Incomplete, "block", "with lines missing or cut off", stats.Where.Incomplete)
	add(model.HarmNote, stats.Headless, "block", "without the first line", stats.Where.Headless)
	add(model.HarmWarning, stats.Fragments-stats.Headless, "block", "with lines that could not be read", stats.Where.Unparsed)
	for reason := range model.SkipReasons {
		if reason.IsLimit() {
			add(model.HarmWarning, stats.Skipped[reason], "line", reason.Describe(), stats.Where.Skipped[reason])
		}
	}
	add(model.HarmWarning, stats.TimeWentBack, "place", "where time runs backwards, as when several servers' logs are joined in one file", stats.Where.TimeWentBack)
	if e := stats.LongestFragment; e != nil {
		f.tellOfLostBlock(&e.LostBlock)
	}
	if f.Count == 0 {
		return nil
	}
	return []Finding{{Trouble: f}}
}

// tellOfLostBlock adds what the longest block without a first line still shows. No other finding counts it.
func (f *Trouble) tellOfLostBlock(lost *model.LostBlock) {
	what := problem.Did(lost.Cause)
	if lost.Webhook != "" {
		what = "waited on the webhook " + logtext.Line(lost.Webhook, logtext.MaxName)
	}
	sentence := fmt.Sprintf("A block of %s %s, and its first line is missing or cut off", table.Millis(lost.Length), what)
	f.Severity = model.HarmWarning
	f.Evidence = append(f.Evidence, fmt.Sprintf("The longest took %.1f ms. Only its first line names the request.", lost.Length.Seconds()*1000))
	if f.Next != "" {
		f.Evidence = append(f.Evidence, sentence+".")
		return
	}
	f.Title, f.Cause = sentence, string(lost.Cause)
	f.Next = "Save the log again, with whole lines and from before that block. Instead of grep, use --since and --where."
}

// findSilence tells of what the logs that were given cannot show.
func (w *writer) findSilence() []Finding { return append(w.findGaps(), w.findMissingBlocks()...) }

// findMissingBlocks tells of the API servers whose slow requests no log can show, unless slowness is beside the point.
func (w *writer) findMissingBlocks() (findings []Finding) {
	// firstSilentMinor is the release that moved blocks to verbosity 2.
	const firstSilentMinor = 31
	isBesideThePoint := len(w.sums) > 0 && w.sums[0].Harm > model.HarmNote && !slices.ContainsFunc(w.sums, func(f *incident.Finding) bool {
		return f.Harm > model.HarmNote && problem.Find(f.Problem).ShowsInBlocks()
	})
	if w.stats.Requests > 0 || isBesideThePoint {
		return nil
	}
	if w.hasOnlyOrdinaryLines() {
		return []Finding{{Trouble: silence("")}}
	}
	for _, s := range w.servers.all {
		minor := model.MinorOf(s.Version)
		// The first lines of another component's log pass for an API server's, until one shows whose they are.
		isAnother := s.Version == "" && slices.ContainsFunc(w.servers.all, func(other *server) bool {
			return other != s && other.Instance == s.Instance && other.program != model.Etcd && other.program != model.Kine
		})
		if s.printsBlocks || s.program != model.APIServer || isAnother || (minor > 0 && minor < firstSilentMinor) {
			continue
		}
		f := silence("")
		if minor > 0 {
			f = silence(s.Version)
		}
		// Beside etcd's log, stalls and their reasons show without blocks.
		if len(w.teller.Logs.Storage) > 0 {
			f.Severity = model.HarmNote
		}
		f.Server = s.Name
		findings = append(findings, Finding{Trouble: f})
	}
	return findings
}

// hasOnlyOrdinaryLines reports whether a log gave no span and no record, and so does not even show its program.
func (w *writer) hasOnlyOrdinaryLines() bool {
	return len(w.servers.all) == 0 && w.stats.Skipped[model.BelowSeverity]+w.stats.Skipped[model.BelowDuration] > 0
}

// silence tells of a log without blocks. version is "" if it is not known.
func silence(version string) Trouble {
	f := Trouble{
		Kind: problem.NoBlocks, Severity: model.HarmNote,
		Title:    "The log has no Trace blocks: from 1.31 on they need -v=2 or --vmodule=trace=2",
		Evidence: []string{"If the server has that flag or is older, no request was slow enough to be logged."},
		Next:     "To see slow requests and stalls, give its audit log too, or run it with --vmodule=trace=2 (-v=2 if it logs JSON).",
	}
	if version != "" {
		f.Severity, f.Title = model.HarmWarning, "This server prints no Trace blocks: "+version+" needs -v=2 or --vmodule=trace=2"
		f.Evidence = []string{"If it has that flag already, no request was slow enough to be logged."}
	}
	return f
}

// isAboutHosts reports whether findGaps made the finding.
func (f *Finding) isAboutHosts() bool { return f.Kind == problem.PartialInput && f.Reason != "" }
