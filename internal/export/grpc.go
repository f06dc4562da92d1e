package export

import (
	"cmp"
	"context"
	"fmt"

	"go.opentelemetry.io/collector/config/configgrpc"
	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type grpcClient struct{ conn *grpc.ClientConn }

func newGRPCClient(ctx context.Context, target *Target, settings *clientSettings) (client, error) {
	config := configgrpc.NewDefaultClientConfig()
	config.Endpoint, config.UserAgent = cmp.Or(target.grpcName, target.url.Host), settings.userAgent
	config.TLS, config.Headers, config.Compression = settings.tls, settings.headers, settings.compression
	if target.url.Scheme == "http" {
		config.TLS = configtls.ClientConfig{Insecure: true}
	}
	conn, err := config.ToClientConn(ctx, nil, settings.telemetry)
	if err != nil {
		return nil, err
	}
	return grpcClient{conn}, nil
}

func (c grpcClient) exportTraces(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	response, err := ptraceotlp.NewGRPCClient(c.conn).Export(ctx, request)
	return response, grpcError(err)
}

func (c grpcClient) exportLogs(ctx context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	response, err := plogotlp.NewGRPCClient(c.conn).Export(ctx, request)
	return response, grpcError(err)
}

func (c grpcClient) close() error { return c.conn.Close() }

// grpcError sorts a failure by the table in the OTLP specification.
func grpcError(err error) error {
	if err == nil {
		return nil
	}
	answer := status.Convert(err)
	err = fmt.Errorf("%s: %s", answer.Code(), endpointText(answer.Message()))
	var retry *errdetails.RetryInfo
	for _, detail := range answer.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			retry = info
		}
	}
	switch answer.Code() {
	case codes.Unimplemented:
		return unsupportedError{err}
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		return temporaryError{err, retry.GetRetryDelay().AsDuration()}
	case codes.ResourceExhausted:
		if retry != nil {
			return temporaryError{err, retry.GetRetryDelay().AsDuration()}
		}
	}
	return err
}
