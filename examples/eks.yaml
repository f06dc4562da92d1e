# Reads an EKS cluster's kube-apiserver log from CloudWatch Logs. It needs a
# collector built with the aws_cloudwatch receiver, and has not been tried
# against AWS: see docs/managed-clusters.md.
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
            prefixes: [kube-apiserver-]

connectors:
  klog_trace:

processors:
  apiserver_diagnosis:
  # The prefix also matches the audit streams, and the receiver cannot leave them out.
  # They are dropped unless asked for, because they bring the names of users.
  filter/audit:
    error_mode: ignore
    log_conditions:
      - not ${env:READ_AUDIT_LOG:-false} and IsMatch(resource.attributes["cloudwatch.log.stream"], "^kube-apiserver-audit-")

exporters:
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
      exporters: [otlp_grpc]
    logs:
      receivers: [klog_trace]
      exporters: [otlp_grpc]
