type: klog_trace
display_name: klog Trace Connector
description: Turns log records that hold kube-apiserver's log into spans for its Trace blocks and records for its errors.
github_project: klogtrace/klogtrace

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [logs_to_traces, logs_to_logs]

tests:
  config:

attributes:
  reason:
    description: Why the lines were skipped.
    type: string
    enum: [below_severity, webhook_echo, not_klog, below_duration, line_too_long, block_too_large, block_too_deep, too_many_sources, audit_incomplete, audit_not_read]
  signal:
    description: The output that counted. The two read the same lines, so do not add them up.
    type: string
    enum: [traces, logs]

telemetry:
  metrics:
    klog_trace_blocks:
      enabled: true
      stability: alpha
      description: Trace blocks that were read.
      unit: "{block}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    klog_trace_fragments:
      enabled: true
      stability: alpha
      description: Runs of a block's lines that gave no spans, because its first line is missing or they are damaged.
      unit: "{fragment}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    klog_trace_incomplete_blocks:
      enabled: true
      stability: alpha
      description: Trace blocks that were cut off.
      unit: "{block}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    klog_trace_skipped_lines:
      enabled: true
      stability: alpha
      description: Lines that gave neither a span nor a log record.
      unit: "{line}"
      attributes: [reason, signal]
      sum: {value_type: int, monotonic: true}
