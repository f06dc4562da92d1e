# Reads a GKE cluster's API server log from a Pub/Sub subscription. It needs a
# collector built with the googlecloudpubsub receiver and its encoding, and has
# not been tried against Google Cloud: see docs/clusters.md.
# Run only one for each subscription: incidents need all lines of a cluster.
# Set GCP_PROJECT, PUBSUB_SUBSCRIPTION and OTLP_ENDPOINT. The topic needs a second
# subscription, whose name is that of the first with "-incidents" added.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true
  # Each message becomes a record with the entry's JSON as its body, which klog_trace reads.
  text_encoding:

receivers:
  googlecloudpubsub: &pubsub
    project: ${env:GCP_PROJECT}
    subscription: projects/${env:GCP_PROJECT}/subscriptions/${env:PUBSUB_SUBSCRIPTION}
    encoding: text_encoding
  # It reads the same lines by itself, so that incidents are found while the other waits for the backend.
  googlecloudpubsub/incidents:
    <<: *pubsub
    subscription: projects/${env:GCP_PROJECT}/subscriptions/${env:PUBSUB_SUBSCRIPTION}-incidents

connectors:
  klog_trace: &lines
    # The receiver acknowledges even what is refused.
    wait_for_pipelines: true
  klog_trace/incidents: *lines
  apiserver_incidents:
    storage: file_storage
    close_at_shutdown: ${env:CLOSE_AT_SHUTDOWN:-false}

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
    # The connector waits and tries again, and the subscription is the buffer. A queue would
    # drop data when a token has expired or the disk is full.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  extensions: [file_storage, text_encoding]
  pipelines:
    logs/lines:
      receivers: [googlecloudpubsub]
      exporters: [klog_trace]
    traces:
      receivers: [klog_trace]
      processors: [apiserver_diagnosis]
      exporters: [otlp_grpc]
    logs:
      receivers: [klog_trace]
      exporters: [otlp_grpc]
    logs/lines-for-incidents:
      receivers: [googlecloudpubsub/incidents]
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
