# Reads an AKS cluster's kube-apiserver log from an event hub, through its Kafka
# endpoint. Not tried against Azure: see docs/clusters.md.
# It reads the audit log too, if the category kube-audit is sent to the same hub.
# Run only one: a cluster's lines are spread over the hub's partitions.
# Set EVENTHUB_NAMESPACE, EVENTHUB_NAME, EVENTHUB_CONNECTION_STRING and OTLP_ENDPOINT.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  kafka: &kafka
    brokers: ["${env:EVENTHUB_NAMESPACE}.servicebus.windows.net:9093"]
    group_id: klogtrace
    use_leader_epoch: false
    tls:
      insecure: false
    auth:
      sasl:
        mechanism: PLAIN
        username: $$ConnectionString
        password: ${env:EVENTHUB_CONNECTION_STRING}
    logs:
      topics: ["${env:EVENTHUB_NAME}"]
      encoding: azure_resource_logs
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
    close_at_shutdown: ${env:CLOSE_AT_SHUTDOWN:-false}
  klog_trace: &lines
    # Each line is a record, and a block's lines may come in different messages.
    force_flush_period: 30s
  klog_trace/incidents: *lines

processors:
  apiserver_diagnosis:

exporters:
  prometheus:
    endpoint: ${env:METRICS_ENDPOINT:-localhost:8889}
    without_scope_info: true
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    # The receiver waits and tries again, and the event hub is the buffer. A queue would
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
