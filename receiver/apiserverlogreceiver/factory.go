package apiserverlogreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
	"github.com/klogtrace/klogtrace/internal/shared"
	"github.com/klogtrace/klogtrace/receiver/apiserverlogreceiver/internal/metadata"
)

// NewFactory returns the factory of the apiserver_log receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, createDefaultConfig,
		receiver.WithTraces(createTraces, metadata.TracesStability),
		receiver.WithLogs(createLogs, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{
		Include: []string{"/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*"},
		// The kubelet compresses a rotated log into *.tmp, and half a gzip file cannot be resumed.
		Exclude:          []string{"/**/*.tmp", "**/*.tmp"},
		StartAt:          "end",
		PollInterval:     250 * time.Millisecond,
		ForceFlushPeriod: 1500 * time.Millisecond,
		Encoding:         "utf-8",
		MinSeverity:      stream.DefaultMinSeverity,
	}
}

func createTraces(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Traces) (receiver.Traces, error) {
	return share(settings, config, func(d *delivery) { d.nextTraces = next })
}

func createLogs(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	return share(settings, config, func(d *delivery) { d.nextLogs = next })
}

// receivers gives the traces and the logs pipeline the same receiver, so that each file is read once.
var receivers shared.Registry[*logReceiver]

func share(settings receiver.Settings, config component.Config, connect func(*delivery)) (component.Component, error) {
	r, err := receivers.Get(config, func() (*logReceiver, error) { return newReceiver(settings, config.(*Config)) })
	if err != nil {
		return nil, err
	}
	connect(r.Inner.delivery)
	return r, nil
}
