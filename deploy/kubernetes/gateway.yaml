# The gateway's collector. It gets the spans and records of every node, and finds the incidents.
# The variables come from kustomization.yaml and gateway-deployment.yaml.
#
# It forwards nothing but incidents. So it refuses nothing while the backend is down, and alerts go on.

extensions:
  file_storage:
    directory: /var/lib/klogtrace
  health_check:
    endpoint: "[${env:POD_IP}]:13133"

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: "[${env:POD_IP}]:4317"

connectors:
  apiserver_incidents:
    storage: file_storage
    # The folder is an emptyDir, which a new pod does not get. With a volume that outlasts the pod, remove this.
    close_at_shutdown: true

exporters:
  prometheus:
    endpoint: "[${env:POD_IP}]:8889"
    without_scope_info: true
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE}
    # The connector keeps what is refused, and tries again.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [apiserver_incidents]
    logs:
      receivers: [otlp]
      exporters: [apiserver_incidents]
    metrics:
      receivers: [apiserver_incidents]
      exporters: [prometheus]
    traces/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    # Remove this pipeline for a backend that takes no logs, such as Jaeger or Tempo.
    logs/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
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
