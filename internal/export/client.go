package export

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configcompression"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
)

// client makes single requests by one protocol.
type client interface {
	exportTraces(context.Context, ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error)
	exportLogs(context.Context, plogotlp.ExportRequest) (plogotlp.ExportResponse, error)
	close() error
}

// temporaryError is a failure that the OTLP specification allows to retry.
type temporaryError struct {
	error
	// wait is how long the endpoint asked to be left alone, if it did.
	wait time.Duration
}

// unsupportedError says that the endpoint does not take this signal.
type unsupportedError struct{ error }

func isUnsupported(err error) bool {
	_, ok := errors.AsType[unsupportedError](err)
	return ok
}

// clientSettings are what the collector's HTTP and gRPC helpers both take.
type clientSettings struct {
	tls         configtls.ClientConfig
	headers     configopaque.MapList
	compression configcompression.Type
	telemetry   component.TelemetrySettings
	userAgent   string
}

func newClient(ctx context.Context, target *Target, userAgent string, warn func(string)) (client, error) {
	settings := &clientSettings{
		tls:       configtls.NewDefaultClientConfig(),
		userAgent: userAgent,
		telemetry: component.TelemetrySettings{
			Logger: zap.NewNop(), MeterProvider: metricnoop.NewMeterProvider(), TracerProvider: tracenoop.NewTracerProvider(),
		},
	}
	settings.tls.CAFile, settings.tls.CertFile, settings.tls.KeyFile = target.caFile, target.certFile, target.keyFile
	for name, value := range target.headers {
		// The HTTP helper knows "Host" only in this spelling.
		settings.headers.Set(http.CanonicalHeaderKey(name), configopaque.String(value))
	}
	if err := settings.compression.UnmarshalText([]byte(target.compression)); err != nil {
		return nil, err
	}
	if target.protocol == protocolGRPC {
		return newGRPCClient(ctx, target, settings)
	}
	return newHTTPClient(ctx, target, settings, warn)
}
