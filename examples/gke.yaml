# Reads a GKE cluster's API server log from a Pub/Sub subscription. It needs a
# collector built with the googlecloudpubsub receiver and its encoding, and has
# not been tried against Google Cloud: see docs/clusters.md.
# Run only one for each subscription: incidents need all lines of a cluster.
# Set GCP_PROJECT, PUBSUB_SUBSCRIPTION and OTLP_ENDPOINT.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true
  # Each message becomes a record with the entry's JSON as its body, which klog_trace reads.
  text_encoding:

receivers:
  googlecloudpubsub:
    project: ${env:GCP_PROJECT}
    subscription: projects/${env:GCP_PROJECT}/subscriptions/${env:PUBSUB_SUBSCRIPTION}
    encoding: text_encoding

connectors:
  klog_trace:
  apiserver_incidents:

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
    # Data waits on disk, and is tried again for as long as the backend is away.
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 268435456
      # The receiver acknowledges even what is refused, so a full queue must wait.
      block_on_overflow: true
    retry_on_failure:
      max_elapsed_time: 0s

service:
  extensions: [file_storage, text_encoding]
  pipelines:
    logs/lines:
      receivers: [googlecloudpubsub]
      exporters: [klog_trace]
    traces:
      receivers: [klog_trace]
      processors: [apiserver_diagnosis]
      exporters: [apiserver_incidents, otlp_grpc]
    logs:
      receivers: [klog_trace]
      exporters: [apiserver_incidents, otlp_grpc]
    traces/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    logs/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    metrics:
      receivers: [apiserver_incidents]
      exporters: [prometheus]
