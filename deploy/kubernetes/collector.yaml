# The DaemonSet's collector. The variables come from kustomization.yaml and daemonset.yaml.

extensions:
  file_storage:
    directory: /var/lib/klogtrace
  health_check:
    endpoint: "[${env:POD_IP}]:13133"

receivers:
  # Checkpoints are stored under this name. With another, every log is read again.
  apiserver_log: &logs
    # A pattern that matches nothing does no harm.
    include:
      - ${env:APISERVER_LOG:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}
      - ${env:ETCD_LOG:-/var/log/pods/kube-system_etcd-*/etcd/*.log*}
      - ${env:CONTROLLER_MANAGER_LOG:-/var/log/pods/kube-system_kube-controller-manager-*/kube-controller-manager/*.log*}
      - ${env:SCHEDULER_LOG:-/var/log/pods/kube-system_kube-scheduler-*/kube-scheduler/*.log*}
      - ${env:AUDIT_LOG:-/var/log/kubernetes/**/*audit*.log*}
    # If the checkpoint is ever lost, this repeats data instead of skipping it.
    start_at: beginning
    storage: file_storage
    resource:
      k8s.cluster.name: ${env:CLUSTER_NAME}
      host.name: ${env:NODE_NAME}
  # It reads the logs by itself, so that incidents are found while the other waits for the backend.
  apiserver_log/incidents: *logs

# There is no batch processor on purpose. It accepts data that it holds only in
# memory, so the checkpoint would pass what a crash can still lose.
processors:
  # It refuses data above 300 MiB, and the receiver then waits.
  memory_limiter:
    check_interval: 1s
    limit_mib: 400
    spike_limit_mib: 100
  apiserver_diagnosis:
    storage: file_storage

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE}
    # The receiver waits and tries again, and the log is the buffer. A queue would
    # drop data when a token has expired or the disk is full.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false
  otlp_grpc/gateway:
    endpoint: ${env:GATEWAY_ENDPOINT}
    tls:
      insecure: ${env:GATEWAY_INSECURE}
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [apiserver_log]
      processors: [memory_limiter, apiserver_diagnosis]
      exporters: [otlp_grpc]
    # Remove this pipeline for a backend that takes no logs, such as Jaeger or Tempo.
    logs:
      receivers: [apiserver_log]
      processors: [memory_limiter]
      exporters: [otlp_grpc]
    traces/incidents:
      receivers: [apiserver_log/incidents]
      processors: [memory_limiter]
      exporters: [otlp_grpc/gateway]
    logs/incidents:
      receivers: [apiserver_log/incidents]
      processors: [memory_limiter]
      exporters: [otlp_grpc/gateway]
  telemetry:
    # The exporter logs an error at each try.
    logs:
      disable_stacktrace: true
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:POD_IP}
                port: 8888
                without_scope_info: true
                without_type_suffix: true
                without_units: true
