package kube

import (
	"cmp"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/format/etcd"
	"github.com/klogtrace/klogtrace/internal/decode/format/klog"
	"github.com/klogtrace/klogtrace/internal/decode/scan"
	"github.com/klogtrace/klogtrace/internal/ids"
	"github.com/klogtrace/klogtrace/internal/model"
)

// newWork returns the trace of something that storage did. Its span is named "etcd NAME" or "kine NAME".
func newWork(e *etcd.Entry, work model.StorageWork, name string, start, end time.Time) *model.Trace {
	if start.Year() <= 1970 || end.Year() > 2200 {
		start, end = time.Unix(0, 0), time.Unix(0, 0) // The line shows no time, or a damaged one.
	}
	return &model.Trace{
		Source: model.SourceStorage, Work: work, Name: name,
		Items: []model.Item{{
			Parent: -1, Name: string(e.Program) + " " + name,
			Interval: model.Interval{Start: model.InstantOf(start), End: max(model.InstantOf(start), model.InstantOf(end))},
		}},
	}
}

// FinishStorageTrace gives the trace of a StorageReading its IDs, and all that follows from its names.
func FinishStorageTrace(t *model.Trace, identity string) {
	t.ID = ids.Hash(identity)
	spans := ids.SpansOf(identity)
	for i := range t.Items {
		t.Items[i].ID = spans.At(i)
	}
	explain(t)
}

// storageFields keeps the first of each key, as a span's attributes do.
func storageFields(pairs ...etcd.Pair) (fields model.Fields) {
	seen := map[string]bool{"logger": true, "took": true}
	for _, pair := range pairs {
		if !seen[pair.Key] {
			seen[pair.Key] = true
			fields = appendPair(fields, (*klog.Pair)(&pair))
		}
	}
	return fields
}

// lasted reads a line that is written at the end of some work. Its length is the
// pair "took", or else follows the label in the message.
func lasted(work model.StorageWork, label string) func(*StorageHistory, *etcd.Entry, string, time.Time) StorageReading {
	return func(_ *StorageHistory, e *etcd.Entry, _ string, at time.Time) StorageReading {
		took, ok := etcd.ParseDuration(cmp.Or(e.Value("took"), wordAfter(e.Message, label)))
		if !ok {
			return StorageReading{}
		}
		t := newWork(e, work, string(work), at.Add(-took), at)
		t.Root().Fields = storageFields(e.Pairs...)
		// Before 3.5 the revision is part of the message.
		if revision, _ := scan.Number(wordAfter(e.Message, " compaction at ")); revision > 0 {
			t.Root().Fields = append(t.Root().Fields, model.Field{Key: "compact-revision", Number: revision})
		}
		return StorageReading{Trace: t}
	}
}

func (h *StorageHistory) beginDefragmentation(_ *etcd.Entry, _ string, at time.Time) StorageReading {
	h.defragmenting = at
	return StorageReading{}
}

func (h *StorageHistory) endDefragmentation(e *etcd.Entry, _ string, at time.Time) StorageReading {
	start := h.defragmenting
	if start.IsZero() {
		return StorageReading{}
	}
	h.defragmenting = time.Time{}
	return StorageReading{Trace: newWork(e, model.WorkDefragmentation, string(model.WorkDefragmentation), start, at)}
}

func (*StorageHistory) ownTrace(e *etcd.Entry, _ string, _ time.Time) StorageReading {
	printed, ok := e.Trace()
	if !ok {
		return StorageReading{}
	}
	t := newWork(e, model.WorkRequest, printed.Operation, printed.Start, printed.Start.Add(printed.Duration))
	t.Number, t.Root().Fields = printed.Number, storageFields(printed.Fields...)
	whole, from := t.Root().Interval, t.Root().Start
	unprinted := printed.Duration
	for _, step := range printed.Steps {
		unprinted -= step.Duration
	}
	// The steps that etcd left out can lie before or between those that it printed.
	for _, step := range printed.Steps {
		end := min(from+step.Duration, whole.End)
		t.Items = append(t.Items, model.Item{
			Part: model.Step, Name: step.Message, Interval: model.Interval{Start: from, End: end},
			Fields: storageFields(step.Fields...), IsEstimated: unprinted > printTolerance,
		})
		from = end
	}
	return StorageReading{Trace: t}
}

func (*StorageHistory) slowStatement(e *etcd.Entry, _ string, _ time.Time) StorageReading {
	statement, ok := e.Statement()
	if !ok {
		return StorageReading{}
	}
	verb, _, _ := strings.Cut(statement.SQL, " ")
	switch verb = strings.ToUpper(verb); verb {
	case "SELECT", "INSERT", "UPDATE", "DELETE", "PRAGMA":
	default:
		verb = "SQL"
	}
	t := newWork(e, model.WorkRequest, verb, statement.Start, statement.Start.Add(statement.Duration))
	t.Root().Fields = storageFields(etcd.Pair{Key: "sql", Value: statement.SQL}, etcd.Pair{Key: "name", Value: e.Value("name")})
	return StorageReading{Trace: t}
}

// slowRequest reads the warning that comes just before a request's trace. It
// stands in for the trace only in a log that has shown to hold warnings alone.
func (h *StorageHistory) slowRequest(e *etcd.Entry, _ string, at time.Time) StorageReading {
	// traceDelay is far more than a trace comes after its warning.
	const traceDelay = time.Second
	if h.firstSlowRequest.IsZero() {
		h.firstSlowRequest = at
	}
	if h.hasInfoLines || at.Sub(h.firstSlowRequest) < traceDelay {
		return StorageReading{}
	}
	return slowRequest(e, e.Value("prefix"), e.Value("request"), e.Value("response"), e.Value("error"), e.Value("took"), at)
}

// slowRequestInText reads 3.4's `[read-only range ]request "R" with result "R" took too long (D) to execute`.
func (*StorageHistory) slowRequestInText(e *etcd.Entry, _ string, at time.Time) StorageReading {
	prefix, _, _ := strings.Cut(e.Message, `request "`)
	response, err := quotedAfter(e.Message, `" with result `), ""
	if text, failed := strings.CutPrefix(response, "error:"); failed {
		response, err = "", text
	}
	return slowRequest(e, prefix, quotedAfter(e.Message, "request "), response, err, wordAfter(e.Message, " took too long ("), at)
}

func slowRequest(e *etcd.Entry, prefix, request, response, err, took string, at time.Time) StorageReading {
	duration, ok := etcd.ParseDuration(took)
	if !ok {
		return StorageReading{}
	}
	name := "request"
	if strings.Contains(prefix, "range") {
		name = "range"
	} else if strings.Contains(request, "txn:") {
		name = "transaction"
	}
	t := newWork(e, model.WorkRequest, name, at.Add(-duration), at)
	t.Root().Fields = storageFields(etcd.Pair{Key: "key", Value: quotedAfter(request, "key:"), Quoted: true}, etcd.Pair{Key: "response", Value: response})
	if err != "" {
		t.Root().Failure = &model.Failure{Message: err, Type: classifyError(err)}
	}
	return StorageReading{Trace: t}
}
