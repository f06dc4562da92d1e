# Without latency annotations only its two times show that a request was slow, so every event is parsed.
receivers:
  file_log:
    include: ["${env:INPUT}"]
    start_at: beginning
    include_file_path: true
    operators:
      - id: audit
        type: json_parser
        timestamp: {parse_from: attributes.stageTimestamp, layout_type: gotime, layout: '2006-01-02T15:04:05.999999Z'}
exporters:
  nop: {}
service:
  telemetry:
    logs: {level: warn}
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:METRICS_PORT}"}}}}]
  pipelines:
    logs: {receivers: [file_log], exporters: [nop]}
