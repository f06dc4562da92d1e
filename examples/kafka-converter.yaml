# Converts the lines that kafka-agent.yaml publishes. Run as many as you need:
# they share the partitions in consumer groups.
# Set KAFKA_BROKER and OTLP_ENDPOINT. See docs/clusters.md.
# Give each a STATE_DIR of its own that ends with its pod, such as an emptyDir.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  kafka: &kafka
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
  # It reads the same lines by itself, so that incidents are found while the other waits for the backend.
  kafka/incidents:
    <<: *kafka
    group_id: klogtrace-incidents

connectors:
  apiserver_incidents:
    storage: file_storage
    # After a shutdown, another converter gets the clusters.
    close_at_shutdown: true
  klog_trace: &lines
    # A block can span two messages. With a backlog, the second waits its turn
    # behind other servers' lines, and the default of 3s would cut the block.
    force_flush_period: 5m
  klog_trace/incidents: *lines

processors:
  apiserver_diagnosis:
  # The agent keeps the node out of the resource, which is the message key.
  transform/node:
    error_mode: ignore
    log_statements:
      - set(resource.attributes["k8s.node.name"], log.attributes["k8s.node.name"]) where log.attributes["k8s.node.name"] != nil

exporters:
  prometheus:
    endpoint: ${env:METRICS_ENDPOINT:-localhost:8889}
    without_scope_info: true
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
  extensions: [file_storage]
  pipelines:
    logs/lines:
      receivers: [kafka]
      processors: [transform/node]
      exporters: [klog_trace]
    traces:
      receivers: [klog_trace]
      processors: [apiserver_diagnosis]
      exporters: [otlp_grpc]
    logs:
      receivers: [klog_trace]
      exporters: [otlp_grpc]
    logs/lines-for-incidents:
      receivers: [kafka/incidents]
      processors: [transform/node]
      exporters: [klog_trace/incidents]
    traces/for-incidents:
      receivers: [klog_trace/incidents]
      exporters: [apiserver_incidents]
    logs/for-incidents:
      receivers: [klog_trace/incidents]
      exporters: [apiserver_incidents]
    traces/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    logs/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    metrics:
      receivers: [apiserver_incidents]
      exporters: [prometheus]
