# Serves Prometheus metrics of slow requests, storage stalls, failures and restarts.
# docs/live.md lists them.
#
# Add no other exporter to this receiver's pipelines: each batch that it refuses is
# sent again, and counted again. To export too, see overlays/export-beside-metrics.yaml.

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
      - ${env:AUDIT_LOG:-/var/log/kubernetes/**/*audit*.log*}
    # Old requests would be counted as if they were happening now.
    start_at: end
    storage: file_storage
    resource:
      # The audit log has the same path on every node. With this, its instance differs.
      host.name: ${env:NODE_NAME:-}

processors:
  apiserver_diagnosis:
    storage: file_storage
  # One server span stands for each request. Steps, calls and stalls are no requests.
  filter/requests:
    error_mode: ignore
    trace_conditions:
      - span.kind != SPAN_KIND_SERVER
  transform/labels:
    error_mode: ignore
    trace_statements:
      - set(span.attributes["cause"], span.attributes["apiserver.latency.cause"]) where span.attributes["apiserver.latency.cause"] != nil
      # The detail names a webhook, or its kind, only when the cause is a webhook.
      - set(span.attributes["webhook"], span.attributes["apiserver.latency.detail"]) where span.attributes["cause"] == "webhook" and span.attributes["apiserver.latency.detail"] != nil
      - set(span.attributes["verb"], span.attributes["apiserver.request.verb"]) where span.attributes["apiserver.request.verb"] != nil
      - set(span.attributes["resource"], span.attributes["apiserver.request.resource"]) where span.attributes["apiserver.request.resource"] != nil
      - set(span.attributes["lease_kind"], span.attributes["apiserver.lease.kind"]) where span.attributes["apiserver.lease.kind"] != nil
      - set(span.attributes["reason"], span.attributes["apiserver.stall.reason"]) where span.attributes["apiserver.stall.reason"] != nil
      # No real name in Kubernetes is longer.
      - truncate_all(span.attributes, 253)
    log_statements:
      - set(log.attributes["webhook"], log.attributes["apiserver.webhook.name"]) where log.attributes["apiserver.webhook.name"] != nil
      - set(log.attributes["outcome"], log.attributes["apiserver.webhook.outcome"]) where log.attributes["apiserver.webhook.outcome"] != nil
      - set(log.attributes["operation"], log.attributes["apiserver.lease.operation"]) where log.attributes["apiserver.lease.operation"] != nil
      - set(log.attributes["api"], log.attributes["apiserver.aggregated_api.name"]) where log.attributes["apiserver.aggregated_api.name"] != nil
      - set(log.attributes["code"], log.attributes["http.response.status_code"]) where log.attributes["http.response.status_code"] != nil
      - set(log.attributes["error_type"], log.attributes["error.type"]) where log.attributes["error.type"] != nil
      - truncate_all(log.attributes, 253)
  # The version joins the resource when the server prints it, and must not start new series.
  transform/no_version:
    error_mode: ignore
    trace_statements:
      - delete_key(resource.attributes, "service.version")
    log_statements:
      - delete_key(resource.attributes, "service.version")

  # count gives a delta for each batch, with the log's times. These three add the deltas up.
  # delta_to_cumulative drops one that is out of order, so batch puts them into one
  # line, and transform/now gives them their times in that order.
  batch:
  transform/now:
    error_mode: ignore
    metric_statements:
      - set(datapoint.start_time, Now())
      - set(datapoint.time, Now())
  delta_to_cumulative:
    max_stale: 1h
    max_streams: 20000

connectors:
  forward/requests:

  span_metrics:
    namespace: klogtrace.slow_request
    dimensions:
      - name: cause
      - name: verb
      - name: resource
      - name: webhook
      - name: lease_kind
    exclude_dimensions: [span.name, span.kind, status.code, collector.instance.id]
    aggregation_cardinality_limit: 1000
    resource_metrics_key_attributes: [service.name, service.instance.id]
    histogram:
      unit: s
      explicit:
        buckets: [1s, 2s, 5s, 10s, 30s, 60s]
    # A new counter shows 0 for one interval. Scrape at least this often, or
    # increase() misses the first requests of each series.
    metrics_flush_interval: 30s

  # The same requests, for alerts. A client can make up verbs and resources until
  # the limit above is reached. No field of a request gives these labels a new value.
  span_metrics/alerts:
    namespace: klogtrace.latency_cause
    dimensions:
      - name: cause
      - name: webhook
      - name: lease_kind
    exclude_dimensions: [span.name, span.kind, status.code, collector.instance.id]
    aggregation_cardinality_limit: 1000
    resource_metrics_key_attributes: [service.name, service.instance.id]
    histogram:
      disable: true
    metrics_flush_interval: 30s

  count:
    spans:
      klogtrace.stalls:
        description: Times that storage held up several requests at once.
        conditions: [span.name == "storage stall"]
        attributes: [{key: reason, default_value: unknown}]
    logs:
      klogtrace.webhook_failures:
        description: Webhook calls that failed or were denied.
        conditions: [log.event_name == "apiserver.webhook.failure"]
        attributes: [{key: webhook, default_value: unknown}, {key: outcome, default_value: unknown}, {key: error_type, default_value: unknown}]
      klogtrace.lease_failures:
        description: Failed operations on leases.
        conditions: [log.event_name == "apiserver.lease.failure"]
        attributes: [{key: operation, default_value: unknown}, {key: error_type, default_value: unknown}]
      klogtrace.etcd_failures:
        description: Errors from etcd or its client.
        conditions: [log.event_name == "apiserver.etcd.failure"]
        attributes: [{key: error_type, default_value: unknown}]
      klogtrace.request_failures:
        description: Requests that were answered 429 or 5xx.
        conditions: ['log.event_name == "apiserver.request.failure" and log.attributes["apiserver.request.failure.repeat"] != true']
        attributes: [{key: code, default_value: unknown}]
      klogtrace.request_timeouts:
        description: Requests that timed out or lost their client.
        conditions: ['log.event_name == "apiserver.request.timeout" and log.attributes["apiserver.request.timeout.repeat"] != true']
      klogtrace.aggregated_api_failures:
        description: Errors of an unavailable APIService.
        conditions: [log.event_name == "apiserver.aggregated_api.failure"]
        attributes: [{key: api, default_value: unknown}, {key: error_type, default_value: unknown}]
      klogtrace.authentication_failures:
        description: Errors of authentication.
        conditions: [log.event_name == "apiserver.authentication.failure"]
      klogtrace.encryption_failures:
        description: Errors of encryption at rest.
        conditions: [log.event_name == "apiserver.encryption.failure"]
      klogtrace.watch_cache_failures:
        description: Errors of the watch cache.
        conditions: [log.event_name == "apiserver.watch_cache.failure"]
      klogtrace.leader_elections_lost:
        description: Times that a component gave up its lease and ended.
        conditions: [log.event_name == "apiserver.leader_election.lost"]
      klogtrace.restarts:
        description: Starts of a component.
        conditions: [log.event_name == "apiserver.process.start"]

exporters:
  prometheus:
    endpoint: ${env:METRICS_ENDPOINT:-localhost:8889}
    without_scope_info: true
    # The same as max_stale above.
    metric_expiration: 1h

service:
  extensions: [file_storage]
  pipelines:
    traces:
      receivers: [apiserver_log]
      processors: [apiserver_diagnosis, transform/labels, transform/no_version]
      exporters: [forward/requests, count]
    traces/requests:
      receivers: [forward/requests]
      processors: [filter/requests]
      exporters: [span_metrics, span_metrics/alerts]
    logs:
      receivers: [apiserver_log]
      processors: [transform/labels, transform/no_version]
      exporters: [count]
    metrics:
      receivers: [span_metrics, span_metrics/alerts]
      exporters: [prometheus]
    metrics/counts:
      receivers: [count]
      processors: [batch, transform/now, delta_to_cumulative]
      exporters: [prometheus]
