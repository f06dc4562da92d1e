# Alerts on the metrics of the apiserver_incidents connector, and on the collector's own.
groups:
  - name: control-plane-incidents
    # By default, an alert could wait a minute for its rule.
    interval: 5s
    rules:
      # One alert for each incident that follows from no other, with that incident's severity.
      # The value is the log's own time, so a backlog pages nobody. Ten minutes outlast the
      # connector's delay, and the kubelet's longest wait before a restart. For a program that stays down, the value goes on.
      # While a cluster has no series, as when the gateway restarts, an alert that fires keeps its last value.
      - alert: ControlPlaneIncident
        expr: |
          time() - max by (cluster, kind, reason, severity, subject) (
            klogtrace_incident_last_seen_timestamp_seconds{severity=~"warning|critical"}
            or (
              last_over_time(klogtrace_incident_last_seen_timestamp_seconds[10m])
              and on (cluster, kind, reason, severity, subject) ALERTS{alertname="ControlPlaneIncident"}
              unless on (cluster) klogtrace_incident_last_seen_timestamp_seconds
            )
          ) < 600
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $labels.kind }}{{ with $labels.reason }} ({{ . }}){{ end }}: {{ $labels.subject }}"
          description: Its last sign was {{ $value | humanizeDuration }} ago. Search the records named apiserver.incident, or, once it is over, the traces of the service control-plane.
          runbook_url: https://github.com/klogtrace/klogtrace/blob/main/docs/runbook.md#{{ $labels.kind }}

  # For dashboards, and for alerts of your own on the counters of ../span-metrics.yaml.
  - name: control-plane-counts
    rules:
      # These counters appear with their first events, above zero, which increase()
      # would miss. So all of a new series counts as its increase. So does all of one that has
      # just come back: it has a gap, after the hour without a change in which it expired.
      - record: klogtrace:webhook_failures:increase5m
        expr: |
          (klogtrace_webhook_failures_total unless last_over_time(klogtrace_webhook_failures_total[5m] offset 5m))
          or (klogtrace_webhook_failures_total and count_over_time(klogtrace_webhook_failures_total[5m:15s]) < 20
            and changes(klogtrace_webhook_failures_total[55m] offset 5m) == 0 and last_over_time(klogtrace_webhook_failures_total[5m] offset 1h))
          or increase(klogtrace_webhook_failures_total[5m])
      - record: klogtrace:lease_failures:increase5m
        expr: |
          (klogtrace_lease_failures_total unless last_over_time(klogtrace_lease_failures_total[5m] offset 5m))
          or (klogtrace_lease_failures_total and count_over_time(klogtrace_lease_failures_total[5m:15s]) < 20
            and changes(klogtrace_lease_failures_total[55m] offset 5m) == 0 and last_over_time(klogtrace_lease_failures_total[5m] offset 1h))
          or increase(klogtrace_lease_failures_total[5m])
      - record: klogtrace:etcd_failures:increase5m
        expr: |
          (klogtrace_etcd_failures_total unless last_over_time(klogtrace_etcd_failures_total[5m] offset 5m))
          or (klogtrace_etcd_failures_total and count_over_time(klogtrace_etcd_failures_total[5m:15s]) < 20
            and changes(klogtrace_etcd_failures_total[55m] offset 5m) == 0 and last_over_time(klogtrace_etcd_failures_total[5m] offset 1h))
          or increase(klogtrace_etcd_failures_total[5m])
      - record: klogtrace:request_failures:increase5m
        expr: |
          (klogtrace_request_failures_total unless last_over_time(klogtrace_request_failures_total[5m] offset 5m))
          or (klogtrace_request_failures_total and count_over_time(klogtrace_request_failures_total[5m:15s]) < 20
            and changes(klogtrace_request_failures_total[55m] offset 5m) == 0 and last_over_time(klogtrace_request_failures_total[5m] offset 1h))
          or increase(klogtrace_request_failures_total[5m])
      - record: klogtrace:aggregated_api_failures:increase5m
        expr: |
          (klogtrace_aggregated_api_failures_total unless last_over_time(klogtrace_aggregated_api_failures_total[5m] offset 5m))
          or (klogtrace_aggregated_api_failures_total and count_over_time(klogtrace_aggregated_api_failures_total[5m:15s]) < 20
            and changes(klogtrace_aggregated_api_failures_total[55m] offset 5m) == 0 and last_over_time(klogtrace_aggregated_api_failures_total[5m] offset 1h))
          or increase(klogtrace_aggregated_api_failures_total[5m])
      - record: klogtrace:encryption_failures:increase5m
        expr: |
          (klogtrace_encryption_failures_total unless last_over_time(klogtrace_encryption_failures_total[5m] offset 5m))
          or (klogtrace_encryption_failures_total and count_over_time(klogtrace_encryption_failures_total[5m:15s]) < 20
            and changes(klogtrace_encryption_failures_total[55m] offset 5m) == 0 and last_over_time(klogtrace_encryption_failures_total[5m] offset 1h))
          or increase(klogtrace_encryption_failures_total[5m])
      - record: klogtrace:leader_elections_lost:increase5m
        expr: |
          (klogtrace_leader_elections_lost_total unless last_over_time(klogtrace_leader_elections_lost_total[5m] offset 5m))
          or (klogtrace_leader_elections_lost_total and count_over_time(klogtrace_leader_elections_lost_total[5m:15s]) < 20
            and changes(klogtrace_leader_elections_lost_total[55m] offset 5m) == 0 and last_over_time(klogtrace_leader_elections_lost_total[5m] offset 1h))
          or increase(klogtrace_leader_elections_lost_total[5m])
      - record: klogtrace:stalls:increase5m
        expr: |
          (klogtrace_stalls_total unless last_over_time(klogtrace_stalls_total[5m] offset 5m))
          or (klogtrace_stalls_total and count_over_time(klogtrace_stalls_total[5m:15s]) < 20
            and changes(klogtrace_stalls_total[55m] offset 5m) == 0 and last_over_time(klogtrace_stalls_total[5m] offset 1h))
          or increase(klogtrace_stalls_total[5m])
      - record: klogtrace:restarts:increase30m
        expr: |
          (klogtrace_restarts_total unless last_over_time(klogtrace_restarts_total[30m] offset 30m))
          or (klogtrace_restarts_total and last_over_time((count_over_time(klogtrace_restarts_total[5m:15s]) < 20
            and changes(klogtrace_restarts_total[55m] offset 5m) == 0 and last_over_time(klogtrace_restarts_total[5m] offset 1h) and klogtrace_restarts_total)[25m:1m]))
          or increase(klogtrace_restarts_total[30m])

  - name: klogtrace
    rules:
      # Every collector has the series of receivers and exporters. These are the ones that run a part of klogtrace.
      - record: klogtrace:collectors
        expr: group by (job, instance) ({__name__=~"otelcol_(apiserver_(log|diagnosis|incidents)|klog_trace)_.+"})

      - alert: KlogtraceIsBlind
        # A healthy API server can be silent for an hour.
        expr: |
          (otelcol_apiserver_log_read_bytes unless on (instance) otelcol_fileconsumer_open_files > 0)
          or otelcol_apiserver_log_read_bytes == otelcol_apiserver_log_read_bytes offset 6h
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The collector {{ $labels.instance }} reads no log, so it can raise no alert.
          description: Check that its patterns match the control plane's logs, and that it may read them.

      - alert: KlogtraceFindsNoIncidents
        expr: absent(klogtrace_clusters)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No apiserver_incidents connector is scraped, so no incident can raise an alert.
          description: Check that the gateway runs, and that Prometheus scrapes its port 8889.

      - alert: KlogtraceMissesIncidents
        expr: increase(otelcol_apiserver_incidents_missed_items{reason=~"future|too_many_clusters"}[15m]) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: The gateway {{ $labels.instance }} keeps getting data that it cannot judge ({{ $labels.reason }}).
          description: Check the servers' clocks and time zones, or run more gateways.

      - alert: KlogtraceDropsData
        # These counters may first appear above zero, which increase() would miss.
        # An exporter drops only behind a queue. Without one, the receiver sends the batch again.
        expr: |
          (otelcol_apiserver_log_dropped_items > 0 unless otelcol_apiserver_log_dropped_items == otelcol_apiserver_log_dropped_items offset 10m)
          or (otelcol_apiserver_incidents_dropped_items > 0 unless otelcol_apiserver_incidents_dropped_items == otelcol_apiserver_incidents_dropped_items offset 10m)
          or ((otelcol_exporter_send_failed_spans > 0 unless otelcol_exporter_send_failed_spans == otelcol_exporter_send_failed_spans offset 10m)
            and on (instance, exporter) otelcol_exporter_queue_capacity and on (job, instance) klogtrace:collectors)
          or ((otelcol_exporter_send_failed_log_records > 0 unless otelcol_exporter_send_failed_log_records == otelcol_exporter_send_failed_log_records offset 10m)
            and on (instance, exporter) otelcol_exporter_queue_capacity and on (job, instance) klogtrace:collectors)
        labels:
          severity: warning
        annotations:
          summary: The collector {{ $labels.instance }} dropped data that was refused for good.
          description: Its log has the reason.

      - alert: KlogtraceCannotDeliver
        # Where a connector tries again by itself, no receiver sees the refusal. An exporter without a queue does.
        expr: |
          (increase(otelcol_receiver_refused_spans[2m]) > 0 or increase(otelcol_receiver_refused_log_records[2m]) > 0
            or on (job, instance) ((increase(otelcol_exporter_send_failed_spans[2m]) > 0 or increase(otelcol_exporter_send_failed_log_records[2m]) > 0)
              unless on (instance, exporter) otelcol_exporter_queue_capacity))
          and on (job, instance) klogtrace:collectors
          unless on (instance) increase(otelcol_apiserver_log_dropped_items[2m]) > 0
          unless on (instance) increase(otelcol_apiserver_incidents_dropped_items[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The collector {{ $labels.instance }} cannot deliver.
          description: Its log has the reason, such as an expired token. Logs that rotation removes while it waits are lost.

      - alert: KlogtraceQueueFillsUp
        expr: otelcol_exporter_queue_size / otelcol_exporter_queue_capacity > 0.5 and on (job, instance) klogtrace:collectors
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The queue of the collector {{ $labels.instance }} is over half full.
          description: When it is full, reading stops, and logs that the kubelet then removes are lost.
