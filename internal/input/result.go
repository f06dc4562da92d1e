package input

import (
	"errors"
	"fmt"
	"os"

	"github.com/klogtrace/klogtrace/internal/input/files"
	"github.com/klogtrace/klogtrace/internal/input/text"
	"github.com/klogtrace/klogtrace/internal/model"
)

// Result says what became of the files.
type Result struct {
	Stats model.Stats
	// Logs counts the files that held a known line, and Empty those that held no line.
	Logs, Empty int
	// PassedOver says, for each file that is no log, why not.
	PassedOver []PassedOver
	// Problems holds an error for each file that could not be read to its end.
	Problems []error
	// Lacking tells of the logs that a bundle of klogtrace collect says it lacks. It is no safer than a log's text.
	Lacking []string
	// IsInterrupted is set if the context ended a pipe before its end.
	IsInterrupted bool
}

// PassedOver is a file that is no log.
type PassedOver struct {
	File   File
	Reason string
}

// fileResult is what one file gave.
type fileResult struct {
	file  File
	stats model.Stats
	err   error
}

// add takes in what the logs gave, and returns the warnings about them.
func (r *Result) add(logs []*savedLog) (warnings []string) {
	var guessed []*savedLog
	for _, l := range logs {
		for _, part := range l.results {
			if r.addFile(part) {
				warnings = append(warnings, part.warnings()...)
			}
		}
		if l.guessedYear != 0 {
			guessed = append(guessed, l)
		}
	}
	if len(guessed) == 0 {
		return warnings
	}
	names := guessed[0].parts[0].Name()
	if len(guessed) > 1 {
		names += fmt.Sprintf(" and %d more", len(guessed)-1)
	}
	return append(warnings, fmt.Sprintf("%s: the lines do not show their year, so %d is a guess; --year sets it", names, guessed[0].guessedYear))
}

func (r *Result) addFile(f *fileResult) (isLog bool) {
	notText, isNotText := errors.AsType[text.NotTextError](f.err)
	_, isUnreadable := errors.AsType[*os.PathError](f.err)
	switch {
	case isNotText:
		r.PassedOver = append(r.PassedOver, PassedOver{f.file, string(notText)})
	case f.err != nil && (!f.file.Found || isUnreadable || f.stats.Known > 0):
		r.Problems = append(r.Problems, files.ReadError(f.file.Name(), f.err))
	case f.stats.Lines == 0 && f.err == nil:
		r.Empty++
	case f.stats.Known == 0:
		r.PassedOver = append(r.PassedOver, PassedOver{f.file, f.whyNoLog()})
	}
	if f.stats.Known == 0 && f.stats.Spans+f.stats.Records == 0 {
		return false
	}
	r.Logs++
	r.Stats.Add(&f.stats)
	return true
}

func (f *fileResult) whyNoLog() string {
	if f.stats.Skipped[model.AuditNotRead] > 0 {
		return "its audit events hold no duration. The legacy format is not read, so set --audit-log-format=json; nor are GKE's Cloud Audit Logs"
	}
	for reason := range model.SkipReasons {
		if f.stats.Skipped[reason] > 0 && reason.IsLimit() {
			return fmt.Sprintf("it holds no klog line, other than perhaps one %s%s", reason.Describe(), f.firstAt(f.stats.Where.Skipped[reason]))
		}
	}
	return "it holds no klog line"
}

func (f *fileResult) warnings() (warnings []string) {
	for reason := range model.SkipReasons {
		if count := f.stats.Skipped[reason]; count > 0 && reason.IsLimit() {
			warnings = append(warnings, fmt.Sprintf("%s: skipped %d line(s) %s%s", f.file.Name(), count, reason.Describe(), f.firstAt(f.stats.Where.Skipped[reason])))
		}
	}
	if count := f.stats.TimeWentBack; count > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"%s: time runs backwards %d time(s)%s. If the logs of several servers were joined, they now count as one server's, "+
				"and stalls and totals are wrong: give each log as a file of its own, or give the archive itself",
			f.file.Name(), count, f.firstAt(f.stats.Where.TimeWentBack)))
	}
	return warnings
}

// firstAt names the file again only if an entry began in the part before this one.
func (f *fileResult) firstAt(place model.Place) string {
	switch {
	case place.Line == 0:
		return ""
	case place.Path == "" || place.Path == f.file.Path:
		return fmt.Sprintf(", first at line %d", place.Line)
	}
	return ", first at " + place.String()
}
