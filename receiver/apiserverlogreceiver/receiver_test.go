package apiserverlogreceiver

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/golden"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/pdatatest/plogtest"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/pdatatest/ptracetest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"golang.org/x/text/encoding/unicode"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/shared"
)

var update = flag.Bool("update", false, "write the golden files anew")

const (
	podLog     = "kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log"
	errorLine  = "E0310 11:00:05.000000       1 a.go:1] boom\n"
	incomplete = "klog.trace.incomplete"
	// settled is long enough for everything in a file to come out.
	settled = 2500 * time.Millisecond
)

func cri(log string) (wrapped string) {
	for line := range strings.Lines(log) {
		wrapped += "2026-03-10T11:00:06.000000000Z stderr F " + line
	}
	return wrapped
}

// halves cuts a block after its first line.
func halves(block string) (head, rest string) {
	head, rest, _ = strings.Cut(block, "\n")
	return head + "\n", rest
}

func (f *fixture) counter(name string, attributes ...attribute.KeyValue) (sum int64) {
	metric, err := f.telemetry.GetMetric(name)
	require.NoError(f.t, err)
	for _, point := range metric.Data.(metricdata.Sum[int64]).DataPoints {
		matches := true
		for _, want := range attributes {
			got, _ := point.Attributes.Value(want.Key)
			matches = matches && got == want.Value
		}
		if matches {
			sum += point.Value
		}
	}
	return sum
}

func TestRealLogsGiveWhatTheDecoderGives(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			log := logtest.Read(t, name)
			f.write("apiserver.log", string(log))
			f.start()
			logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(settled))
		})
	}
}

func TestGolden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		log, err := os.ReadFile("testdata/golden/input.log")
		require.NoError(t, err)
		f.write(podLog, string(log))
		f.start()
		f.after(settled)
		traces, logs := f.traces.AllTraces()[0], f.logs.AllLogs()[0]
		for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			path, _ := record.Attributes().Get("log.file.path")
			assert.Equal(t, filepath.Join(f.dir, podLog), path.Str())
			path.SetStr(podLog)
		}
		if *update {
			require.NoError(t, golden.WriteTracesToFile("testdata/golden/traces.yaml", traces))
			require.NoError(t, golden.WriteLogsToFile("testdata/golden/logs.yaml", logs))
		}
		wantTraces, err := golden.ReadTraces("testdata/golden/traces.yaml")
		require.NoError(t, err)
		require.NoError(t, ptracetest.CompareTraces(wantTraces, traces, ptracetest.IgnoreScopeSpanInstrumentationScopeVersion()))
		wantLogs, err := golden.ReadLogs("testdata/golden/logs.yaml")
		require.NoError(t, err)
		require.NoError(t, plogtest.CompareLogs(wantLogs, logs, plogtest.IgnoreScopeLogsVersion()))
	})
}

func TestWhenBlocksAppear(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.start()
		f.write(podLog, cri(logtest.SlowGet(1, 0, 600)))
		assert.Len(t, f.after(time.Second).Roots(), 1, "within a second of its end line")

		head, rest := halves(logtest.SlowGet(2, 0, 700))
		f.write(podLog, cri(head))
		assert.Len(t, f.after(time.Second+400*time.Millisecond).Roots(), 1)
		f.write(podLog, cri(rest))
		r := f.after(time.Second)
		assert.Len(t, r.Spans, 4, "a writer that pauses")
		assert.Empty(t, r.Where(incomplete, true))

		f.after(time.Millisecond) // Just after a poll is the worst moment.
		f.write(podLog, cri(string(logtest.Read(t, "shapes/v1.13-no-end.log")[:247])))
		r = f.after(settled)
		assert.Len(t, r.Named("Create namespaces"), 1, "a block with no end line")
		assert.Empty(t, r.Where(incomplete, true))
	})
}

func TestRestartInMidBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		first, second := logtest.SlowGet(1, 0, 600), logtest.SlowGet(2, 0, 700)
		head, rest := halves(second)
		f.write(podLog, cri(first+head))
		f.start()
		f.after(time.Second)
		f.stop()
		f.write(podLog, cri(rest))
		f.start()
		logtest.RequireSameContent(t, logtest.Decode(t, first+second), f.after(settled))
	})
}

func TestRefusalsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		log := logtest.SlowGet(1, 0, 600) + errorLine
		f.write(podLog, log)
		f.refuse(errors.New("down"), errors.New("down"))
		f.start()
		assert.Empty(t, f.after(time.Hour).Spans)
		assert.Positive(t, f.counter("otelcol_receiver_refused_spans"))
		assert.LessOrEqual(t, f.logged.Len(), 60, "a warning a minute")

		// The checkpoint has not passed what was refused.
		f.stop()
		f.start()
		f.after(time.Minute)
		f.refuse(nil, errors.New("down"))
		assert.Len(t, f.after(time.Hour).Spans, 2, "accepted traces are not sent again")
		f.refuse(nil, nil)
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(time.Minute))
		assert.Equal(t, int64(2), f.counter("otelcol_receiver_accepted_spans"))
		assert.Equal(t, int64(1), f.counter("otelcol_receiver_accepted_log_records"))
		assert.Equal(t, int64(1), f.counter("otelcol_apiserver_log_blocks"))
	})
}

func TestARetryKeepsTheVersionAndShowsInTheStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write(podLog, "I0310 10:00:00.000000 1 server.go:1] Version: v1.29.4\n")
		f.start()
		f.after(time.Second)
		f.refuse(errors.New("down"), nil)
		f.write(podLog, logtest.SlowGet(1, 0, 600))
		f.after(time.Minute)
		assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError}, f.store.reported())
		f.refuse(nil, nil)
		assert.Len(t, f.after(time.Minute).From("service.version", "v1.29.4").Spans, 2)
		assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError, componentstatus.StatusOK}, f.store.reported())
	})
}

func TestACrashDumpStaysWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		head := logtest.SlowGet(1, 0, 600) + "panic: boom\n\n"
		stacks := strings.Repeat("goroutine 1 [running]:\nmain.main()\n\t/src/main.go:1 +0x1d\n\n", 5000)
		f.write("apiserver.log", head)
		f.start()
		f.after(time.Second)
		f.write("apiserver.log", stacks)
		got := f.after(2 * settled)
		require.Len(t, got.Records, 1)
		logtest.RequireSameContent(t, logtest.Decode(t, head+stacks), got)
	})
}

func TestPermanentRefusalIsCountedAndPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write(podLog, logtest.SlowGet(1, 0, 600)+errorLine)
		f.refuse(consumererror.NewPermanent(errors.New("malformed")), nil)
		f.start()
		assert.Len(t, f.after(settled).Records, 1)
		assert.Equal(t, int64(2), f.counter("otelcol_apiserver_log_dropped_items", attribute.String("signal", "traces")))
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("refused permanently").Len())
	})
}

func TestRotationWhileDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		read, unread, later := logtest.SlowGet(1, 0, 600), logtest.SlowGet(2, 0, 700), logtest.SlowGet(4, 0, 900)
		head, rest := halves(logtest.SlowGet(3, 0, 800))
		path := f.write(podLog, cri(read))
		f.start()
		f.after(time.Second)
		f.stop()

		require.NoError(t, os.Remove(path))
		packed := string(logtest.Gzip(t, []byte(cri(read+unread+head))))
		f.write(podLog+".20260310-110001.gz", packed)
		f.write(podLog+".20260310-110002.tmp", string(logtest.Gzip(t, []byte(errorLine))))
		// The block in this file is another one, so both are cut.
		f.write(podLog, cri(strings.ReplaceAll(rest, "Trace[3]", "Trace[5]")+later))
		f.start()
		r := f.after(settled)
		assert.Len(t, r.From("service.instance.id", "0a1b").Roots(), 4)
		assert.Len(t, r.Where(incomplete, true), 1)
		assert.Len(t, r.Events("klog.trace.fragment"), 1)
		assert.Empty(t, r.Events(""), "the *.tmp file is not read")
		assert.Equal(t, int64(1), f.counter("otelcol_apiserver_log_incomplete_blocks"))
		assert.Equal(t, int64(1), f.counter("otelcol_apiserver_log_fragments"))

		files := f.running[0].(*shared.Component[*logReceiver]).Inner.files
		require.NoError(t, os.Remove(path+".20260310-110001.gz"))
		f.after(2 * forgetInterval)
		files.mu.Lock()
		defer files.mu.Unlock()
		assert.Len(t, files.byPath, 1)
	})
}

func TestARenamedFileKeepsWhatItHasShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		path := f.write("a.log", "I0310 10:00:00.000000 1 server.go:1] Version: v1.29.4\n"+strings.ReplaceAll(logtest.SlowGet(1, 0, 600), "2026", "2019"))
		f.start()
		f.after(time.Second)
		f.write("a.log", errorLine)
		require.NoError(t, os.Rename(path, path+".1"))
		record := f.after(settled).Events("")[0]
		assert.Equal(t, 2019, record.Time.Year())
		assert.Equal(t, "v1.29.4", record.Resource["service.version"])
		assert.Equal(t, path+".1", record.Attributes["log.file.path"])
	})
}

// The fixture is what a release stored after it had read the log's first block
// and seen half of the second. Never write it anew: add one beside it.
func TestResumeFromStoredCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		log, err := os.ReadFile("testdata/checkpoint-v1/0.log")
		require.NoError(t, err)
		f.store.values["knownFiles"], err = os.ReadFile("testdata/checkpoint-v1/knownFiles")
		require.NoError(t, err)
		f.write(podLog, string(log))
		f.config.StartAt = "end"
		f.start()
		logtest.RequireSameContent(t, logtest.Decode(t, logtest.SlowGet(2, 0, 700)+errorLine), f.after(settled))
		assert.Equal(t, "Receiver apiserver_log ", f.store.client)
	})
}

func TestAQuietLogWritesNoCheckpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write(podLog, logtest.SlowGet(1, 0, 600))
		f.start()
		f.after(time.Minute)
		f.stop()
		assert.Less(t, f.store.writes, 10)
	})
}

func TestLimitsAreCountedAndNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		head, rest := halves(logtest.SlowGet(1, 0, 600))
		step := `Trace[1]: ---"a" k:` + strings.Repeat("x", 500_000) + " 1ms (11:00:00.001)\n"
		long := strings.TrimSpace(errorLine) + strings.Repeat("x", 2<<20) + "\n"
		f.write(podLog, long+long+head+strings.Repeat(step, 80)+rest+head+strings.Repeat(step, 10)+rest)
		f.start()
		r := f.after(settled)
		assert.Len(t, r.Spans, 12)
		assert.Empty(t, r.Records)
		assert.Equal(t, int64(2), f.counter("otelcol_apiserver_log_skipped_lines", attribute.String("reason", "line_too_long")))
		assert.Equal(t, int64(83), f.counter("otelcol_apiserver_log_skipped_lines", attribute.String("reason", "block_too_large")))
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("1 MiB").Len())
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("8 MiB").Len())
	})
}

func TestUTF16(t *testing.T) {
	for name, order := range map[string]unicode.Endianness{"utf-16le": unicode.LittleEndian, "utf-16be": unicode.BigEndian} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			log := logtest.Read(t, "field/etcd-stalls.log")
			saved, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(string(log), "\n", "\r\n"))
			require.NoError(t, err)
			f.write("apiserver.log", saved)
			f.config.Encoding = name
			f.start()
			logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(settled))
		})
	}
}

func TestHintWhenThereAreNoBlocks(t *testing.T) {
	for name, want := range map[string]int{"captured/v1.31-silent/apiserver.log.gz": 1, "captured/v1.34-v2/apiserver.log.gz": 0} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write("apiserver.log", string(logtest.Read(t, name)))
			f.start()
			f.after(time.Minute)
			assert.Equal(t, want, f.logged.FilterMessageSnippet("-v=2").Len(), name)
		})
	}
}

func TestWarningWhenNoFileMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.start()
		f.after(time.Minute)
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("No file matches").Len())
	})
}
