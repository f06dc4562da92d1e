# Forwards spans and log records without the names of users, objects and namespaces,
# client addresses, URLs and error texts. Set OTLP_ENDPOINT to HOST:PORT.
#
# It lists what to keep, because any Kubernetes release can print a new field.
# That is enough for a gateway to find the incidents.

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
      k8s.cluster.name: ${env:CLUSTER_NAME:-}
      host.name: ${env:NODE_NAME:-}

processors:
  apiserver_diagnosis:
    storage: file_storage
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
        "http.request.method", "network.protocol.version", "db.system.name", "error.type",
        "klog.field.verb", "klog.field.operation", "klog.field.resource", "klog.field.type", "klog.field.compact-revision",
        "apiserver.request.measured", "apiserver.storage.work", "url.path",
        "apiserver.failure.webhook", "apiserver.failure.webhook_error_type", "apiserver.failure.from_etcd",
        "apiserver.pause.starved", "apiserver.heavy_client.requests", "apiserver.heavy_client.whole_lists",
        "apiserver.heavy_client.throttled", "apiserver.heavy_client.share", "apiserver.heavy_client.final",
        "apiserver.heavy_client.writes", "apiserver.heavy_client.bystanders"])
      - delete_key(span.attributes, "url.path") where not IsMatch(span.attributes["url.path"], "^/(readyz|livez|healthz)$$")
      # A status message quotes the error, and errors quote names.
      - set(span.status.message, "")
      - set(span.status.message, span.attributes["error.type"]) where span.attributes["error.type"] != nil
    log_statements:
      - >-
        keep_keys(log.attributes, [
        "log.record.uid", "code.file.path", "code.line.number", "klog.trace.id", "apiserver.audit_id",
        "apiserver.webhook.name", "apiserver.webhook.outcome", "apiserver.lease.operation",
        "apiserver.aggregated_api.name", "apiserver.flow_control.priority_level", "http.response.status_code",
        "http.request.method", "error.type",
        "apiserver.problem.kind", "apiserver.problem.reason", "klog.field.took", "apiserver.request.timeout.repeat", "apiserver.request.failure.repeat",
        "apiserver.process.restart", "apiserver.process.told_late", "apiserver.process.failed_start",
        "apiserver.lease.webhook", "apiserver.lease.first_start", "apiserver.refusals.count", "apiserver.refusals.first",
        "apiserver.request.source", "apiserver.request.verb", "apiserver.request.group", "apiserver.request.version",
        "apiserver.request.resource", "apiserver.request.subresource", "apiserver.refusals.of_most",
        "klog.field.local-member-id", "klog.field.peer-id", "klog.field.remote-peer-id", "klog.field.remote-member-id",
        "klog.field.added-peer-id", "klog.field.exceeded-duration", "klog.field.error"])
      # How a connection ended tells a member of etcd that is down from one that is cut off.
      - delete_key(log.attributes, "klog.field.error") where not IsMatch(log.attributes["klog.field.error"], "connection refused|connection reset|EOF")
      - replace_pattern(log.attributes["klog.field.error"], "(?s)^.*(connection refused|connection reset|EOF).*$$", "$$1")
      # A body is free text. The file and line still tell which message it was.
      # What the members of etcd say about each other stays, unless it has a URL.
      - set(log.body, "redacted") where log.event_name != "apiserver.etcd.membership" or IsMatch(log.body, "://")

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
