package apiserverincidentsconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/klogtrace/klogtrace/connector/apiserverincidentsconnector/internal/metadata"
	"github.com/klogtrace/klogtrace/internal/shared"
)

// NewFactory returns the factory of the apiserver_incidents connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, createDefaultConfig,
		connector.WithTracesToTraces(fromTraces((*finder).sendTracesTo), metadata.TracesToTracesStability),
		connector.WithTracesToLogs(fromTraces((*finder).sendLogsTo), metadata.TracesToLogsStability),
		connector.WithTracesToMetrics(fromTraces((*finder).sendMetricsTo), metadata.TracesToMetricsStability),
		connector.WithLogsToTraces(fromLogs((*finder).sendTracesTo), metadata.LogsToTracesStability),
		connector.WithLogsToLogs(fromLogs((*finder).sendLogsTo), metadata.LogsToLogsStability),
		connector.WithLogsToMetrics(fromLogs((*finder).sendMetricsTo), metadata.LogsToMetricsStability))
}

func createDefaultConfig() component.Config { return &Config{} }

// connectFunc gives a finder the pipelines of one signal, and returns what starts sending to them.
type connectFunc[Next any] func(*finder, Next) (start func())

func fromTraces[Next any](connect connectFunc[Next]) func(context.Context, connector.Settings, component.Config, Next) (connector.Traces, error) {
	return func(_ context.Context, settings connector.Settings, config component.Config, next Next) (connector.Traces, error) {
		return newInstance(settings, config, pipeline.SignalTraces, connect, next)
	}
}

func fromLogs[Next any](connect connectFunc[Next]) func(context.Context, connector.Settings, component.Config, Next) (connector.Logs, error) {
	return func(_ context.Context, settings connector.Settings, config component.Config, next Next) (connector.Logs, error) {
		return newInstance(settings, config, pipeline.SignalLogs, connect, next)
	}
}

var finders shared.Registry[*finder]

// instance is the connector from one signal to another. The collector gives every batch
// to all instances of its signal, so the first takes it, and the others do nothing.
type instance struct {
	*shared.Component[*finder]
	isFirst     bool
	startOutput func()
}

func newInstance[Next any](settings connector.Settings, config component.Config, input pipeline.Signal, connect connectFunc[Next], next Next) (*instance, error) {
	f, err := finders.Get(config, func() (*finder, error) {
		f, err := newFinder(settings.TelemetrySettings)
		if config := config.(*Config); config.Storage != nil {
			f.keeper = newKeeper(f, settings, config)
		}
		return f, err
	})
	if err != nil {
		return nil, err
	}
	isFirst := !f.Inner.inputs[input]
	f.Inner.inputs[input] = true
	return &instance{f, isFirst, connect(f.Inner, next)}, nil
}

// Start starts the finder, and this instance's output. The pipelines of the other outputs may not have started yet.
func (i *instance) Start(ctx context.Context, host component.Host) error {
	i.startOutput()
	return i.Component.Start(ctx, host)
}

// Capabilities says that incoming batches are only read.
func (*instance) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeTraces never refuses a batch.
func (i *instance) ConsumeTraces(ctx context.Context, batch ptrace.Traces) error {
	switch {
	case !i.isFirst:
	case i.Inner.keeper != nil:
		i.Inner.keeper.addTraces(ctx, batch, time.Now())
	default:
		reader := newItemReader()
		defer reader.release()
		i.Inner.add(ctx, reader.ofTraces(batch), time.Now())
	}
	return nil
}

// ConsumeLogs never refuses a batch.
func (i *instance) ConsumeLogs(ctx context.Context, batch plog.Logs) error {
	switch {
	case !i.isFirst:
	case i.Inner.keeper != nil:
		i.Inner.keeper.addLogs(ctx, batch, time.Now())
	default:
		reader := newItemReader()
		defer reader.release()
		i.Inner.add(ctx, reader.ofLogs(batch), time.Now())
	}
	return nil
}
