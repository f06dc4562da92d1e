package harness

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // The exporter compresses.
	"google.golang.org/grpc/status"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

// Sink is a backend that takes OTLP over gRPC, and keeps all that it gets.
type Sink struct {
	Address string

	tb     testing.TB
	server *grpc.Server

	// TokenExpired makes it refuse every request as unauthenticated.
	TokenExpired atomic.Bool

	mu  sync.Mutex
	got logtest.Result
}

// NewSink starts a sink.
func NewSink(tb testing.TB) *Sink {
	tb.Helper()
	s := &Sink{Address: FreeAddress(tb), tb: tb}
	s.Up()
	tb.Cleanup(s.Down)
	return s
}

// Env returns the variables that point an example at the sink, with a new state folder.
func (s *Sink) Env() Env {
	return Env{
		"OTLP_ENDPOINT": s.Address, "OTLP_INSECURE": "true", "CLUSTER_NAME": "test", "METRICS_ENDPOINT": FreeAddress(s.tb),
		"STATE_DIR": s.tb.TempDir(), "CLOSE_AT_SHUTDOWN": "true",
	}
}

// Up ends an outage.
func (s *Sink) Up() {
	s.tb.Helper()
	listener, err := net.Listen("tcp", s.Address)
	require.NoError(s.tb, err)
	server := grpc.NewServer(grpc.UnaryInterceptor(s.authenticate))
	ptraceotlp.RegisterGRPCServer(server, &traceService{sink: s})
	plogotlp.RegisterGRPCServer(server, &logService{sink: s})
	s.server = server
	go func() { _ = server.Serve(listener) }() // It ends with Down.
}

func (s *Sink) authenticate(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if s.TokenExpired.Load() {
		return nil, status.Error(codes.Unauthenticated, "the token has expired")
	}
	return handle(ctx, request)
}

// Down closes the port and all connections.
func (s *Sink) Down() { s.server.Stop() }

// Result returns what has arrived so far, duplicates included.
func (s *Sink) Result() logtest.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all logtest.Result
	all.Add(s.got)
	return all
}

func (s *Sink) add(batch logtest.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.got.Add(batch)
}

type traceService struct {
	ptraceotlp.UnimplementedGRPCServer
	sink *Sink
}

func (t *traceService) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	t.sink.add(logtest.Flatten([]ptrace.Traces{request.Traces()}, nil))
	return ptraceotlp.NewExportResponse(), nil
}

type logService struct {
	plogotlp.UnimplementedGRPCServer
	sink *Sink
}

func (l *logService) Export(_ context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	l.sink.add(logtest.Flatten(nil, []plog.Logs{request.Logs()}))
	return plogotlp.NewExportResponse(), nil
}
