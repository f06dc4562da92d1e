receivers:
  file_log:
    include: ["${env:INPUT}"]
    start_at: beginning
    include_file_path: true
    operators:
      - id: noise
        type: filter
        expr: 'not (body startsWith "E" or body contains "Trace[" or body contains "calling webhook")'
      - id: blocks
        type: recombine
        combine_field: body
        is_first_entry: 'not (body startsWith "Trace[")'
        source_identifier: attributes["log.file.path"]
        force_flush_period: 500ms
      - id: klog
        type: regex_parser
        regex: '^(?P<sev>[IWEF])(?P<ts>\d{4} \d\d:\d\d:\d\d\.\d{6}) +(?P<pid>\d+) (?P<file>[^:]+):(?P<line>\d+)\] '
        timestamp: {parse_from: attributes.ts, layout_type: gotime, layout: '0102 15:04:05.000000', location: UTC}
        severity: {parse_from: attributes.sev, mapping: {info: I, warn: W, error: E, fatal: F}}
      - id: trace
        type: regex_parser
        if: 'attributes.file == "trace.go"'
        regex: '^[^\]]*\] Trace\[(?P<trace_id>\d+)\]: "(?P<name>[^"]*)" ?(?P<fields>.*?) ?\((?P<start>\d\d-\w{3}-\d{4} [\d:.]+)\) \(total time: (?P<total_ms>\d+)ms\):'
exporters:
  nop: {}
service:
  telemetry:
    logs: {level: warn}
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:METRICS_PORT}"}}}}]
  pipelines:
    logs: {receivers: [file_log], exporters: [nop]}
