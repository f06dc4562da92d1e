# Sends spans to Grafana Tempo's OTLP port. Tempo takes no logs, so there is no
# logs pipeline. Its search does not find the spans of an old log: see docs/backends.md.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  apiserver_log:
    include: ["${env:APISERVER_LOG:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}"]
    start_at: beginning
    storage: file_storage

processors:
  apiserver_diagnosis:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls:
      insecure: ${env:OTLP_INSECURE:-true}
    # For a Tempo with several tenants:
    # headers:
    #   X-Scope-OrgID: platform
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
