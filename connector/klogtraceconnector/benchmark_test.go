package klogtraceconnector

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// agentMessages returns the field logs as examples/kafka-agent.yaml sends them, one server each.
func agentMessages(b *testing.B) (messages []plog.Logs, size int64) {
	b.Helper()
	const linesPerMessage = 1000
	for server, name := range logtest.Names(b, "field/*.log") {
		for lines := range slices.Chunk(slices.Collect(strings.Lines(string(logtest.Read(b, name)))), linesPerMessage) {
			message := plog.NewLogs()
			group := message.ResourceLogs().AppendEmpty()
			group.Resource().Attributes().PutStr("k8s.cluster.name", "prod")
			group.Resource().Attributes().PutStr("k8s.node.name", fmt.Sprint("cp", server))
			records := group.ScopeLogs().AppendEmpty().LogRecords()
			for _, line := range lines {
				record := records.AppendEmpty()
				record.Body().SetStr("2026-03-10T11:00:06.000000000Z stderr F " + strings.TrimSuffix(line, "\n"))
				record.SetObservedTimestamp(pcommon.NewTimestampFromTime(logtest.Now()))
				record.Attributes().PutStr("log.file.path", "/var/log/pods/kube-system_kube-apiserver-cp_0123456789abcdef/kube-apiserver/0.log")
				size += int64(len(record.Body().Str()))
			}
			messages = append(messages, message)
		}
	}
	return messages, size
}

func BenchmarkConsumeLogs(b *testing.B) {
	messages, size := agentMessages(b)
	factory := NewFactory()
	config, settings := factory.CreateDefaultConfig(), connectortest.NewNopSettings(factory.Type())
	toTraces, err := factory.CreateLogsToTraces(b.Context(), settings, config, consumertest.NewNop())
	require.NoError(b, err)
	toLogs, err := factory.CreateLogsToLogs(b.Context(), settings, config, consumertest.NewNop())
	require.NoError(b, err)
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		for _, message := range messages {
			// The same message twice would be a retry, which is not decoded.
			first := message.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
			first.SetObservedTimestamp(first.ObservedTimestamp() + 1)
			require.NoError(b, toTraces.ConsumeLogs(b.Context(), message))
			require.NoError(b, toLogs.ConsumeLogs(b.Context(), message))
		}
	}
	require.NoError(b, toTraces.Shutdown(b.Context()))
}
