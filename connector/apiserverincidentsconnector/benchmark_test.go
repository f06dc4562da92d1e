package apiserverincidentsconnector

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/logtest"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/problem"
)

// BenchmarkFleet runs half an hour of 1,000 clusters of three servers, from the bytes of OTLP on. Each has a
// slow request every 30 s. Ten have a stall of 100 requests every 5 s. Run it with -cpu 1.
func BenchmarkFleet(b *testing.B) {
	const clusters, inTrouble, seconds = 1000, 10, 1800
	var busy time.Duration
	var peak uint64
	for b.Loop() {
		f := must(newFinder(componenttest.NewNopTelemetrySettings()))
		f.sendLogsTo(consumertest.NewNop())
		f.sendTracesTo(consumertest.NewNop())
		f.sendMetricsTo(consumertest.NewNop())
		for second := range seconds {
			var requests [][]byte
			for n := range clusters {
				count := 0
				if n < inTrouble && second%5 == 0 {
					count = 100
				} else if n%30 == second%30 {
					count = 1
				}
				if count > 0 {
					requests = append(requests, slowRequests(b, fmt.Sprint("cluster-", n), second, count))
				}
			}
			began, now := time.Now(), model.TimeOf(at(second+3))
			for _, request := range requests {
				f.add(b.Context(), newItemReader().ofTraces(must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request))), now)
			}
			f.tick(b.Context(), now)
			f.logs.send(b.Context())
			f.traces.send(b.Context())
			if second%5 == 0 {
				f.sendMetrics(b.Context(), now)
			}
			busy += time.Since(began)
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.Sys)
		}
		require.Equal(b, clusters, len(f.clusters))
		require.Equal(b, problem.StorageStall, f.clusters["cluster-0"].timeline.Open()[0].Problem.Kind)
	}
	b.ReportMetric(100*busy.Seconds()/seconds/float64(b.N), "%core")
	b.ReportMetric(float64(peak>>20), "peak-MiB")
}

func slowRequests(b *testing.B, cluster string, second, count int) []byte {
	b.Helper()
	var blocks strings.Builder
	for n := range count {
		blocks.WriteString(logtest.SlowGet(1000*second+n+1, 1000*second, 1000*second+2000+n))
	}
	return logged(b, &model.Server{Service: model.APIServer, Instance: fmt.Sprint(second / 30 % 3), Cluster: cluster}, second, blocks.String()).traces
}
