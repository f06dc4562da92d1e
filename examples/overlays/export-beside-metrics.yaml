# Adds the export of spans and log records to span-metrics.yaml. Set OTLP_ENDPOINT to HOST:PORT.
#
#   otelcol-klogtrace --config examples/span-metrics.yaml --config examples/overlays/export-beside-metrics.yaml

receivers:
  # A receiver sends a refused batch again to all of its pipelines. With one of
  # its own, the export neither inflates the counts nor holds them up.
  apiserver_log/export:
    include:
      - ${env:APISERVER_LOG:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}
      - ${env:ETCD_LOG:-/var/log/pods/kube-system_etcd-*/etcd/*.log*}
      - ${env:CONTROLLER_MANAGER_LOG:-/var/log/pods/kube-system_kube-controller-manager-*/kube-controller-manager/*.log*}
      - ${env:SCHEDULER_LOG:-/var/log/pods/kube-system_kube-scheduler-*/kube-scheduler/*.log*}
      - ${env:AUDIT_LOG:-/var/log/kubernetes/**/*audit*.log*}
    start_at: beginning
    storage: file_storage

processors:
  # Its state is stored under its name, so each pipeline needs its own.
  apiserver_diagnosis/export:
    storage: file_storage

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    # The receiver waits and tries again, and the log is the buffer. A queue would
    # drop data when a token has expired or the disk is full.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  pipelines:
    traces/export:
      receivers: [apiserver_log/export]
      processors: [apiserver_diagnosis/export]
      exporters: [otlp_grpc]
    logs/export:
      receivers: [apiserver_log/export]
      exporters: [otlp_grpc]
