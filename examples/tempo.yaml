# Sends spans to Grafana Tempo's OTLP port. Tempo takes no logs, so there is no
# logs pipeline. Its search does not find the spans of an old log: see docs/backends.md.
#
# On Tempo 2.x, put this into Tempo's own configuration. Without it, spans over
# the rate limit are refused for good, and the exporter drops them.
#
#   distributor:
#     retry_after_on_resource_exhausted: 5s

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
    traces:
      receivers: [apiserver_log]
      processors: [apiserver_diagnosis]
      exporters: [otlp_grpc]
