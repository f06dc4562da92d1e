package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/stream"
	"github.com/klogtrace/klogtrace/internal/translate"
)

// shiftToNow reads the input once to find its end, and sets the job to move
// that to the present. cleanUp frees the copy of standard input.
func (j *job) shiftToNow(ctx context.Context) (cleanUp func(), err error) {
	cleanUp = func() {}
	if i := slices.IndexFunc(j.files, func(f input.File) bool { return f.Info != nil && !f.Info.Mode().IsRegular() }); i >= 0 {
		return cleanUp, fmt.Errorf("--shift-to-now reads its input twice, which %s does not allow; pipe it to standard input", j.files[i].Path)
	}
	stdin := io.NewSectionReader(nil, 0, 0)
	if j.readsStdin() {
		copied, err := createTempFile(os.TempDir())
		if err != nil {
			return cleanUp, err
		}
		cleanUp = func() { _ = copied.Close() }
		size, err := io.Copy(copied, j.env.stdin)
		if err != nil {
			return cleanUp, fmt.Errorf("cannot copy standard input: %w", err)
		}
		stdin, j.env.stdin = io.NewSectionReader(copied, 0, size), io.NewSectionReader(copied, 0, size)
	}
	options := j.options
	options.SkipTraces, options.SkipLogs = true, true
	result, err := j.read(ctx, &input.Reader{Options: options, Stdin: stdin, Emit: func(*stream.Output) error { return nil }})
	if last := result.Stats.Last; err == nil && !last.IsZero() {
		by := shift(j.env.now().Sub(last))
		j.adjust = by.apply
		j.env.say(fmt.Sprintf("moving all times by %s, under new IDs", time.Duration(by).Round(time.Second)))
	}
	return cleanUp, err
}

// shift moves times, and makes new IDs so that a moved copy never merges with
// the original or with a copy that was moved by another amount.
type shift time.Duration

func (s shift) apply(out *stream.Output) {
	for _, group := range out.Traces.ResourceSpans().All() {
		for _, scope := range group.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				span.SetTraceID(s.traceID(span.TraceID()))
				span.SetSpanID(s.spanID(span.SpanID()))
				span.SetParentSpanID(s.spanID(span.ParentSpanID()))
				span.SetStartTimestamp(s.time(span.StartTimestamp()))
				span.SetEndTimestamp(s.time(span.EndTimestamp()))
			}
		}
	}
	for _, group := range out.Logs.ResourceLogs().All() {
		for _, scope := range group.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				record.SetTraceID(s.traceID(record.TraceID()))
				record.SetTimestamp(s.time(record.Timestamp()))
				if uid, ok := record.Attributes().Get(translate.AttrRecordUID); ok {
					uid.SetStr(translate.RecordUID(s.salted(uid.Str())))
				}
			}
		}
	}
}

func (s shift) salted(id string) string { return time.Duration(s).String() + id }

func (s shift) time(t pcommon.Timestamp) pcommon.Timestamp {
	if t == 0 {
		return t
	}
	return pcommon.NewTimestampFromTime(t.AsTime().Add(time.Duration(s)))
}

func (s shift) traceID(id pcommon.TraceID) pcommon.TraceID {
	if id.IsEmpty() {
		return id
	}
	return translate.Hash128(s.salted(string(id[:])))
}

func (s shift) spanID(id pcommon.SpanID) pcommon.SpanID {
	if id.IsEmpty() {
		return id
	}
	sum := translate.Hash128(s.salted(string(id[:])))
	return pcommon.SpanID(sum[:8])
}
