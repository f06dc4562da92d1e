package kube_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/klogtrace/klogtrace/internal/decode/envelope"
	"github.com/klogtrace/klogtrace/internal/decode/kube"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
)

// BenchmarkOrdinaryLine shows that the size of the catalog is not in the cost of a line that is dropped.
func BenchmarkOrdinaryLine(b *testing.B) {
	var log []byte
	for _, name := range logtest.Names(b, "field/*.log") {
		for line := range bytes.Lines(logtest.Read(b, name)) {
			_, message, _ := bytes.Cut(line, []byte("] "))
			if (line[0] == 'I' || line[0] == 'W') && !bytes.Contains(line, []byte("Trace[")) && !kube.MayBeEvent(message, true) && !kube.MayTellOfLife(message) {
				log = append(log, line...)
			}
		}
	}
	for _, times := range []int{1, 100} {
		b.Run(fmt.Sprintf("catalog times %d", times), func(b *testing.B) {
			kube.GrowCatalog(b, times)
			decoder := stream.NewDecoder(logtest.Options(b, stream.Settings{}), envelope.Origin{})
			for b.Loop() {
				decoder.Decode(log, &model.Batch{})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*bytes.Count(log, []byte("\n"))), "ns/line")
		})
	}
}
