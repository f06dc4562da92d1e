# The manifest of otelcol-klogtrace. Build it with: make collector
dist:
  name: otelcol-klogtrace
  description: OpenTelemetry Collector with the klogtrace components
  # As in internal/version.
  version: 0.2.0-dev
  output_path: ./dist

receivers:
  - gomod: github.com/klogtrace/klogtrace v0.0.0
    import: github.com/klogtrace/klogtrace/receiver/apiserverlogreceiver
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkareceiver v0.165.0
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

processors:
  - gomod: github.com/klogtrace/klogtrace v0.0.0
    import: github.com/klogtrace/klogtrace/processor/apiserverdiagnosisprocessor
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/deltatocumulativeprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.165.0

connectors:
  - gomod: github.com/klogtrace/klogtrace v0.0.0
    import: github.com/klogtrace/klogtrace/connector/apiserverincidentsconnector
  - gomod: github.com/klogtrace/klogtrace v0.0.0
    import: github.com/klogtrace/klogtrace/connector/klogtraceconnector
  - gomod: go.opentelemetry.io/collector/connector/forwardconnector v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/countconnector v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/spanmetricsconnector v0.165.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/kafkaexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.165.0

extensions:
  - gomod: github.com/klogtrace/klogtrace v0.0.0
    import: github.com/klogtrace/klogtrace/extension/noredirectsextension
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

replaces:
  # The path counts from output_path.
  - github.com/klogtrace/klogtrace => ../
