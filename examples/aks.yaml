# Reads an AKS cluster's kube-apiserver log from an event hub, through its Kafka
# endpoint. Not tried against Azure: see docs/managed-clusters.md.
# It reads the audit log too, if the category kube-audit is sent to the same hub.
# Set EVENTHUB_NAMESPACE, EVENTHUB_NAME, EVENTHUB_CONNECTION_STRING and OTLP_ENDPOINT.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  kafka:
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

connectors:
  klog_trace:
    # Each line is a record, and a block's lines may come in different messages.
    force_flush_period: 30s

processors:
  apiserver_diagnosis:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    # Data waits on disk, and is tried again for as long as the backend is away.
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 268435456
    retry_on_failure:
      max_elapsed_time: 0s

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
