package etcd

import (
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
)

// Trace is etcd's own account of an operation that took over 100 ms.
type Trace struct {
	// Number is random. It is no ID that another program knows.
	Number    int64
	Operation string
	Fields    []Pair
	Start     time.Time
	Duration  time.Duration
	// Steps are in order. etcd leaves the short ones out and prints no step's
	// start, so together they can be shorter than the trace.
	Steps []Step
}

// Step is a part of a Trace.
type Step struct {
	Message  string
	Fields   []Pair
	Duration time.Duration
}

// Trace reads the entry as a trace. Up to 3.6 its message is
// "trace[N] OPERATION". In 3.7 it is "trace", and the rest are pairs.
func (e *Entry) Trace() (Trace, bool) {
	var trace Trace
	if e.Message == "trace" {
		trace.Number, _ = scan.Number(e.Value("trace_id"))
		trace.Operation = e.Value("operation")
	} else if rest, ok := strings.CutPrefix(e.Message, "trace["); ok {
		trace.Number, _ = scan.Number(rest)
		_, trace.Operation, _ = strings.Cut(rest, "] ")
	}
	var ok bool
	if trace.Duration, ok = ParseDuration(e.Value("duration")); !ok || trace.Operation == "" {
		return Trace{}, false
	}
	if start, length := scan.ReadDateTime(e.Value("start")); length > 0 {
		trace.Start = start.Instant()
	} else {
		trace.Start = e.Time.Instant().Add(-trace.Duration)
	}
	// The clock of a duration stands still while the host sleeps, and those of start and end do not.
	if end, length := scan.ReadDateTime(e.Value("end")); length > 0 {
		if lost := end.Instant().Sub(trace.Start) - trace.Duration; lost > time.Minute {
			trace.Start = trace.Start.Add(lost)
		}
	}
	trace.Fields = readFields(e.Value("detail"))
	for it := jsonscan.Iterate([]byte(e.Value("steps"))); it.Next() && len(trace.Steps) < MaxPairs; {
		if step, ok := readStep(valid(it.Value.Text())); ok {
			trace.Steps = append(trace.Steps, step)
		}
	}
	return trace, true
}

// readStep reads `trace[N] 'MESSAGE' {FIELDS} (duration: D)`. 3.7 has no `trace[N] `.
func readStep(text string) (Step, bool) {
	const label = " (duration: "
	_, text, _ = strings.Cut(text, "'")
	end := strings.LastIndex(text, label)
	if end < 0 {
		return Step{}, false
	}
	duration, ok := ParseDuration(strings.TrimSuffix(text[end+len(label):], ")"))
	message, fields, isClosed := strings.Cut(text[:end], "' ")
	if !isClosed { // Pasting can join the two spaces around empty fields.
		message = strings.TrimSuffix(message, "'")
	}
	return Step{Message: message, Fields: readFields(fields), Duration: duration}, ok
}

// readFields reads `{KEY:VALUE; KEY:VALUE; }`.
func readFields(text string) []Pair {
	var fields []Pair
	text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "{"), "}")
	for field := range strings.SplitSeq(text, "; ") {
		if key, value, ok := strings.Cut(field, ":"); ok && len(fields) < MaxPairs {
			fields = append(fields, Pair{Key: key, Value: value, Quoted: value == "" || scan.Digits(value) != len(value)})
		}
	}
	return fields
}
