package stream_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

func TestABlockCutAnywhereKeepsItsIDs(t *testing.T) {
	log := logtest.Read(t, "shapes/inflated-nested.log")
	whole := logtest.Decode(t, log)
	firstLineLen := strings.IndexByte(string(log), '\n')
	for end := strings.Index(string(log), `"Get"`) + 1; end < len(log)-1; end++ {
		r := logtest.Decode(t, string(log[:end])+"\n"+errorLine)
		require.Len(t, r.Events(""), 1, "the line after the cut")
		if end < firstLineLen {
			require.Empty(t, r.Spans)
			require.Len(t, r.Events(fragment), 1)
			continue
		}
		require.Equal(t, true, r.Spans[0].Attributes["klog.trace.incomplete"], string(log[:end]))
		requireSoundTrees(t, r)
		for i, span := range r.Spans {
			require.Equal(t, whole.Spans[i].ID, span.ID)
		}
	}
}

func TestLimits(t *testing.T) {
	long := strings.Repeat("x", envelope.MaxLineSize)
	fatStep := `Trace[1]: ---"a" k:` + long[:500_000] + " 1ms (11:12:15.420)\n"
	var deep string
	var sources strings.Builder
	for level := range 65 {
		deep += "Trace[1]: " + strings.Repeat(" ", level) + `["n" 1ms (11:12:15.420)` + "\n"
	}
	for i := range envelope.MaxSources + 2 {
		fmt.Fprintf(&sources, "[pod/p%d/c] E0310 11:12:16.000000 1 a.go:1] x\n", i)
	}
	for name, c := range map[string]struct {
		log                       string
		reason                    model.SkipReason
		lines, spans, incompletes int64
	}{
		"a long entry":        {strings.TrimSpace(errorLine) + long + "\n", model.LineTooLong, 1, 0, 0},
		"a long partial line": {strings.Repeat("2025-03-10T11:12:15Z stderr P "+long[:16384]+"\n", 200) + "2025-03-10T11:12:15Z stderr F x\n", model.LineTooLong, 1, 0, 0},
		"a long step":         {blockHeader + "\nTrace[1]: ---" + long + "\n" + blockStep + "\n" + blockEnd + "\n", model.LineTooLong, 1, 2, 1},
		"a large block":       {blockHeader + "\n" + strings.Repeat(fatStep, 20) + blockEnd + "\n", model.BlockTooLarge, 22, 0, 0},
		"a block that fits":   {blockHeader + "\n" + strings.Repeat(fatStep, 16) + blockEnd + "\n", model.BlockTooLarge, 0, 17, 0},
		"a deep block":        {blockHeader + "\n" + deep + blockEnd + "\n", model.BlockTooDeep, 67, 0, 0},
	} {
		stats := logtest.Output(t, stream.Settings{}, []byte(c.log+wholeBlock)).Stats
		assert.Equal(t, c.lines, stats.Skipped[c.reason], name)
		assert.Equal(t, c.spans+2, stats.Spans, "%s: reading goes on", name)
		assert.Equal(t, c.incompletes, stats.Incomplete, name)
		assert.Zero(t, stats.Records, name)
	}
	stats := logtest.Output(t, stream.Settings{}, []byte(sources.String()+wholeBlock)).Stats
	assert.Equal(t, int64(2), stats.Skipped[model.TooManySources])
	assert.Equal(t, int64(envelope.MaxSources), stats.Records)
	assert.Equal(t, int64(2), stats.Spans, "reading goes on")
}

func TestEveryLineIsAccountedFor(t *testing.T) {
	stats := logtest.Output(t, stream.Settings{}, logtest.Read(t, "field/etcd-stalls.log")).Stats
	// A block has a line for each span, and its end line.
	assert.Equal(t, int64(524), stats.Lines)
	assert.Equal(t, stats.Lines, stats.Spans+stats.Blocks+stats.Records+stats.Skipped[model.BelowSeverity]+stats.Skipped[model.WebhookEcho])
}

func TestMinSeverity(t *testing.T) {
	log := "I0310 11:12:16.000000 1 a.go:1] i\nW0310 11:12:16.000000 1 a.go:1] w\n" + errorLine + "F0310 11:12:16.000000 1 a.go:1] f\ngoroutine 1:\n" +
		"I0310 11:12:16.000000 1 a.go:1] failed to update lease, error: x\n" + wholeBlock
	for level, want := range map[string]int{"info": 5, "WARN": 4, "error": 3, "fatal": 2} {
		r := logtest.Of(logtest.Output(t, stream.Settings{MinSeverity: level}, []byte(log)))
		require.Len(t, r.Records, want, level)
		assert.Equal(t, "f\ngoroutine 1:", r.Records[want-2].Body)
		assert.Equal(t, leaseFailure, r.Records[want-1].Event)
	}
}

func TestDroppedLinesDoNotAllocate(t *testing.T) {
	const info = `I0310 11:12:16.000000       1 handler.go:275] Adding GroupVersion apps v1`
	for _, line := range []string{
		info,
		"W" + info[1:],
		"2025-03-10T11:12:16.1Z stderr F " + info,
		"Mar 10 11:12:16 cp k3s[1]: " + info,
		`{"log":"` + info + `\n","stream":"stderr","time":"2025-03-10T11:12:16.1Z"}`,
		`{"ts":1798186205812.2,"caller":"a.go:1","msg":"Adding","v":0}`,
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1"}`,
	} {
		decoder, out := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.Origin{}), &model.Batch{}
		lines := []byte(strings.Repeat(line+"\n", 100))
		assert.Zero(t, testing.AllocsPerRun(5, func() { decoder.Decode(lines, out) }), line)
	}
}

func TestAReleasedBlockComesAgainOnlyIfItGoesOn(t *testing.T) {
	for rest, want := range map[string]int{blockStep + "\n" + blockEnd: 2, "$ ls\n" + errorLine: 0} {
		decoder := stream.NewDecoder(logtest.Options(t, stream.Settings{}), envelope.FromPath("apiserver.log"))
		early, late := &model.Batch{}, &model.Batch{}
		decoder.Decode([]byte(blockHeader), early)
		decoder.Release(early)
		require.True(t, early.Traces[0].Incomplete)
		require.False(t, decoder.Holding())

		decoder.Decode([]byte(rest), late)
		decoder.Flush(late)
		assert.Equal(t, logtest.Decode(t, wholeBlock).Spans[:want], append([]logtest.Span{}, logtest.Of(late).Spans...))
	}
}

func TestCut(t *testing.T) {
	const oldBlock = `I0308 08:48:17.000000 1 trace.go:76] Trace[1]: "R" (started: 2019-03-08 08:48:13 +0000 UTC) (total time: 4s):` + "\n"
	for _, c := range []struct {
		taken, held string
		atEOF       bool
	}{
		{wholeBlock, "", false},
		{strings.TrimSpace(wholeBlock), "", true},
		{errorLine, blockHeader + "\n" + blockStep + "\n", true},
		{errorLine, oldBlock, true},
		{oldBlock, errorLine, false},
		{oldBlock + errorLine, "", true},
		{errorLine, "E0310 11:12", true},
		{errorLine, "E0310 11:12:16.000000 1 a.go:1] \"m\" err=<\n\tmore\n", true},
		{"", "2025-03-10T11:12:15Z stderr P I0310\n", true},
		{wholeBlock, "panic: boom\n\ngoroutine 1 [running]:\nmain.main()\n", true},
	} {
		assert.Len(t, c.taken, stream.Cut([]byte(c.taken+c.held), c.atEOF), c.held)
	}
}

func requireValidText(t *testing.T, values map[string]any) {
	t.Helper()
	for key, value := range values {
		require.True(t, utf8.ValidString(key) && utf8.ValidString(text(value)), key)
	}
}

func FuzzDecode(f *testing.F) {
	for _, name := range logtest.Names(f, "shapes/*") {
		f.Add(logtest.Read(f, name))
	}
	f.Add([]byte(strings.ReplaceAll("h\xffst p[1]: "+wholeBlock+errorLine, "o", "\xe9")))
	f.Add([]byte("2025-03-10T11:12:15Z stderr P " + errorLine + `{"MESSAGE":[69,255],"_HOSTNAME":"\ud800"}` + "\na.log:1:\x1b[0m" + errorLine))
	f.Fuzz(func(t *testing.T, log []byte) {
		require.LessOrEqual(t, stream.Cut(log, true), len(log))
		out := logtest.Output(t, stream.Settings{MinSeverity: "info"}, log)
		r := logtest.Of(out)
		require.Len(t, r.Spans, int(out.Stats.Spans))
		require.Len(t, r.Records, int(out.Stats.Records))
		for _, span := range r.Spans {
			require.False(t, span.End.Before(span.Start))
			requireValidText(t, map[string]any{span.Name: span.Error})
			requireValidText(t, span.Attributes)
			requireValidText(t, span.Resource)
		}
		for _, record := range r.Records {
			require.True(t, utf8.ValidString(record.Body))
			requireValidText(t, record.Attributes)
			requireValidText(t, record.Resource)
		}
		_, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(otlp.Write(out.Traces))
		require.NoError(t, err)
		_, err = (&plog.ProtoMarshaler{}).MarshalLogs(otlp.WriteEvents(out.Events, time.Time{}))
		require.NoError(t, err)
	})
}

func BenchmarkDecode(b *testing.B) {
	log := logtest.Read(b, "field/etcd-stalls.log")
	for name, input := range map[string][]byte{
		"plain": log,
		"CRI":   []byte(strings.Join(wrap(log, 0, prefixed(func(s saved) string { return s.iso() + " stderr F " })), "")),
		"JSON":  logtest.Read(b, "captured/v1.34-json-v2/apiserver.log.gz"),
	} {
		b.Run(name, func(b *testing.B) {
			decoder := stream.NewDecoder(logtest.Options(b, stream.Settings{}), envelope.Origin{})
			b.ReportAllocs()
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				decoder.Decode(input, &model.Batch{})
			}
		})
	}
}
