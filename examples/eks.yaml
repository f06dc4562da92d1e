# Reads an EKS cluster's control-plane logs from CloudWatch Logs. It needs a
# collector built with the aws_cloudwatch receiver, and has not been tried
# against AWS: see docs/clusters.md.
# Set AWS_REGION and OTLP_ENDPOINT. READ_AUDIT_LOG=true also reads the audit log.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  aws_cloudwatch:
    region: ${env:AWS_REGION}
    storage: file_storage
    logs:
      poll_interval: 1m
      # Without it, the first poll begins in 1970.
      initial_lookback: 1h
      groups:
        named:
          # Put your cluster's name here.
          /aws/eks/my-cluster/cluster:
            # The API server, the controller manager and the scheduler. A second prefix would miss events.
            prefixes: [kube-]

connectors:
  klog_trace:
  apiserver_incidents:

processors:
  apiserver_diagnosis:
  # The prefix also matches the audit streams, and the receiver cannot leave them out.
  # They are dropped unless asked for, because they bring the names of users.
  filter/audit:
    error_mode: ignore
    log_conditions:
      - not ${env:READ_AUDIT_LOG:-false} and IsMatch(resource.attributes["cloudwatch.log.stream"], "^kube-apiserver-audit-")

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
      # A refusal ends the receiver's poll, so a full queue waits instead.
      block_on_overflow: true
    retry_on_failure:
      max_elapsed_time: 0s

service:
  extensions: [file_storage]
  pipelines:
    logs/lines:
      receivers: [aws_cloudwatch]
      processors: [filter/audit]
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
