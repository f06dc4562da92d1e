# A search of the text finds the slow and the failed requests, so only those are parsed.
receivers:
  file_log:
    include: ["${env:INPUT}"]
    start_at: beginning
    include_file_path: true
    operators:
      - id: fast
        type: filter
        expr: 'not (body contains "apiserver.latency.k8s.io/total" or body contains "\"code\":429" or body contains "\"code\":5")'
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
