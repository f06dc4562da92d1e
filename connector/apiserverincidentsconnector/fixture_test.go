package apiserverincidentsconnector

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/input"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
	"github.com/klogtrace/klogtrace/internal/traffic"
)

// fixture is a connector with all six instances, as a collector builds and feeds them.
type fixture struct {
	tb         testing.TB
	fromTraces []connector.Traces
	fromLogs   []connector.Logs
	all        []component.Component
	telemetry  *componenttest.Telemetry
	logger     *zap.Logger

	traces consumertest.TracesSink
	logs   consumertest.LogsSink
	// isDown makes the pipelines of traces and logs hang, and then refuse.
	isDown atomic.Bool

	mu sync.Mutex
	// shown holds the series as an exporter shows them, and everShown the names of all that it has shown.
	shown     map[string]float64
	everShown map[string]bool
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	f := &fixture{tb: tb, telemetry: componenttest.NewTelemetry(), shown: map[string]float64{}, everShown: map[string]bool{}}
	tb.Cleanup(f.stop)
	return f
}

func start(tb testing.TB) *fixture {
	tb.Helper()
	f := newFixture(tb)
	f.startWith(&Config{}, componenttest.NewNopHost())
	return f
}

// startWith starts a connector in the place of any earlier one, with the same backend.
func (f *fixture) startWith(config *Config, host component.Host) {
	tb := f.tb
	tb.Helper()
	factory, ctx := NewFactory(), tb.Context()
	settings := connectortest.NewNopSettings(factory.Type())
	settings.ID, settings.TelemetrySettings, f.all = component.NewID(factory.Type()), f.telemetry.NewTelemetrySettings(), nil
	if f.logger != nil {
		settings.Logger = f.logger
	}
	traces, logs := must(consumer.NewTraces(unlessDown(f, f.traces.ConsumeTraces))), must(consumer.NewLogs(unlessDown(f, f.logs.ConsumeLogs)))
	metrics := must(consumer.NewMetrics(f.show))
	f.fromTraces = []connector.Traces{
		must(factory.CreateTracesToTraces(ctx, settings, config, traces)), must(factory.CreateTracesToLogs(ctx, settings, config, logs)),
		must(factory.CreateTracesToMetrics(ctx, settings, config, metrics)),
	}
	f.fromLogs = []connector.Logs{
		must(factory.CreateLogsToTraces(ctx, settings, config, traces)), must(factory.CreateLogsToLogs(ctx, settings, config, logs)),
		must(factory.CreateLogsToMetrics(ctx, settings, config, metrics)),
	}
	for i := range f.fromTraces {
		f.all = append(f.all, f.fromTraces[i], f.fromLogs[i])
	}
	for _, c := range f.all {
		require.NoError(tb, c.Start(ctx, host))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unlessDown[T any](f *fixture, consume func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, batch T) error {
		if !f.isDown.Load() {
			return consume(ctx, batch)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		return errors.New("the backend is down")
	}
}

func (f *fixture) show(_ context.Context, batch pmetric.Metrics) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range batch.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		var points pmetric.NumberDataPointSlice
		if m.Type() == pmetric.MetricTypeSum {
			points = m.Sum().DataPoints()
		} else {
			points = m.Gauge().DataPoints()
		}
		for _, point := range points.All() {
			name := m.Name()
			for _, value := range point.Attributes().All() {
				name += " " + value.Str()
			}
			f.shown[name], f.everShown[name] = point.DoubleValue()+float64(point.IntValue()), true
			if point.Flags().NoRecordedValue() {
				delete(f.shown, name)
			}
		}
	}
	return nil
}

// series returns those of a metric, by the values of their labels.
func (f *fixture) series(kind *metricKind) map[string]float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := map[string]float64{}
	for name, value := range f.shown {
		if metric, labels, _ := strings.Cut(name, " "); metric == kind.name {
			found[labels] = value
		}
	}
	return found
}

func (f *fixture) stop() {
	for _, c := range f.all {
		require.NoError(f.tb, c.Shutdown(context.Background()))
	}
}

func (f *fixture) result() logtest.Result {
	return logtest.Flatten(f.traces.AllTraces(), f.logs.AllLogs())
}

// message is what an agent sends at one time of its log.
type message struct {
	at           model.Instant
	traces, logs []byte
}

func newMessage(at model.Instant, batch *model.Batch, found *model.Traffic) message {
	traces, logs := otlp.Write(batch.Traces), otlp.WriteEvents(batch.Events, time.Time{})
	for _, b := range otlp.TrafficBatches(found) {
		b.Write().ResourceSpans().MoveAndAppendTo(traces.ResourceSpans())
	}
	for _, b := range otlp.RefusalBatches(found.Refusals, time.Time{}) {
		b.Write().ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	}
	return message{at, must(new(ptrace.ProtoMarshaler).MarshalTraces(traces)), must(new(plog.ProtoMarshaler).MarshalLogs(logs))}
}

func (f *fixture) send(m message) {
	traces, logs := must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(m.traces)), must(new(plog.ProtoUnmarshaler).UnmarshalLogs(m.logs))
	for i := range f.fromTraces {
		require.NoError(f.tb, errors.Join(f.fromTraces[i].ConsumeTraces(f.tb.Context(), traces), f.fromLogs[i].ConsumeLogs(f.tb.Context(), logs)))
	}
}

// sendInTime sends each message when the clock of synctest has reached it.
func (f *fixture) sendInTime(messages []message) {
	for _, m := range slices.SortedStableFunc(slices.Values(messages), func(a, b message) int { return cmp.Compare(a.at, b.at) }) {
		sleepUntil(m.at)
		f.send(m)
	}
}

func sleepUntil(at model.Instant) { time.Sleep(time.Until(model.TimeOf(at))) }

// decode reads a file or folder under testdata as the command does.
func decode(tb testing.TB, name string) (batches []*model.Batch) {
	tb.Helper()
	files, problems := input.Find([]string{logtest.Path(tb, name)})
	require.Empty(tb, problems)
	reader := &input.Reader{Options: logtest.Options(tb, stream.Settings{}), Emit: func(batch *model.Batch) error {
		batch.Served = slices.Clone(batch.Served)
		batches = append(batches, batch)
		return nil
	}}
	reader.Options.CountRequests = true
	_, err := reader.Read(tb.Context(), files)
	require.NoError(tb, err)
	// An agent sees only its own files, so it cannot name a host by the paths of all.
	for _, batch := range batches {
		for _, t := range batch.Traces {
			t.Server.HostLabel = ""
		}
		for _, e := range batch.Events {
			e.Server.HostLabel = ""
		}
		for _, s := range batch.Served {
			s.Server.HostLabel = ""
		}
	}
	return batches
}

// agentLog is one log as an agent that polls it four times a second would send it.
type agentLog struct {
	polls map[model.Instant]*model.Batch
	// latest holds the time of its latest trace, event and request, which keeps each in order.
	latest [3]model.Instant
}

func (l *agentLog) pollAt(list int, at model.Instant) *model.Batch {
	const interval = 250 * time.Millisecond
	l.latest[list] = max(l.latest[list], at)
	poll := l.latest[list].Truncate(interval) + interval
	if l.polls[poll] == nil {
		l.polls[poll] = &model.Batch{}
	}
	return l.polls[poll]
}

func (l *agentLog) messages() (messages []message) {
	var reporter traffic.Reporter
	add := func(at model.Instant, batch *model.Batch) {
		found := reporter.Take()
		if len(batch.Traces)+len(batch.Events)+len(found.Pauses)+len(found.HeavyClients)+len(found.Refusals) > 0 {
			messages = append(messages, newMessage(at, batch, &found))
		}
	}
	polls := slices.Sorted(maps.Keys(l.polls))
	for i, at := range polls {
		reporter.Add(l.polls[at].Served)
		add(at, l.polls[at])
		for silence := time.Second; silence < 70*time.Second && (i+1 == len(polls) || at+silence < polls[i+1]); silence += time.Second {
			reporter.Pass(silence)
			add(at+silence, &model.Batch{})
		}
	}
	reporter.Flush()
	add(polls[len(polls)-1]+70*time.Second, &model.Batch{})
	return messages
}

// asSent returns the messages of each log.
func asSent(batches []*model.Batch) (logs [][]message) {
	var inOrder []*agentLog
	byServer := map[model.ServerKey]*agentLog{}
	of := func(server *model.Server) *agentLog {
		if byServer[server.Key()] == nil {
			byServer[server.Key()] = &agentLog{polls: map[model.Instant]*model.Batch{}}
			inOrder = append(inOrder, byServer[server.Key()])
		}
		return byServer[server.Key()]
	}
	for _, batch := range batches {
		for _, t := range batch.Traces {
			poll := of(t.Server).pollAt(0, t.Root().End)
			poll.Traces = append(poll.Traces, t)
		}
		for _, e := range batch.Events {
			poll := of(e.Server).pollAt(1, e.At())
			poll.Events = append(poll.Events, e)
		}
		for _, s := range batch.Served {
			poll := of(s.Server).pollAt(2, s.End)
			poll.Served = append(poll.Served, s)
		}
	}
	for _, log := range inOrder {
		logs = append(logs, log.messages())
	}
	return logs
}
