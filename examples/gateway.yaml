# Forwards spans and log records to an OTLP gateway that you already run.
# Set OTLP_ENDPOINT to its HOST:PORT, and CLUSTER_NAME.
#
# There is no batch processor on purpose. It accepts data that it holds only in
# memory, so the checkpoint would pass what a crash can still lose.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  apiserver_log:
    include: ["${env:APISERVER_LOG:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}"]
    start_at: beginning
    storage: file_storage
    resource:
      k8s.cluster.name: ${env:CLUSTER_NAME}

processors:
  apiserver_diagnosis:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    # headers:
    #   authorization: Bearer ${env:OTLP_TOKEN}
    # The receiver waits and tries again, and the log is the buffer. A queue would
    # drop data when a token has expired or the disk is full.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  extensions: [file_storage]
  pipelines:
    traces:
      receivers: [apiserver_log]
      processors: [apiserver_diagnosis]
      exporters: [otlp_grpc]
    logs:
      receivers: [apiserver_log]
      exporters: [otlp_grpc]
