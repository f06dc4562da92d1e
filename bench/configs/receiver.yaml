receivers:
  apiserver_log:
    include: ["${env:INPUT}"]
    start_at: beginning
exporters:
  nop: {}
service:
  telemetry:
    logs: {level: error}
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:METRICS_PORT}"}}}}]
  pipelines:
    traces: {receivers: [apiserver_log], exporters: [nop]}
    logs: {receivers: [apiserver_log], exporters: [nop]}
