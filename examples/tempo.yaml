# Sends spans to Grafana Tempo's OTLP port. Search the service control-plane for the incidents.
# Tempo takes no logs, so the records only go into those.
# Its search does not find the spans of an old log: see docs/start.md.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  apiserver_log:
    include:
      - ${env:APISERVER_LOG:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}
      - ${env:ETCD_LOG:-/var/log/pods/kube-system_etcd-*/etcd/*.log*}
      - ${env:CONTROLLER_MANAGER_LOG:-/var/log/pods/kube-system_kube-controller-manager-*/kube-controller-manager/*.log*}
      - ${env:SCHEDULER_LOG:-/var/log/pods/kube-system_kube-scheduler-*/kube-scheduler/*.log*}
    start_at: beginning
    storage: file_storage

processors:
  apiserver_diagnosis:
    storage: file_storage

connectors:
  # It needs all logs of a cluster. With several nodes, run it in a gateway: see deploy/kubernetes.
  apiserver_incidents:
    storage: file_storage
    close_at_shutdown: ${env:CLOSE_AT_SHUTDOWN:-false}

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
      exporters: [apiserver_incidents, otlp_grpc]
    logs:
      receivers: [apiserver_log]
      exporters: [apiserver_incidents]
    traces/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
