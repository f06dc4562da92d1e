package apiserverlogreceiver

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func BenchmarkBlocks(b *testing.B) { benchmarkFile(b, "field/*.log") }

func BenchmarkAuditLog(b *testing.B) { benchmarkFile(b, "incidents/v1.33-default/logs/audit.log.gz") }

// benchmarkFile takes about 20 MB of some sample logs from a file to both pipelines.
func benchmarkFile(b *testing.B, pattern string) {
	b.Helper()
	var log []byte
	for _, name := range logtest.Names(b, pattern) {
		log = append(log, logtest.Read(b, name)...)
	}
	log = bytes.Repeat(log, 1+20e6/len(log))
	factory, config := NewFactory(), createDefaultConfig().(*Config)
	config.Include, config.StartAt, config.PollInterval = []string{logtest.Write(b, b.TempDir(), "apiserver.log", log)}, "beginning", time.Millisecond
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	for b.Loop() {
		r, err := newReceiver(receivertest.NewNopSettings(factory.Type()), config)
		require.NoError(b, err)
		r.delivery.nextTraces, r.delivery.nextLogs = consumertest.NewNop(), consumertest.NewNop()
		unread, done := len(log), make(chan struct{}, 1)
		r.tailer.consume = func(ctx context.Context, p *piece) {
			r.consume(ctx, p)
			for _, token := range p.tokens {
				unread -= len(token)
			}
			if unread < readSize {
				signal(done)
			}
		}
		require.NoError(b, r.Start(b.Context(), componenttest.NewNopHost()))
		<-done
		require.NoError(b, r.Shutdown(b.Context()))
	}
}
