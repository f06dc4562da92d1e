# Forwards spans and log records without the names of users, objects and namespaces,
# client addresses, URLs and error texts. Set OTLP_ENDPOINT to HOST:PORT.
#
# It lists what to keep, because any Kubernetes release can print a new field.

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
  # It stands after apiserver_diagnosis, which reads names to tell leases apart.
  transform/redact:
    # An error must hold the data back, not let it through as it is.
    error_mode: propagate
    trace_statements:
      - >-
        keep_keys(span.attributes, [
        "klog.trace.part", "klog.trace.id", "klog.trace.incomplete", "klog.trace.printed_duration_ms",
        "klog.field.count", "klog.field.len", "klog.field.limit", "klog.field.size",
        "apiserver.audit_id", "apiserver.request.verb", "apiserver.request.group", "apiserver.request.version",
        "apiserver.request.resource", "apiserver.request.subresource", "apiserver.request.scope",
        "apiserver.webhook.name", "apiserver.webhook.configuration", "apiserver.webhook.type", "apiserver.webhook.outcome",
        "apiserver.latency.cause", "apiserver.latency.share", "apiserver.latency.detail",
        "apiserver.step.phase", "apiserver.lease.kind", "apiserver.stall.requests", "apiserver.stall.reason",
        "apiserver.request.source", "apiserver.request.call_span_ids", "apiserver.step.estimated",
        "apiserver.flow_control.priority_level", "http.response.status_code", "peer.service",
        "http.request.method", "network.protocol.version", "db.system.name", "error.type"])
      # A status message quotes the error, and errors quote names.
      - set(span.status.message, "")
      - set(span.status.message, span.attributes["error.type"]) where span.attributes["error.type"] != nil
    log_statements:
      - >-
        keep_keys(log.attributes, [
        "log.record.uid", "code.file.path", "code.line.number", "klog.trace.id", "apiserver.audit_id",
        "apiserver.webhook.name", "apiserver.webhook.outcome", "apiserver.lease.operation",
        "apiserver.aggregated_api.name", "apiserver.flow_control.priority_level", "http.response.status_code",
        "http.request.method", "error.type"])
      # A body is free text. The file and line still tell which message it was.
      - set(log.body, "redacted")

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
  extensions: [file_storage]
  pipelines:
    traces:
      receivers: [apiserver_log]
      processors: [apiserver_diagnosis, transform/redact]
      exporters: [otlp_grpc]
    logs:
      receivers: [apiserver_log]
      processors: [transform/redact]
      exporters: [otlp_grpc]
