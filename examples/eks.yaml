# Reads an EKS cluster's control-plane logs from CloudWatch Logs. It needs a
# collector built with the aws_cloudwatch receiver, and has not been tried
# against AWS: see docs/clusters.md.
# Set AWS_REGION and OTLP_ENDPOINT. READ_AUDIT_LOG=true also reads the audit log.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  aws_cloudwatch: &logs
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
  # It reads the same lines by itself, so that incidents are found while the other waits for the backend.
  aws_cloudwatch/incidents: *logs

connectors:
  klog_trace: &lines
    # After a refusal the receiver would skip the rest of a millisecond, which is often a block.
    wait_for_pipelines: true
  klog_trace/incidents: *lines
  apiserver_incidents:
    storage: file_storage
    close_at_shutdown: ${env:CLOSE_AT_SHUTDOWN:-false}

processors:
  apiserver_diagnosis:
    storage: file_storage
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
    # The connector waits and tries again, and CloudWatch is the buffer. A queue would
    # drop data when a token has expired or the disk is full.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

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
    logs/lines-for-incidents:
      receivers: [aws_cloudwatch/incidents]
      processors: [filter/audit]
      exporters: [klog_trace/incidents]
    traces/for-incidents:
      receivers: [klog_trace/incidents]
      exporters: [apiserver_incidents]
    logs/for-incidents:
      receivers: [klog_trace/incidents]
      exporters: [apiserver_incidents]
    traces/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    logs/incidents:
      receivers: [apiserver_incidents]
      exporters: [otlp_grpc]
    metrics:
      receivers: [apiserver_incidents]
      exporters: [prometheus]
