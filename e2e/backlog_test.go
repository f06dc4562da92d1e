package e2e

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/klogtrace/klogtrace/e2e/internal/harness"
	"github.com/klogtrace/klogtrace/internal/logtest"
)

// spanCounter is a backend with gRPC's default limits that only counts the spans of blocks.
type spanCounter struct {
	ptraceotlp.UnimplementedGRPCServer
	address string
	// answer holds a codes.Code.
	answer         atomic.Uint32
	spans, refused atomic.Int64
}

func newSpanCounter(t *testing.T, answer codes.Code) *spanCounter {
	t.Helper()
	c, server := &spanCounter{address: harness.FreeAddress(t)}, grpc.NewServer()
	c.answer.Store(uint32(answer))
	listener, err := net.Listen("tcp", c.address)
	require.NoError(t, err)
	ptraceotlp.RegisterGRPCServer(server, c)
	go func() { _ = server.Serve(listener) }() // It ends with the test.
	t.Cleanup(server.Stop)
	return c
}

func (c *spanCounter) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	if code := codes.Code(c.answer.Load()); code != codes.OK {
		c.refused.Add(1)
		return ptraceotlp.NewExportResponse(), status.Error(code, "not now")
	}
	for _, server := range request.Traces().ResourceSpans().All() {
		for _, span := range server.ScopeSpans().At(0).Spans().All() {
			if _, isOfBlock := span.Attributes().Get("klog.trace.part"); isOfBlock {
				c.spans.Add(1)
			}
		}
	}
	return ptraceotlp.NewExportResponse(), nil
}

// otherPodLog is the log of one of many pods that podLogPattern matches.
func otherPodLog(number int) string {
	return fmt.Sprintf("kube-system_kube-apiserver-old%d_%016x/kube-apiserver/0.log", number, number)
}

// longLine returns an entry that is skipped, in pieces as the runtime writes it.
func (s *syntheticLog) longLine(size int) string {
	const pieceSize = 16 << 10
	return s.cri("P", s.header("I", "a.go:1")) + strings.Repeat(s.cri("P", strings.Repeat("x", pieceSize)), size/pieceSize) + s.cri("F", "x")
}

// What the receiver holds through an outage must not keep memory_limiter refusing.
func TestABacklogOfManyFilesOutlastsAnOutage(t *testing.T) {
	const files, blocksPerFile, outage = 48, 5000, 15 * time.Second
	pods, spans, size := t.TempDir(), 0, 0
	for i := range files {
		source := newSyntheticLog(1 + i*blocksPerFile)
		text := source.text(blocksPerFile / 2)
		if i%4 == 0 {
			text += source.longLine(2_200_000)
		}
		text += source.text(blocksPerFile / 2)
		logtest.Write(t, pods, otherPodLog(i), []byte(text))
		spans, size = spans+source.spans, size+len(text)
	}
	backend := newSpanCounter(t, codes.Unavailable)
	config, env := nodeConfig(t, harness.LoadConfig(t, daemonSetConfig), podLogPattern(pods), harness.NewSink(t))
	env["OTLP_ENDPOINT"], env["GOMEMLIMIT"] = backend.address, "280MiB"
	delete(config.Section("service::pipelines"), "logs")
	collector, peak := harness.StartCollector(t, config, env), int64(0)
	hasArrived := func() bool {
		peak = max(peak, collector.Memory())
		return backend.spans.Load() >= int64(spans)
	}
	harness.Poll(outage, hasArrived)
	backend.answer.Store(uint32(codes.OK))
	// A busy machine may take long, so only a delivery that has stopped fails.
	for before := int64(-1); !hasArrived() && backend.spans.Load() > before; {
		before = backend.spans.Load()
		harness.Poll(harness.Patience, hasArrived)
	}
	t.Logf("%d files, %d MB: %d of %d spans arrived; peak memory %d MiB", files, size/1e6, backend.spans.Load(), spans, peak>>20)
	assert.Equal(t, int64(spans), backend.spans.Load())
	assert.Positive(t, peak)
	assert.Less(t, peak, int64(200<<20))
}

func TestOneBackendsFinalRefusalCostsAnotherNothing(t *testing.T) {
	pods, source := t.TempDir(), newSyntheticLog(1)
	logtest.Write(t, pods, podLog, []byte(source.text(50)))
	refusing, busy := newSpanCounter(t, codes.InvalidArgument), newSpanCounter(t, codes.Unavailable)
	config, env := nodeConfig(t, harness.LoadConfig(t, daemonSetConfig), podLogPattern(pods), harness.NewSink(t))
	off := map[string]any{"enabled": false}
	for name, backend := range map[string]*spanCounter{"refusing": refusing, "busy": busy} {
		config.Section("exporters")["otlp_grpc/"+name] = map[string]any{
			"endpoint": backend.address, "tls": map[string]any{"insecure": true}, "sending_queue": off, "retry_on_failure": off,
		}
		config.Section("service::pipelines")["traces/"+name] = map[string]any{"receivers": []string{"apiserver_log"}, "exporters": []string{"otlp_grpc/" + name}}
	}
	collector := harness.StartCollector(t, config, env)
	collector.WaitUntil("some retries", func() bool { return busy.refused.Load() >= 3 })
	busy.answer.Store(uint32(codes.OK))
	collector.WaitUntil("all spans", func() bool { return busy.spans.Load() == int64(source.spans) })
	collector.WaitForOutput("refused permanently")
}
