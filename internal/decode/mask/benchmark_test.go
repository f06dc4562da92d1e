package mask_test

import (
	"testing"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/mask"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// BenchmarkRealLogs masks what the decoder makes of some logs of Trace blocks. Its bytes are those of the logs.
func BenchmarkRealLogs(b *testing.B) {
	var log []byte
	for _, name := range logtest.Names(b, "field/*.log") {
		log = append(log, logtest.Read(b, name)...)
	}
	var batch model.Batch
	stream.NewDecoder(logtest.Options(b, stream.Settings{}), envelope.Origin{}).Decode(log, &batch)
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	for b.Loop() {
		for _, trace := range batch.Traces {
			mask.Trace(trace)
		}
		for _, event := range batch.Events {
			mask.Event(event)
		}
	}
}
