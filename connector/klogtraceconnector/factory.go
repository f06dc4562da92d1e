package klogtraceconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/klogtrace/klogtrace/connector/klogtraceconnector/internal/metadata"
	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/shared"
)

// NewFactory returns the factory of the klog_trace connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, createDefaultConfig,
		connector.WithLogsToTraces(createLogsToTraces, metadata.LogsToTracesStability),
		connector.WithLogsToLogs(createLogsToLogs, metadata.LogsToLogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{ForceFlushPeriod: 3 * time.Second, MinSeverity: stream.DefaultMinSeverity}
}

func createLogsToTraces(_ context.Context, settings connector.Settings, config component.Config, next consumer.Traces) (connector.Logs, error) {
	return newInstance(settings, config, pipeline.SignalTraces, func(p *pipelines) { p.traces = next })
}

func createLogsToLogs(_ context.Context, settings connector.Settings, config component.Config, next consumer.Logs) (connector.Logs, error) {
	return newInstance(settings, config, pipeline.SignalLogs, func(p *pipelines) { p.logs = next })
}

var converters shared.Registry[*converter]

// instance is the connector for one signal. The collector gives every batch to
// both instances, so the first converts it for both, and the second does nothing.
type instance struct {
	*shared.Component[*converter]
	isFirst bool
}

func newInstance(settings connector.Settings, config component.Config, signal pipeline.Signal, connect func(*pipelines)) (connector.Logs, error) {
	c, err := converters.Get(config, func() (*converter, error) { return newConverter(settings.TelemetrySettings, config.(*Config)) })
	if err != nil {
		return nil, err
	}
	connect(&c.Inner.next)
	c.Inner.signals = append(c.Inner.signals, signal)
	return instance{c, len(c.Inner.signals) == 1}, nil
}

// Capabilities says that incoming batches are only read.
func (instance) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeLogs converts a batch, and returns the pipelines' error.
func (i instance) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if !i.isFirst {
		return nil
	}
	if i.Inner.waitsForPipelines {
		return i.Inner.consumeUntilTaken(ctx, logs)
	}
	return i.Inner.consume(ctx, logs)
}
