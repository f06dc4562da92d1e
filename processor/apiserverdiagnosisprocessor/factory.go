package apiserverdiagnosisprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/klogtrace/klogtrace/processor/apiserverdiagnosisprocessor/internal/metadata"
)

// NewFactory returns the factory of the apiserver_diagnosis processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, createDefaultConfig, processor.WithTraces(createTraces, metadata.TracesStability))
}

func createDefaultConfig() component.Config { return &Config{} }

func createTraces(ctx context.Context, settings processor.Settings, config component.Config, next consumer.Traces) (processor.Traces, error) {
	p, err := newDiagnoser(settings, config.(*Config), next)
	if err != nil {
		return nil, err
	}
	// The helper brings the standard telemetry. The work is done in the consumer
	// after it, because it has to see whether a batch was accepted.
	work, err := consumer.NewTraces(p.consume)
	if err != nil {
		return nil, err
	}
	return processorhelper.NewTraces(ctx, settings, config, work,
		func(_ context.Context, traces ptrace.Traces) (ptrace.Traces, error) { return traces, nil },
		processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: true}),
		processorhelper.WithStart(p.start), processorhelper.WithShutdown(p.shutdown))
}
