package klogtraceconnector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/refusal"
)

const (
	errorLine  = "E0310 11:00:05.000000       1 a.go:1] boom\n"
	incomplete = "klog.trace.incomplete"
)

var errRefused = errors.New("refused")

// fixture is the connector in both its pipelines, under a fake clock.
type fixture struct {
	t                  *testing.T
	instances          []connector.Logs
	telemetry          *componenttest.Telemetry
	logged             *observer.ObservedLogs
	traces             consumertest.TracesSink
	logs               consumertest.LogsSink
	tracesErr, logsErr atomic.Pointer[error]
}

// newFixture must be called inside synctest.Test.
func newFixture(t *testing.T, changes ...func(*Config)) *fixture {
	t.Helper()
	time.Sleep(time.Until(logtest.Now()))
	factory := NewFactory()
	core, logged := observer.New(zap.WarnLevel)
	f := &fixture{t: t, telemetry: componenttest.NewTelemetry(), logged: logged}
	settings := connectortest.NewNopSettings(factory.Type())
	settings.TelemetrySettings = f.telemetry.NewTelemetrySettings()
	settings.Logger = zap.New(core)
	nextTraces, _ := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		if err := f.tracesErr.Load(); err != nil {
			return *err
		}
		return f.traces.ConsumeTraces(ctx, traces)
	})
	nextLogs, _ := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if err := f.logsErr.Load(); err != nil {
			return *err
		}
		return f.logs.ConsumeLogs(ctx, logs)
	})
	config := factory.CreateDefaultConfig()
	for _, change := range changes {
		change(config.(*Config))
	}
	toTraces, err := factory.CreateLogsToTraces(t.Context(), settings, config, nextTraces)
	require.NoError(t, err)
	toLogs, err := factory.CreateLogsToLogs(t.Context(), settings, config, nextLogs)
	require.NoError(t, err)
	f.instances = []connector.Logs{toTraces, toLogs}
	for _, instance := range f.instances {
		require.NoError(t, instance.Start(t.Context(), componenttest.NewNopHost()))
	}
	t.Cleanup(func() { f.stop() })
	return f
}

// send gives a batch to both instances, as the collector does.
func (f *fixture) send(batch plog.Logs) (err error) {
	batch.MarkReadOnly()
	for _, instance := range f.instances {
		err = errors.Join(err, instance.ConsumeLogs(f.t.Context(), batch))
	}
	return err
}

func (f *fixture) stop() logtest.Result {
	for _, instance := range f.instances {
		require.NoError(f.t, instance.Shutdown(f.t.Context()))
	}
	f.instances = nil
	return f.result()
}

func (f *fixture) result() logtest.Result {
	synctest.Wait()
	return logtest.Flatten(f.traces.AllTraces(), f.logs.AllLogs())
}

func (f *fixture) skipped(reason string) int64 {
	metric, err := f.telemetry.GetMetric("otelcol_klog_trace_skipped_lines")
	require.NoError(f.t, err)
	for _, point := range metric.Data.(metricdata.Sum[int64]).DataPoints {
		if got, _ := point.Attributes.Value("reason"); got.AsString() == reason {
			return point.Value
		}
	}
	return 0
}

// record is a log record to be sent.
type record struct {
	resource, attributes map[string]any
	body                 any
	time                 time.Time
}

func batch(t *testing.T, records ...record) plog.Logs {
	t.Helper()
	logs := plog.NewLogs()
	for _, r := range records {
		group := logs.ResourceLogs().AppendEmpty()
		made := group.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
		require.NoError(t, errors.Join(group.Resource().Attributes().FromRaw(r.resource), made.Attributes().FromRaw(r.attributes), made.Body().FromRaw(r.body)))
		if !r.time.IsZero() {
			made.SetTimestamp(pcommon.NewTimestampFromTime(r.time))
		}
	}
	return logs
}

func lines(log string) (records []record) {
	for line := range strings.Lines(log) {
		records = append(records, record{body: strings.TrimSuffix(line, "\n")})
	}
	return records
}

func TestLinesInBatchesOfAnySize(t *testing.T) {
	for _, name := range []string{"field/etcd-stalls.log", "captured/v1.17/apiserver.log.gz", "captured/v1.25/apiserver.log.gz", "captured/v1.22-json/apiserver.log.gz"} {
		for _, size := range []int{1, 7, 1000} {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				log := logtest.Read(t, name)
				for records := range slices.Chunk(lines(string(log)), size) {
					require.NoError(t, f.send(batch(t, records...)))
				}
				logtest.RequireSameContent(t, logtest.Decode(t, log), f.stop())
			})
		}
	}
}

func TestSourcesStayApart(t *testing.T) {
	sources := []record{
		{resource: map[string]any{"host.name": "a", "team": "x"}, attributes: map[string]any{"log.file.path": "/a.log"}},
		{resource: map[string]any{"host.name": "b"}, attributes: map[string]any{"log.file.path": "/a.log"}},
		{attributes: map[string]any{"log.file.path": "/b.log"}},
		{attributes: map[string]any{"log.file.path": "/c.log"}},
		{resource: map[string]any{"unheard.of": 1}},
		{resource: map[string]any{"unheard.of": 2}},
	}
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		// All have the same Trace[N], so only the source tells their lines apart.
		for _, line := range lines(logtest.SlowGet(1, 0, 600) + errorLine) {
			for _, source := range sources {
				source.body = line.body
				require.NoError(t, f.send(batch(t, source)))
			}
		}
		r, instances := f.stop(), map[any]int{}
		for _, span := range r.Spans {
			instances[span.Resource["service.instance.id"]]++
		}
		assert.Len(t, instances, len(sources))
		assert.Subset(t, instances, map[any]int{"a": 2, "b": 2, "/b.log": 2, "/c.log": 2})
		assert.Equal(t, "/a.log", r.From("team", "x").Records[0].Attributes["log.file.path"])
	})
}

func TestARepeatedBatchDoesNotCorruptABlock(t *testing.T) {
	log := logtest.SlowGet(1, 0, 600) + errorLine + logtest.Block(2, 0, 900, `"R"`, logtest.Step("a", 0, 300), logtest.Step("b", 300, 900))
	all := lines(log)
	// The middle batch ends one block and stops inside the next.
	first, middle, last := all[:1], all[1:6], all[6:]
	for _, refuseLogs := range []bool{true, false} {
		for _, delay := range []time.Duration{0, 30 * time.Second, 5 * time.Minute} {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				refusing := &f.tracesErr
				if refuseLogs {
					refusing = &f.logsErr
				}
				require.NoError(t, f.send(batch(t, first...)))
				refusing.Store(&errRefused)
				require.ErrorIs(t, f.send(batch(t, middle...)), errRefused)
				require.ErrorIs(t, f.send(batch(t, middle...)), errRefused)
				refusing.Store(nil)
				time.Sleep(delay)
				require.NoError(t, f.send(batch(t, middle...)))
				require.NoError(t, f.send(batch(t, last...)))

				got, want := f.stop(), logtest.Decode(t, log)
				if delay < refusal.RetryWithin {
					logtest.RequireSameContent(t, want, got)
				}
				// After a long delay a block has also come out once as incomplete.
				assert.Subset(t, got.Content().Spans, want.Content().Spans)
				assert.Equal(t, want.Content().Records, got.Content().Records)
			})
		}
	}
}

func TestEqualLinesInARowAreNoRetry(t *testing.T) {
	step := logtest.Step("a", 0, 0)
	log := errorLine + errorLine + logtest.Block(1, 0, 900, `"R"`, step, step)
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for _, line := range lines(log) {
			logs := batch(t, line)
			if strings.HasPrefix(line.body.(string), "E") {
				// A receiver may give all that it has fetched at once the same observed time.
				logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).SetObservedTimestamp(1)
			}
			require.NoError(t, f.send(logs))
		}
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.stop())
	})
}

func TestARetryKeepsTheVersionAndRepeatsNothing(t *testing.T) {
	log := "I0310 10:00:00.000000 1 server.go:1] Version: v1.29.4\n" + errorLine + logtest.SlowGet(1, 0, 600)
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for _, line := range lines(log) {
			f.logsErr.Store(&errRefused)
			if f.send(batch(t, line)) != nil {
				f.logsErr.Store(nil)
				require.NoError(t, f.send(batch(t, line)))
			}
		}
		got := f.stop()
		logtest.RequireSameContent(t, logtest.Decode(t, log), got)
		assert.Equal(t, "v1.29.4", got.Records[0].Resource["service.version"])
	})
}

func TestBatchesOfTwoSourcesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, names := newFixture(t), []string{"field/etcd-stalls.log", "field/slow-lists.log"}
		var senders sync.WaitGroup
		for _, name := range names {
			all := lines(string(logtest.Read(t, name)))
			for i := range all {
				all[i].resource = map[string]any{"host.name": name}
			}
			senders.Go(func() {
				for records := range slices.Chunk(all, 3) {
					assert.NoError(t, f.send(batch(t, records...)))
				}
			})
		}
		senders.Wait()
		got := f.stop()
		for _, name := range names {
			logtest.RequireSameContent(t, logtest.Decode(t, logtest.Read(t, name)), got.From("host.name", name))
		}
	})
}

func TestAPermanentRefusalDoesNotBlockTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		permanent := consumererror.NewPermanent(errRefused)
		f.tracesErr.Store(&permanent)
		all := lines(logtest.SlowGet(1, 0, 600) + logtest.SlowGet(2, 0, 700))
		require.True(t, consumererror.IsPermanent(f.send(batch(t, all[:4]...))))
		f.tracesErr.Store(nil)
		require.NoError(t, f.send(batch(t, all[4:]...)))
		logtest.RequireSameContent(t, logtest.Decode(t, logtest.SlowGet(2, 0, 700)), f.stop())
	})
}

func TestUnfinishedBlocksComeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		require.NoError(t, f.send(batch(t, lines(logtest.SlowGet(1, 0, 600))[:2]...)))
		time.Sleep(2900 * time.Millisecond)
		assert.Empty(t, f.result().Spans)
		time.Sleep(time.Second)
		assert.Len(t, f.result().Where(incomplete, true), 1, "after the timeout")

		require.NoError(t, f.send(batch(t, lines(logtest.SlowGet(2, 0, 600))[:2]...)))
		r := f.stop()
		assert.Len(t, r.Where(incomplete, true), 2, "on shutdown")
		assert.Len(t, r.Spans, 4)
	})
}

func TestLimitOnSources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		from := func(i int, body string) record {
			return record{resource: map[string]any{"host.name": fmt.Sprint(i)}, body: body}
		}
		var records []record
		for i := range envelope.MaxSources + 3 {
			records = append(records, from(-1-i, "GET /index.html 200"))
		}
		for i := range envelope.MaxSources + 3 {
			records = append(records, from(i, errorLine))
		}
		require.NoError(t, f.send(batch(t, records...)))
		assert.Equal(t, envelope.MaxSources, f.logs.LogRecordCount(), "other programs take no place")
		assert.Equal(t, int64(envelope.MaxSources+3), f.skipped("not_klog"))
		assert.Equal(t, int64(3), f.skipped("too_many_sources"))
		assert.Positive(t, f.logged.FilterMessageSnippet("10,000 sources").Len())

		require.NoError(t, f.instances[0].(instance).Inner.releaseSilent(t.Context(), time.Now().Add(2*forgetAfter)))
		require.NoError(t, f.send(batch(t, records[len(records)-1])))
		assert.Equal(t, envelope.MaxSources+1, f.logs.LogRecordCount(), "silent sources make room")
	})
}

func TestValidateNamesTheKey(t *testing.T) {
	require.NoError(t, createDefaultConfig().(*Config).Validate())
	for key, value := range map[string]any{"force_flush_period": "0s", "timezone": "Mars/Olympus", "year": -1, "min_severity": "loud"} {
		config := createDefaultConfig().(*Config)
		require.NoError(t, confmap.NewFromStringMap(map[string]any{key: value}).Unmarshal(config))
		assert.ErrorContains(t, config.Validate(), "'"+key+"'")
	}
}
