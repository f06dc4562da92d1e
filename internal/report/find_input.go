package report

import (
	"fmt"
	"slices"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/model/trouble"
)

// findPartialInput tells of what could not be read. It is a warning if trouble
// may have gone unseen, and a note if a block merely lacks some of its steps.
func findPartialInput(stats *model.Stats) []Finding {
	f := Finding{Kind: trouble.PartialInput, Severity: Note, Title: "Parts of the log could not be used, so counts may be too low"}
	add := func(severity Severity, n int64, noun, what string, first model.Place) {
		if n == 0 {
			return
		}
		f.Count += int(n)
		f.Evidence = append(f.Evidence, count(n, noun)+" "+what+clean(first.AsFirst(), maxMessage)+".")
		if severity == Warning {
			f.Severity = Warning
		}
	}
	for damage := range model.Damages {
		if n := stats.Damaged[damage]; n > 0 && f.Next == "" {
			f.Title, f.Next = "Results may be missing: parts of the log could not be read", damage.Remedy()
		}
		add(Warning, stats.Damaged[damage], damage.Noun(), damage.Describe(), stats.Where.Damaged[damage])
	}
	add(Note, stats.Incomplete, "block", "with lines missing or cut off", stats.Where.Incomplete)
	add(Note, stats.Headless, "block", "without the first line", stats.Where.Headless)
	add(Warning, stats.Fragments-stats.Headless, "block", "with lines that could not be read", stats.Where.Unparsed)
	for reason := range model.SkipReasons {
		if reason.IsLimit() {
			add(Warning, stats.Skipped[reason], "line", reason.Describe(), stats.Where.Skipped[reason])
		}
	}
	add(Warning, stats.TimeWentBack, "place", "where time runs backwards, as when several servers' logs are joined in one file", stats.Where.TimeWentBack)
	if e := stats.LongestFragment; e != nil {
		f.tellOfLostBlock(&e.LostBlock)
	}
	if f.Count == 0 {
		return nil
	}
	return []Finding{f}
}

// tellOfLostBlock adds what the longest block without a first line still shows. No other finding counts it.
func (f *Finding) tellOfLostBlock(lost *model.LostBlock) {
	what := lost.Cause.Info().Sentence
	if lost.Webhook != "" {
		what = "waited on the webhook " + quote(lost.Webhook)
	}
	sentence := fmt.Sprintf("A block of %s %s, and its first line is missing or cut off", Millis(lost.Length), what)
	f.Severity = Warning
	f.Evidence = append(f.Evidence, fmt.Sprintf("The longest took %.1f ms. Only its first line names the request.", lost.Length.Seconds()*1000))
	if f.Next != "" {
		f.Evidence = append(f.Evidence, sentence+".")
		return
	}
	f.Title, f.Cause = sentence, string(lost.Cause)
	f.Next = "Save the log again, with whole lines and from before that block. Instead of grep, use --since and --where."
}

func (b *Builder) findSilence(s *server) []Finding {
	if s.printsBlocks || b.stats.Requests > 0 || s.Service != model.APIServer {
		return nil
	}
	// The first lines of another component's log pass for an API server's, until one shows whose they are.
	if s.Version == "" && slices.ContainsFunc(b.servers, func(other *server) bool { return other != s && other.Instance == s.Instance && !other.isStorage }) {
		return nil
	}
	// firstSilentMinor is the release that moved blocks to verbosity 2.
	const firstSilentMinor = 31
	switch minor := model.MinorOf(s.Version); {
	case minor == 0:
		return []Finding{silence("")}
	case minor >= firstSilentMinor:
		return []Finding{silence(s.Version)}
	}
	return nil
}

// silence tells of a log without blocks. version is "" if it is not known.
func silence(version string) Finding {
	f := Finding{
		Kind: trouble.NoBlocks, Severity: Note,
		Title:    "The log has no Trace blocks: from 1.31 on they need -v=2 or --vmodule=trace=2",
		Evidence: []string{"If the server has that flag or is older, no request was slow enough to be logged."},
		Next:     "To see slow requests and stalls, give its audit log too, or run it with --vmodule=trace=2 (-v=2 if it logs JSON).",
	}
	if version != "" {
		f.Severity, f.Title = Warning, "This server prints no Trace blocks: "+version+" needs -v=2 or --vmodule=trace=2"
		f.Evidence = []string{"If it has that flag already, no request was slow enough to be logged."}
	}
	return f
}
