package apiserverlogreceiver

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// fixture is a receiver in both pipelines, on real files. It runs under a fake
// clock, so waits are exact and take no time.
type fixture struct {
	t         *testing.T
	dir       string
	config    *Config
	store     *memoryStorage
	telemetry *componenttest.Telemetry
	logged    *observer.ObservedLogs
	traces    consumertest.TracesSink
	logs      consumertest.LogsSink
	running   []component.Component
	// latency is how long the traces pipeline takes to answer, once it has the data.
	latency time.Duration

	mu                 sync.Mutex
	tracesErr, logsErr error
}

// newFixture must be called inside synctest.Test.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	time.Sleep(time.Until(logtest.Now()))
	f := &fixture{t: t, dir: t.TempDir(), config: createDefaultConfig().(*Config), store: &memoryStorage{values: map[string][]byte{}}}
	f.config.Include, f.config.StartAt, f.config.Storage = []string{filepath.Join(f.dir, "**", "*.log*")}, "beginning", &storageID
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) start() {
	factory := NewFactory()
	core, logged := observer.New(zap.WarnLevel)
	f.logged = logged
	f.telemetry = componenttest.NewTelemetry()
	settings := receivertest.NewNopSettings(factory.Type())
	settings.ID, settings.TelemetrySettings = component.NewID(factory.Type()), f.telemetry.NewTelemetrySettings()
	settings.Logger = zap.New(core)

	nextTraces, err := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		assert.LessOrEqual(f.t, (&ptrace.ProtoMarshaler{}).TracesSize(traces), otlp.MaxBatchSize)
		if err := f.refusal(&f.tracesErr); err != nil {
			traces.MoveTo(ptrace.NewTraces()) // A consumer may take the data and then fail.
			return err
		}
		defer time.Sleep(f.latency)
		return f.traces.ConsumeTraces(ctx, traces)
	})
	require.NoError(f.t, err)
	nextLogs, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		assert.LessOrEqual(f.t, (&plog.ProtoMarshaler{}).LogsSize(logs), otlp.MaxBatchSize)
		if err := f.refusal(&f.logsErr); err != nil {
			return err
		}
		return f.logs.ConsumeLogs(ctx, logs)
	})
	require.NoError(f.t, err)
	forTraces, err := factory.CreateTraces(f.t.Context(), settings, f.config, nextTraces)
	require.NoError(f.t, err)
	forLogs, err := factory.CreateLogs(f.t.Context(), settings, f.config, nextLogs)
	require.NoError(f.t, err)
	f.running = []component.Component{forTraces, forLogs}
	for _, c := range f.running {
		require.NoError(f.t, c.Start(f.t.Context(), f.store))
	}
}

func (f *fixture) stop() {
	for _, c := range f.running {
		require.NoError(f.t, c.Shutdown(f.t.Context()))
	}
	f.running = nil
}

func (f *fixture) refusal(which *error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return *which
}

func (f *fixture) refuse(traces, logs error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tracesErr, f.logsErr = traces, logs
}

func (f *fixture) write(name, text string) string {
	path := filepath.Join(f.dir, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o750))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(f.t, err)
	_, err = file.WriteString(text)
	require.NoError(f.t, err)
	require.NoError(f.t, file.Close())
	return path
}

// after lets time pass, and returns all that has been delivered.
func (f *fixture) after(d time.Duration) logtest.Result {
	time.Sleep(d)
	synctest.Wait()
	return logtest.Flatten(f.traces.AllTraces(), f.logs.AllLogs())
}

var storageID = component.MustNewID("memory")

// memoryStorage is a host, its one storage extension, and that extension's client.
type memoryStorage struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client

	mu     sync.Mutex
	values map[string][]byte
	writes int
	// writeErr fails every write.
	writeErr error
	// client is what the receiver asked for. file_storage names its file after it.
	client   string
	statuses []componentstatus.Status
}

func (m *memoryStorage) Report(event *componentstatus.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.statuses = append(m.statuses, event.Status())
}

func (m *memoryStorage) reported() []componentstatus.Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.statuses)
}

func (m *memoryStorage) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{storageID: m}
}

func (m *memoryStorage) GetClient(_ context.Context, kind component.Kind, id component.ID, name string) (storage.Client, error) {
	m.client = kind.String() + " " + id.String() + " " + name
	return m, nil
}

func (m *memoryStorage) Get(_ context.Context, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key], nil
}

func (m *memoryStorage) Batch(_ context.Context, operations ...*storage.Operation) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writeErr != nil {
		return m.writeErr
	}
	m.writes++
	for _, operation := range operations {
		m.values[operation.Key] = operation.Value
	}
	return nil
}

func (m *memoryStorage) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writeErr = err
}

func (m *memoryStorage) snapshot() map[string][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.values)
}

func (*memoryStorage) Close(context.Context) error { return nil }
