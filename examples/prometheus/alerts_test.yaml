# Run with: promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: an incident has one alert, also when it grows graver, and that ends after it
    interval: 1m
    input_series:
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="storage_stall", reason="disk", severity="warning", subject="etcd-cp2"}
        values: _ _ 30 90 stale
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="storage_stall", reason="disk", severity="critical", subject="etcd-cp2"}
        values: _x4 150x20
    alert_rule_test:
      - eval_time: 2m
        alertname: ControlPlaneIncident
        exp_alerts:
          - exp_labels: {cluster: prod, kind: storage_stall, reason: disk, severity: warning, subject: etcd-cp2}
            exp_annotations:
              summary: "prod: storage_stall (disk): etcd-cp2"
              description: Its last sign was 1m 30s ago. Search the records named apiserver.incident, or, once it is over, the traces of the service control-plane.
              runbook_url: https://github.com/klogtrace/klogtrace/blob/main/docs/runbook.md#storage_stall
      - eval_time: 5m
        alertname: ControlPlaneIncident
        exp_alerts:
          - exp_labels: {cluster: prod, kind: storage_stall, reason: disk, severity: critical, subject: etcd-cp2}
            exp_annotations:
              summary: "prod: storage_stall (disk): etcd-cp2"
              description: Its last sign was 2m 30s ago. Search the records named apiserver.incident, or, once it is over, the traces of the service control-plane.
              runbook_url: https://github.com/klogtrace/klogtrace/blob/main/docs/runbook.md#storage_stall
      - eval_time: 13m
        alertname: ControlPlaneIncident

  - name: an alert goes on while the gateway is away, and one that it had replaced does not come back
    interval: 1m
    input_series:
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="storage_full", severity="warning", subject="etcd-cp1"}
        values: _ _ 30 stale
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="storage_full", severity="critical", subject="etcd-cp1"}
        values: _x3 90 150 stale
    alert_rule_test:
      - eval_time: 8m
        alertname: ControlPlaneIncident
        exp_alerts:
          - exp_labels: {cluster: prod, kind: storage_full, severity: critical, subject: etcd-cp1}
            exp_annotations:
              summary: "prod: storage_full: etcd-cp1"
              description: Its last sign was 5m 30s ago. Search the records named apiserver.incident, or, once it is over, the traces of the service control-plane.
              runbook_url: https://github.com/klogtrace/klogtrace/blob/main/docs/runbook.md#storage_full
      - eval_time: 13m
        alertname: ControlPlaneIncident

  - name: a backlog and a note page nobody, and one dead member of three is not critical
    interval: 1m
    input_series:
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="storage_full", severity="critical", subject="etcd-cp1"}
        values: _x59 600x5
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="restart", reason="planned", severity="note", subject="etcd-cp1"}
        values: _x59 3540x5
      - series: klogtrace_incident_last_seen_timestamp_seconds{cluster="prod", kind="etcd_peer_failure", severity="warning", subject="etcd-cp3"}
        values: _x59 3540x5
    alert_rule_test:
      - eval_time: 61m
        alertname: ControlPlaneIncident
        exp_alerts:
          - exp_labels: {cluster: prod, kind: etcd_peer_failure, severity: warning, subject: etcd-cp3}
            exp_annotations:
              summary: "prod: etcd_peer_failure: etcd-cp3"
              description: Its last sign was 2m 0s ago. Search the records named apiserver.incident, or, once it is over, the traces of the service control-plane.
              runbook_url: https://github.com/klogtrace/klogtrace/blob/main/docs/runbook.md#etcd_peer_failure

  - name: a collector that finds no file, or no new line, is blind
    interval: 1m
    input_series:
      - {series: 'otelcol_apiserver_log_read_bytes{instance="lost"}', values: 0x400}
      - {series: 'otelcol_apiserver_log_read_bytes{instance="stuck"}', values: 500x400}
      - {series: 'otelcol_apiserver_log_read_bytes{instance="well"}', values: 0+1x400}
      - {series: 'otelcol_fileconsumer_open_files{instance="stuck"}', values: 3x400}
      - {series: 'otelcol_fileconsumer_open_files{instance="well"}', values: 3x400}
    alert_rule_test:
      - eval_time: 15m
        alertname: KlogtraceIsBlind
        exp_alerts:
          - exp_labels: {severity: warning, instance: lost}
            exp_annotations:
              summary: The collector lost reads no log, so it can raise no alert.
              description: Check that its patterns match the control plane's logs, and that it may read them.
      - eval_time: 380m
        alertname: KlogtraceIsBlind
        exp_alerts:
          - exp_labels: {severity: warning, instance: lost}
            exp_annotations:
              summary: The collector lost reads no log, so it can raise no alert.
              description: Check that its patterns match the control plane's logs, and that it may read them.
          - exp_labels: {severity: warning, instance: stuck}
            exp_annotations:
              summary: The collector stuck reads no log, so it can raise no alert.
              description: Check that its patterns match the control plane's logs, and that it may read them.

  - name: a gateway that is gone, and one that gets data from the future
    interval: 1m
    input_series:
      - {series: 'klogtrace_clusters{instance="g"}', values: 1x30 stale}
      - {series: 'otelcol_apiserver_incidents_missed_items{instance="g", reason="future"}', values: 1+1x30}
      - {series: 'otelcol_apiserver_incidents_missed_items{instance="g", reason="late"}', values: 1+1x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: KlogtraceFindsNoIncidents
      - eval_time: 30m
        alertname: KlogtraceMissesIncidents
        exp_alerts:
          - exp_labels: {severity: warning, instance: g, reason: future}
            exp_annotations:
              summary: The gateway g keeps getting data that it cannot judge (future).
              description: Check the servers' clocks and time zones, or run more gateways.
      - eval_time: 37m
        alertname: KlogtraceFindsNoIncidents
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No apiserver_incidents connector is scraped, so no incident can raise an alert.
              description: Check that the gateway runs, and that Prometheus scrapes its port 8889.

  - name: the collector's own trouble
    interval: 1m
    input_series:
      - series: otelcol_exporter_send_failed_spans{instance="c"}
        values: _x6 40x20
      - series: otelcol_exporter_queue_size{instance="c"}
        values: 0 0 60x10
      - series: otelcol_exporter_queue_capacity{instance="c"}
        values: 100x12
      - series: otelcol_klog_trace_skipped_lines{instance="c"}
        values: 1x20
      # Another team's collector.
      - series: otelcol_exporter_send_failed_spans{instance="other"}
        values: _x6 40x20
      - series: otelcol_exporter_queue_size{instance="other"}
        values: 60x12
      - series: otelcol_exporter_queue_capacity{instance="other"}
        values: 100x12
    alert_rule_test:
      - eval_time: 4m
        alertname: KlogtraceDropsData
      - eval_time: 4m
        alertname: KlogtraceQueueFillsUp
      - eval_time: 10m
        alertname: KlogtraceDropsData
        exp_alerts:
          - exp_labels: {severity: warning, instance: c}
            exp_annotations:
              summary: The collector c dropped data that was refused for good.
              description: Its log has the reason.
      - eval_time: 10m
        alertname: KlogtraceQueueFillsUp
        exp_alerts:
          - exp_labels: {severity: warning, instance: c}
            exp_annotations:
              summary: The queue of the collector c is over half full.
              description: When it is full, reading stops, and logs that the kubelet then removes are lost.
      - eval_time: 20m
        alertname: KlogtraceDropsData

  - name: a collector that waits drops nothing
    interval: 1m
    input_series:
      - series: otelcol_exporter_send_failed_spans{instance="c", exporter="otlp_grpc"}
        values: _ 40+40x10
      - series: otelcol_receiver_refused_spans{instance="c"}
        values: 0+40x11
      - series: otelcol_apiserver_log_read_bytes{instance="c"}
        values: 1x11
      - series: otelcol_receiver_refused_spans{instance="other"}
        values: 0+40x11
    alert_rule_test:
      - eval_time: 3m
        alertname: KlogtraceCannotDeliver
      - eval_time: 8m
        alertname: KlogtraceDropsData
      - eval_time: 8m
        alertname: KlogtraceCannotDeliver
        exp_alerts:
          - exp_labels: {severity: warning, instance: c}
            exp_annotations:
              summary: The collector c cannot deliver.
              description: Its log has the reason, such as an expired token. Logs that rotation removes while it waits are lost.

  - name: a connector that waits hides the refusals from its receiver
    interval: 1m
    input_series:
      - series: otelcol_exporter_send_failed_log_records{instance="c", exporter="otlp_grpc"}
        values: _ 40+40x10
      - series: otelcol_receiver_refused_log_records{instance="c"}
        values: 0x11
      - series: otelcol_klog_trace_skipped_lines{instance="c"}
        values: 1x11
      # These two drop, and do not wait.
      - series: otelcol_exporter_send_failed_spans{instance="queue", exporter="otlp_grpc"}
        values: _ 40+40x10
      - series: otelcol_exporter_queue_capacity{instance="queue", exporter="otlp_grpc"}
        values: 100x11
      - series: otelcol_klog_trace_skipped_lines{instance="queue"}
        values: 1x11
      - series: otelcol_exporter_send_failed_log_records{instance="gateway", exporter="otlp_grpc"}
        values: _ 1+1x10
      - series: otelcol_apiserver_incidents_dropped_items{instance="gateway"}
        values: _ 1+1x10
      # Another team's collector.
      - series: otelcol_exporter_send_failed_spans{instance="other", exporter="otlp_grpc"}
        values: _ 40+40x10
    alert_rule_test:
      - eval_time: 4m
        alertname: KlogtraceCannotDeliver
      - eval_time: 9m
        alertname: KlogtraceCannotDeliver
        exp_alerts:
          - exp_labels: {severity: warning, instance: c, exporter: otlp_grpc}
            exp_annotations:
              summary: The collector c cannot deliver.
              description: Its log has the reason, such as an expired token. Logs that rotation removes while it waits are lost.

  - name: all of a counter that is new, or comes back after it has expired, is its increase
    interval: 1m
    input_series:
      - series: klogtrace_webhook_failures_total{instance="a"}
        values: _x3 200x20
      - series: klogtrace_leader_elections_lost_total{instance="a"}
        values: _ 1x59 stale _ 1x20
      - series: klogtrace_restarts_total{instance="a"}
        values: _ 1x59 stale _ 1x4 2x4 3x20
    promql_expr_test:
      - expr: klogtrace:webhook_failures:increase5m
        eval_time: 4m
        exp_samples:
          - {labels: 'klogtrace:webhook_failures:increase5m{instance="a"}', value: 200}
      - expr: klogtrace:leader_elections_lost:increase5m
        eval_time: 64m
        exp_samples:
          - {labels: 'klogtrace:leader_elections_lost:increase5m{instance="a"}', value: 1}
      - expr: klogtrace:restarts:increase30m
        eval_time: 80m
        exp_samples:
          - {labels: 'klogtrace:restarts:increase30m{instance="a"}', value: 3}
