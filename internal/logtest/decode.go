package logtest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// Options returns the options of those settings, with the clock Now.
func Options(tb testing.TB, settings stream.Settings) stream.Options {
	tb.Helper()
	options, err := settings.Options()
	require.NoError(tb, err)
	options.Now = Now
	return options
}

// Output decodes a whole log that was saved as apiserver.log.
func Output(tb testing.TB, settings stream.Settings, log []byte) *model.Batch {
	tb.Helper()
	decoder, out := stream.NewDecoder(Options(tb, settings), envelope.FromPath("apiserver.log")), &model.Batch{}
	decoder.Decode(log, out)
	decoder.Flush(out)
	return out
}

// Of flattens the spans and records of some batches.
func Of(batches ...*model.Batch) Result {
	var traces []ptrace.Traces
	var logs []plog.Logs
	for _, batch := range batches {
		traces = append(traces, otlp.Write(batch.Traces), otlp.WriteStalls(batch.Stalls))
		logs = append(logs, otlp.WriteEvents(batch.Events, time.Time{}))
	}
	return Flatten(traces, logs)
}

// Decode decodes a whole log with the default settings.
func Decode[T string | []byte](tb testing.TB, log T) Result {
	tb.Helper()
	return Of(Output(tb, stream.Settings{}, []byte(log)))
}

// SettingsFor returns the settings that a sample log needs: the plain text of
// one captured run does not show that its clock is not in UTC, and another is
// scored for its blocks, though it has request lines too.
func SettingsFor(name string) stream.Settings {
	if name == "captured/v1.29-kolkata/apiserver.log.gz" {
		return stream.Settings{Timezone: "Asia/Kolkata"}
	}
	if name == "captured/v1.34-v4/apiserver.log.gz" {
		return stream.Settings{MinDuration: new(24 * time.Hour)}
	}
	return stream.Settings{}
}
