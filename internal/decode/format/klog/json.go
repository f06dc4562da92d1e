package klog

import (
	"bytes"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/jsonscan"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/model"
)

// JSONLine is a first look at a JSON entry. It points into the scanned line.
type JSONLine struct {
	Time     time.Time
	Severity model.Severity
	// MayBeWarning is set at verbosity 0, where the JSON logger prints warnings
	// (and, in 1.22, errors) exactly like info lines.
	MayBeWarning bool
	// FromEtcdClient marks a line of the etcd client's own logger, which writes
	// JSON into text logs too.
	FromEtcdClient bool
	Message        jsonscan.Value

	caller []byte
	line   []byte
}

// ScanJSON recognises an entry of the Kubernetes JSON logger or of the etcd client.
func ScanJSON(line []byte) (JSONLine, bool) {
	j := JSONLine{Severity: model.Error, line: line}
	var ts jsonscan.Value
	var level model.Severity
	it := jsonscan.Iterate(line)
	for it.Next() {
		switch string(it.Key) {
		case "ts":
			ts = first(ts, it.Value)
		case "msg":
			j.Message = first(j.Message, it.Value)
		case "caller":
			j.caller = first(j.caller, it.Value.Raw())
		case "v":
			j.Severity, j.MayBeWarning = model.Info, string(it.Value) == "0"
		case "level":
			level = model.ParseSeverity(it.Value.Raw())
		case "logger":
			j.FromEtcdClient = string(it.Value) == `"etcd-client"`
		}
	}
	if !it.Complete() || !j.Message.IsString() {
		return j, false
	}
	// Any program that logs through zap writes a level, etcd itself among them.
	// In a line that has a verbosity or begins with its time, that is just a pair.
	if level != 0 && j.Severity != model.Info && !scan.HasPrefix(line, `{"ts":`) {
		j.Severity = level
		j.FromEtcdClient = j.FromEtcdClient || bytes.Contains(j.caller, []byte("/retry_interceptor.go"))
		if !j.FromEtcdClient {
			return j, false
		}
	}
	var ok bool
	if j.Time, ok = scan.Epoch(ts); !ok && j.FromEtcdClient {
		written, n := scan.ReadDateTime(ts.Raw())
		j.Time, ok = written.Instant(), n > 0
	}
	return j, ok
}

// first keeps the logger's own member when a pair repeats its name.
func first[T ~[]byte](seen, next T) T {
	if seen != nil {
		return seen
	}
	return next
}

// File returns the source file that logged the entry.
func (j *JSONLine) File() []byte {
	file, _, _ := splitCaller(j.caller)
	return file
}

// Fill builds the whole entry.
func (j *JSONLine) Fill(e *Entry) {
	file, line, _ := splitCaller(j.caller)
	*e = Entry{
		Severity: j.Severity, File: string(file), Line: line,
		Message: scan.TrimRight(j.Message.Text()), Pairs: e.Pairs[:0],
	}
	for it := jsonscan.Iterate(j.line); it.Next(); {
		switch string(it.Key) {
		case "ts", "msg", "caller", "v":
			continue
		case "level":
			if j.FromEtcdClient {
				continue
			}
		}
		if len(e.Pairs) == MaxPairs {
			e.Message, e.Pairs = string(j.line), e.Pairs[:0]
			return
		}
		e.Pairs = append(e.Pairs, Pair{Key: string(it.Key), Value: it.Value.Text(), Quoted: it.Value.IsString()})
	}
}
