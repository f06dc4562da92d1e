# Converts the lines that kafka-agent.yaml publishes. Run as many as you need:
# they share the partitions as one consumer group.
# Set KAFKA_BROKER and OTLP_ENDPOINT. See docs/fleets.md.

receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    group_id: klogtrace
    logs:
      topics: [apiserver-logs]
    initial_offset: earliest
    # An offset moves on only when the pipeline has taken the message, or has
    # refused it for good. Any other refusal is tried again without end.
    message_marking:
      after: true
      on_permanent_error: true
    error_backoff:
      enabled: true
      initial_interval: 500ms
      max_interval: 10s
      multiplier: 2
      max_elapsed_time: 0s

connectors:
  klog_trace:
    # A block can span two messages. With a backlog, the second waits its turn
    # behind other servers' lines, and the default of 3s would cut the block.
    force_flush_period: 5m

processors:
  apiserver_diagnosis:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    # The receiver waits and tries again, and the topic is the buffer. A queue would
    # drop data when a token has expired or the disk is full.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  pipelines:
    logs/lines:
      receivers: [kafka]
      exporters: [klog_trace]
    traces:
      receivers: [klog_trace]
      processors: [apiserver_diagnosis]
      exporters: [otlp_grpc]
    logs:
      receivers: [klog_trace]
      exporters: [otlp_grpc]
