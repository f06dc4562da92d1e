package upstream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/featuregate"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/klogtrace/klogtrace/connector/klogtraceconnector"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/receiver/apiserverlogreceiver"
)

func configure(t *testing.T, factory component.Factory, settings map[string]any) component.Config {
	t.Helper()
	config := factory.CreateDefaultConfig()
	require.NoError(t, confmap.NewFromStringMap(settings).Unmarshal(config))
	return config
}

// during runs work between the start and the shutdown of the components.
func during(t *testing.T, work func(), components ...component.Component) {
	t.Helper()
	for _, c := range components {
		require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	}
	work()
	for _, c := range components {
		require.NoError(t, c.Shutdown(t.Context()))
	}
}

// tail reads files to their end. Under the fake clock, a wait ends only when all work is done.
func tail(t *testing.T, factory receiver.Factory, settings map[string]any) (traces *consumertest.TracesSink, logs *consumertest.LogsSink) {
	t.Helper()
	traces, logs = &consumertest.TracesSink{}, &consumertest.LogsSink{}
	config, set := configure(t, factory, settings), receivertest.NewNopSettings(factory.Type())
	forLogs, err := factory.CreateLogs(t.Context(), set, config, logs)
	require.NoError(t, err)
	components := []component.Component{forLogs}
	if factory.TracesStability() != component.StabilityLevelUndefined {
		forTraces, err := factory.CreateTraces(t.Context(), set, config, traces)
		require.NoError(t, err)
		components = append(components, forTraces)
	}
	during(t, func() { time.Sleep(5 * time.Second) }, components...)
	return traces, logs
}

// interleave mixes the records of the files at random, each file's in order.
func interleave(batches []plog.Logs) (mixed []plog.LogRecord) {
	byPath := map[string][]plog.LogRecord{}
	for _, batch := range batches {
		for _, group := range batch.ResourceLogs().All() {
			for _, record := range group.ScopeLogs().At(0).LogRecords().All() {
				path, _ := record.Attributes().Get("log.file.path")
				byPath[path.Str()] = append(byPath[path.Str()], record)
			}
		}
	}
	random, paths := rand.New(rand.NewPCG(1, 2)), slices.Sorted(maps.Keys(byPath))
	for len(paths) > 0 {
		i := random.IntN(len(paths))
		queue := byPath[paths[i]]
		if mixed, byPath[paths[i]] = append(mixed, queue[0]), queue[1:]; len(queue) == 1 {
			paths = slices.Delete(paths, i, i+1)
		}
	}
	return mixed
}

func connect(t *testing.T, records []plog.LogRecord, batchSize int) logtest.Result {
	t.Helper()
	factory, traces, logs := klogtraceconnector.NewFactory(), &consumertest.TracesSink{}, &consumertest.LogsSink{}
	config, set := factory.CreateDefaultConfig(), connectortest.NewNopSettings(factory.Type())
	toTraces, err := factory.CreateLogsToTraces(t.Context(), set, config, traces)
	require.NoError(t, err)
	toLogs, err := factory.CreateLogsToLogs(t.Context(), set, config, logs)
	require.NoError(t, err)
	during(t, func() {
		for some := range slices.Chunk(records, batchSize) {
			batch := plog.NewLogs()
			into := batch.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
			for _, record := range some {
				record.CopyTo(into.AppendEmpty())
			}
			require.NoError(t, toTraces.ConsumeLogs(t.Context(), batch))
			require.NoError(t, toLogs.ConsumeLogs(t.Context(), batch))
		}
	}, toTraces, toLogs)
	return logtest.Flatten(traces.AllTraces(), logs.AllLogs())
}

// withoutIndents drops what file_log trims by default: the white space around
// each line of a text, and so its blank lines.
func withoutIndents(r logtest.Result) logtest.Result {
	fold := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for i := range r.Spans {
		r.Spans[i].Error = fold(r.Spans[i].Error)
		if err, ok := r.Spans[i].Attributes["klog.field.err"].(string); ok {
			r.Spans[i].Attributes["klog.field.err"] = fold(err)
		}
	}
	for i := range r.Records {
		r.Records[i].Body = fold(r.Records[i].Body)
	}
	return r
}

func TestFileLogIntoTheConnectorEqualsTheReceiver(t *testing.T) {
	// Without this gate, files that are read at the same time share one buffer,
	// and file_log hands on a file's lines out of order.
	require.NoError(t, featuregate.GlobalRegistry().Set("stanza.synchronousLogEmitter", true))
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(logtest.Now()))
		dir := t.TempDir()
		var paths []string
		for i, name := range logtest.RealLogs(t) {
			paths = append(paths, logtest.Write(t, dir, fmt.Sprintf("%d.log", i), logtest.Read(t, name)))
		}
		settings := map[string]any{"include": []any{filepath.Join(dir, "*.log")}, "start_at": "beginning"}
		traces, logs := tail(t, apiserverlogreceiver.NewFactory(), settings)
		want := withoutIndents(logtest.Flatten(traces.AllTraces(), logs.AllLogs()))
		require.Len(t, want.Where("apiserver.request.source", "request_line"), 141, "the slow requests of the run at -v=4")
		require.Len(t, want.Roots(), 164+2164+141, "those, and the blocks of the field logs and the captured runs")

		settings["include_file_path"] = true
		_, lines := tail(t, filelogreceiver.NewFactory(), settings)
		records := interleave(lines.AllLogs())
		// The fake clock gave all the same observed time, which a real one does not.
		for i, record := range records {
			record.SetObservedTimestamp(pcommon.NewTimestampFromTime(logtest.Now().Add(time.Duration(i))))
		}
		for _, batchSize := range []int{1, 7, 1000} {
			got := withoutIndents(connect(t, records, batchSize))
			for _, path := range paths {
				logtest.RequireSameContent(t, want.From("service.instance.id", path), got.From("service.instance.id", path))
			}
		}
	})
}
