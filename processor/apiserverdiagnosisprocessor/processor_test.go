package apiserverdiagnosisprocessor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/verdict"
	"github.com/klogtrace/klogtrace/processor/apiserverdiagnosisprocessor/internal/metadatatest"
)

const stallName = "storage stall"

type fixture struct {
	processor.Traces
	sink     consumertest.TracesSink
	refusing atomic.Bool
	// delay is how long the pipeline takes to answer.
	delay     atomic.Int64
	telemetry *componenttest.Telemetry
}

var errRefused = errors.New("refused")

func start(t *testing.T) *fixture {
	t.Helper()
	return startWith(t, &Config{}, componenttest.NewNopHost())
}

func startWith(t *testing.T, config *Config, host component.Host) *fixture {
	t.Helper()
	f, factory := &fixture{telemetry: componenttest.NewTelemetry()}, NewFactory()
	settings := processortest.NewNopSettings(factory.Type())
	settings.TelemetrySettings = f.telemetry.NewTelemetrySettings()
	next, err := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		refusing := f.refusing.Load()
		time.Sleep(time.Duration(f.delay.Load()))
		if refusing {
			return errRefused
		}
		return f.sink.ConsumeTraces(ctx, traces)
	})
	require.NoError(t, err)
	f.Traces, err = factory.CreateTraces(t.Context(), settings, config, next)
	require.NoError(t, err)
	require.NoError(t, f.Start(t.Context(), host))
	return f
}

func (f *fixture) result() logtest.Result { return logtest.Flatten(f.sink.AllTraces(), nil) }

func spans[T string | []byte](t *testing.T, log T) ptrace.Traces {
	t.Helper()
	return otlp.Write(logtest.Output(t, stream.Settings{}, []byte(log)).Traces)
}

var stall = logtest.SlowGet(1, 0, 1000) + logtest.SlowGet(2, 0, 1001) + logtest.SlowGet(3, 0, 1002)

func TestSpansPassAtOnceAndTheStallFollows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t)
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
		assert.Len(t, f.result().Where("apiserver.latency.cause", "storage"), 3)

		time.Sleep(6500 * time.Millisecond)
		assert.Empty(t, f.result().Named(stallName), "a late block could still join")
		time.Sleep(2*time.Second + patience.Backlog)
		assert.Len(t, f.result().Named(stallName), 1)

		require.NoError(t, f.Shutdown(t.Context()))
		assert.Len(t, f.result().Named(stallName), 1)
	})
}

func TestShutdownEmitsOpenStalls(t *testing.T) {
	f := start(t)
	require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
	require.NoError(t, f.Shutdown(t.Context()))
	require.Len(t, f.result().Named(stallName), 1)
	assert.Len(t, f.result().Named(stallName)[0].Links, 3)
}

func TestARefusedStallIsSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t)
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
		f.refusing.Store(true)
		time.Sleep(time.Hour)
		f.refusing.Store(false)
		time.Sleep(2 * time.Second)
		assert.Len(t, f.result().Named(stallName), 1)
		require.NoError(t, f.Shutdown(t.Context()))
	})
}

func TestARepeatedBatchGetsTheSameAnswers(t *testing.T) {
	log := logtest.Read(t, "captured/v1.22/apiserver.log.gz")
	clean := start(t)
	require.NoError(t, clean.ConsumeTraces(t.Context(), spans(t, log)))
	require.NoError(t, clean.Shutdown(t.Context()))

	f, batch := start(t), spans(t, log)
	f.refusing.Store(true)
	require.ErrorIs(t, f.ConsumeTraces(t.Context(), batch), errRefused)
	require.ErrorIs(t, f.ConsumeTraces(t.Context(), spans(t, log)), errRefused)
	f.refusing.Store(false)
	require.NoError(t, f.ConsumeTraces(t.Context(), batch))
	require.NoError(t, f.Shutdown(t.Context()))
	logtest.RequireSame(t, clean.result(), f.result())
}

func TestOtherSendersDoNotHoldUpAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t)
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
		f.delay.Store(int64(100 * time.Millisecond))
		// One of the two always has a batch in flight.
		var senders sync.WaitGroup
		for range 2 {
			time.Sleep(30 * time.Millisecond)
			senders.Go(func() {
				for range 200 {
					unrelated := ptrace.NewTraces()
					unrelated.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetName("checkout")
					assert.NoError(t, f.ConsumeTraces(t.Context(), unrelated))
				}
			})
		}
		time.Sleep(9*time.Second + patience.Backlog)
		assert.Len(t, f.result().Named(stallName), 1)
		senders.Wait()
		require.NoError(t, f.Shutdown(t.Context()))
	})
}

func TestAStallComesOnceThoughItsBatchIsRefusedSlowly(t *testing.T) {
	// The last block is late enough to close the stall within the batch.
	log := stall + logtest.SlowGet(4, 20_000, 20_600)
	synctest.Test(t, func(t *testing.T) {
		f := start(t)
		f.refusing.Store(true)
		f.delay.Store(int64(30 * time.Second))
		time.AfterFunc(time.Millisecond, func() {
			f.refusing.Store(false)
			f.delay.Store(0)
		})
		require.ErrorIs(t, f.ConsumeTraces(t.Context(), spans(t, log)), errRefused)
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, log)))
		require.NoError(t, f.Shutdown(t.Context()))
		assert.Len(t, f.result().Named(stallName), 1)
	})
}

func TestAStallStaysOpenWhileItsServersBatchWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t)
		f.delay.Store(int64(time.Minute))
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
		f.delay.Store(0)
		require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, logtest.SlowGet(4, 0, 1003))))
		require.NoError(t, f.Shutdown(t.Context()))
		require.Len(t, f.result().Named(stallName), 1)
		assert.Len(t, f.result().Named(stallName)[0].Links, 4)
	})
}

func TestTwoServersAtOnce(t *testing.T) {
	logs := map[string]string{"a": "captured/v1.22/apiserver.log.gz", "b": "field/etcd-stalls.log"}
	send := func(f *fixture, server string) {
		settings := stream.Settings{Resource: map[string]string{"service.instance.id": server}}
		for traces := range slices.Chunk(logtest.Output(t, settings, logtest.Read(t, logs[server])).Traces, 7) {
			assert.NoError(t, f.ConsumeTraces(t.Context(), otlp.Write(traces)))
		}
	}
	inTurn, atOnce := start(t), start(t)
	var senders sync.WaitGroup
	for server := range logs {
		send(inTurn, server)
		senders.Go(func() { send(atOnce, server) })
	}
	senders.Wait()
	require.NoError(t, errors.Join(inTurn.Shutdown(t.Context()), atOnce.Shutdown(t.Context())))
	logtest.RequireSame(t, inTurn.result(), atOnce.result())
}

func TestTheProcessorAgreesWithTheCommand(t *testing.T) {
	for _, name := range logtest.RealLogs(t) {
		direct, engine := logtest.Output(t, stream.Settings{}, logtest.Read(t, name)), verdict.New()
		f := start(t)
		require.NoError(t, f.ConsumeTraces(t.Context(), otlp.Write(direct.Traces)))
		require.NoError(t, f.Shutdown(t.Context()))
		engine.Diagnose(direct.Traces, time.Time{})
		engine.Flush()
		logtest.RequireSame(t, logtest.Of(&model.Batch{Traces: direct.Traces, Stalls: engine.TakeStalls()}), f.result())
	}
}

func TestTelemetry(t *testing.T) {
	f := start(t)
	require.NoError(t, f.ConsumeTraces(t.Context(), spans(t, stall)))
	require.NoError(t, f.Shutdown(t.Context()))
	storage := attribute.NewSet(attribute.String("cause", "storage"))
	metadatatest.AssertEqualApiserverDiagnosisVerdicts(t, f.telemetry, []metricdata.DataPoint[int64]{{Value: 3, Attributes: storage}}, metricdatatest.IgnoreTimestamp())
	metadatatest.AssertEqualApiserverDiagnosisStalls(t, f.telemetry, []metricdata.DataPoint[int64]{{Value: 1}}, metricdatatest.IgnoreTimestamp())
}
