# Forwards spans and log records to an OTLP gateway that you already run.
# Set OTLP_ENDPOINT to its HOST:PORT, and CLUSTER_NAME.
# For incidents, let that run the apiserver_incidents connector, as deploy/kubernetes/gateway.yaml does.
#
# There is no batch processor on purpose. It accepts data that it holds only in
# memory, so the checkpoint would pass what a crash can still lose.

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
    resource:
      k8s.cluster.name: ${env:CLUSTER_NAME}
      host.name: ${env:NODE_NAME:-}

processors:
  apiserver_diagnosis:
    storage: file_storage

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
