package apiserverdiagnosisprocessor

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

func BenchmarkProcessor(b *testing.B) {
	batch := otlp.Write(logtest.Output(b, stream.Settings{}, logtest.Read(b, "captured/v1.29/apiserver.log.gz")).Traces)
	for b.Loop() {
		d, err := newDiagnoser(processortest.NewNopSettings(NewFactory().Type()), &Config{}, consumertest.NewNop())
		require.NoError(b, err)
		require.NoError(b, d.consume(b.Context(), batch))
		require.NoError(b, d.shutdown(b.Context()))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.SpanCount()), "ns/span")
}
