type: apiserver_log
display_name: API Server Log Receiver
description: Tails kube-apiserver's log, and emits its Trace blocks as spans and its errors as log records.
github_project: klogtrace/klogtrace

status:
  class: receiver
  disable_codecov_badge: true
  stability:
    alpha: [traces, logs]

tests:
  config:
    include: [testdata/none.log]

attributes:
  reason:
    description: Why the lines were skipped.
    type: string
    enum: [below_severity, webhook_echo, not_klog, below_duration, line_too_long, block_too_large, block_too_deep, too_many_sources, audit_incomplete, audit_not_read]
  signal:
    description: The kind of item.
    type: string
    enum: [traces, logs]

telemetry:
  metrics:
    apiserver_log_blocks:
      enabled: true
      stability: alpha
      description: Trace blocks that were read.
      unit: "{block}"
      sum: {value_type: int, monotonic: true}
    apiserver_log_dropped_items:
      enabled: true
      stability: alpha
      description: Spans and log records that the pipeline refused for good.
      unit: "{item}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    apiserver_log_fragments:
      enabled: true
      stability: alpha
      description: Runs of a block's lines that gave no spans, because its first line is missing or they are damaged.
      unit: "{fragment}"
      sum: {value_type: int, monotonic: true}
    apiserver_log_incomplete_blocks:
      enabled: true
      stability: alpha
      description: Trace blocks that were cut off.
      unit: "{block}"
      sum: {value_type: int, monotonic: true}
    apiserver_log_skipped_lines:
      enabled: true
      stability: alpha
      description: Lines that gave neither a span nor a log record.
      unit: "{line}"
      attributes: [reason]
      sum: {value_type: int, monotonic: true}
