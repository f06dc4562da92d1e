package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/words"
)

// conclude says what could not be read, and returns the error that the run ends with.
func (j *job) conclude(result *outcome) error {
	failed := len(j.problems)+len(result.Problems) > 0 || result.IsInterrupted
	for _, problem := range j.problems {
		j.env.say(problem.Error())
	}
	for _, problem := range result.Problems {
		j.env.say(problem.Error())
	}
	inFolders := 0
	for _, passed := range result.PassedOver {
		if passed.File.Found {
			inFolders++
		} else {
			j.env.say(fmt.Sprintf("%s is no log that klogtrace knows: %s", passed.File.Name(), passed.Reason))
		}
	}
	switch {
	case result.Logs > 0 && inFolders > 0:
		j.env.say(fmt.Sprintf("passed over %s without a klog line", words.Count(inFolders, "file")))
	case inFolders > 0:
		j.env.say(fmt.Sprintf("found no klog line in %s", words.Count(inFolders, "file")))
	case len(j.files) == 0 && !failed:
		j.env.say("found no file to read")
		failed = true
	}
	if failed || (result.Logs == 0 && len(result.PassedOver) > 0) {
		return errReported
	}
	return nil
}

// hasResult is false if nothing could be read. "Found nothing" must not be said
// of such input, and no earlier output may be replaced.
func (j *job) hasResult(result *outcome) bool {
	return result.Logs > 0 || (result.Empty > 0 && len(j.problems)+len(result.Problems)+len(result.PassedOver) == 0)
}

// summarize says what the input gave, and what was skipped and why.
func (j *job) summarize(result *outcome) {
	stats := &result.Stats
	if result.Logs == 0 {
		if result.Empty > 0 && len(result.PassedOver)+len(result.Problems) == 0 {
			j.env.say("the input is empty: 0 blocks, 0 spans, 0 log records")
		}
		return
	}
	line := fmt.Sprintf("read %s in %s: %s", words.Count(stats.Lines, "line"), words.Count(result.Logs, "file"), words.Count(stats.Blocks, "block"))
	if stats.Incomplete > 0 {
		line += fmt.Sprintf(" (%d incomplete)", stats.Incomplete)
	}
	if stats.Requests > 0 {
		line += ", " + words.Count(stats.Requests, "request") + " in audit events or request lines"
	}
	line += fmt.Sprintf(", %s, %s", words.Count(stats.Spans, "span"), words.Count(stats.Records, "log record"))
	if result.stalls > 0 {
		line += fmt.Sprintf(", and on top of these %s", words.Count(result.stalls, "storage stall"))
	}
	j.env.say(line)
	if found := result.found; found != (foundCounts{}) {
		j.env.say(fmt.Sprintf("the incidents add %s and %s", words.Count(found.spans, "span"), words.Count(found.records, "log record")))
	}
	if !stats.First.IsZero() {
		j.env.say(fmt.Sprintf("from %s to %s UTC", stats.First.UTC().Format(time.DateTime), stats.Last.UTC().Format(time.DateTime)))
	}
	j.saySkipped(stats)
	j.sayDamage(stats)
	if stats.Blocks+stats.Fragments+stats.Requests == 0 {
		j.env.say("no Trace block found: " + kube.NoBlocksHint)
	}
}

func (j *job) saySkipped(stats *model.Stats) {
	var skipped []string
	for reason := range model.SkipReasons {
		if lines := stats.Skipped[reason]; lines > 0 {
			skipped = append(skipped, words.Count(lines, "line")+" "+reason.Describe())
		}
	}
	if len(skipped) > 0 {
		j.env.say("skipped " + strings.Join(skipped, ", "))
	}
}

func (j *job) sayDamage(stats *model.Stats) {
	for damage := range model.Damages {
		if n := stats.Damaged[damage]; n > 0 {
			j.env.say(fmt.Sprintf("results may be missing: %s %s%s. %s", words.Count(n, damage.Noun()), damage.Describe(), stats.Where.Damaged[damage].AsFirst(), damage.Remedy()))
		}
	}
	if stats.Incomplete > 0 {
		j.env.say(words.Count(stats.Incomplete, "block") + " with lines missing or cut off" + stats.Where.Incomplete.AsFirst())
	}
	if stats.Headless > 0 {
		j.env.say(words.Count(stats.Headless, "fragment") + " kept as log records, not spans: the block's first line is missing" + stats.Where.Headless.AsFirst())
	}
	if damaged := stats.Fragments - stats.Headless; damaged > 0 {
		j.env.say(words.Count(damaged, "fragment") + " kept as log records, not spans: the lines are damaged" + stats.Where.Unparsed.AsFirst())
	}
}
