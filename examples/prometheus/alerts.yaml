# Alerts on the metrics of ../span-metrics.yaml, and on the collector's own.
# The thresholds are starting points. Scrape with honor_labels: true, so that
# the instance label names the API server and not the collector.
groups:
  - name: apiserver-slow-requests
    rules:
      - alert: APIServerWaitsOnStorage
        expr: sum by (instance) (increase(klogtrace_latency_cause_calls_total{cause="storage"}[5m])) > 20
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Requests to {{ $labels.instance }} are waiting on etcd.
          description: Search the traces for spans named "storage stall", then look at etcd's disk and leader.

      - alert: APIServerWaitsOnWebhook
        expr: sum by (webhook) (increase(klogtrace_latency_cause_calls_total{cause="webhook"}[5m])) > 5
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The webhook {{ $labels.webhook }} is holding up requests.
          description: Search the traces for apiserver.latency.detail={{ $labels.webhook }}.

      - alert: APIServerQueuesRequests
        expr: sum by (instance) (increase(klogtrace_latency_cause_calls_total{cause="queue"}[5m])) > 20
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Requests to {{ $labels.instance }} are waiting in its queues.
          description: Search the traces for apiserver.latency.cause=queue. If storage is not stalling, look for one busy client.

      # A controller that cannot renew its lease, by default within 10 seconds, gives up leading.
      - alert: LeaderElectionAtRisk
        expr: sum by (instance) (increase(klogtrace_latency_cause_calls_total{lease_kind="leader_election"}[5m])) > 10
        labels:
          severity: warning
        annotations:
          summary: Leader elections are being held up on {{ $labels.instance }}.
          description: Search the traces for apiserver.lease.kind=leader_election.

  - name: control-plane-failures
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

      - alert: WebhookBlocksRequests
        expr: sum by (webhook) (klogtrace:webhook_failures:increase5m{outcome=~"failed_closed|conversion_failed"}) > 5
        labels:
          severity: critical
        annotations:
          summary: The webhook {{ $labels.webhook }} fails, and requests fail with it.
          description: Check that its pods are ready. The label error_type of klogtrace_webhook_failures_total says how it fails.

      - alert: WebhookIsSkipped
        expr: sum by (webhook) (klogtrace:webhook_failures:increase5m{outcome="failed_open"}) > 5
        labels:
          severity: warning
        annotations:
          summary: The webhook {{ $labels.webhook }} fails, and requests go on without it.
          description: What it should check or change is not being checked or changed.

      - alert: APIServerCannotUseEtcd
        # etcd keeps saying that a peer is unreachable, while it serves with the others.
        expr: |
          sum by (instance) (klogtrace:etcd_failures:increase5m{error_type!~"canceled|too_large|no_space"}
            unless klogtrace:etcd_failures:increase5m{job="etcd", error_type="unreachable"}) > 10
        labels:
          severity: critical
        annotations:
          summary: Calls to etcd fail on {{ $labels.instance }}.
          description: The label error_type of klogtrace_etcd_failures_total says how.

      - alert: EtcdIsFull
        expr: sum by (instance) (klogtrace:etcd_failures:increase5m{error_type="no_space"}) > 0
        labels:
          severity: critical
        annotations:
          summary: etcd is out of quota, and refuses the writes of {{ $labels.instance }}.
          description: Compact and defragment etcd, or raise its quota. Then disarm its alarm.

      - alert: StorageStalls
        expr: sum by (instance, reason) (klogtrace:stalls:increase5m) > 2
        labels:
          severity: warning
        annotations:
          summary: Storage keeps stalling for {{ $labels.instance }}, with the reason {{ $labels.reason }}.
          description: Search the traces for spans named "storage stall".

      - alert: LeaseOperationsFail
        expr: sum by (job, instance) (klogtrace:lease_failures:increase5m) > 10
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} cannot read or renew its lease."
          description: A component that cannot renew its lease stops leading. Look at etcd and at webhooks on leases.

      - alert: LeaderElectionLost
        expr: sum by (job, instance) (klogtrace:leader_elections_lost:increase5m) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} lost its leader election and ended."
          description: Search the traces for apiserver.lease.kind=leader_election.

      - alert: ControlPlaneKeepsRestarting
        expr: sum by (job, instance) (klogtrace:restarts:increase30m) > 2
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} keeps restarting."
          description: Read the end of the log of its previous container.

      - alert: APIServerThrottlesRequests
        expr: sum by (instance) (klogtrace:request_failures:increase5m{code="429"}) > 100
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} answers requests with 429."
          description: The records named apiserver.request.failure name the clients.

      - alert: APIServerFailsRequests
        expr: sum by (instance) (klogtrace:request_failures:increase5m{code=~"5.."}) > 20
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} answers requests with 5xx."
          description: The records named apiserver.request.failure name the requests.

      - alert: AggregatedAPIFails
        expr: sum by (api) (klogtrace:aggregated_api_failures:increase5m) > 10
        labels:
          severity: warning
        annotations:
          summary: The aggregated API {{ $labels.api }} is unavailable.
          description: Check the pods behind its APIService.

      - alert: EncryptionFails
        expr: sum by (instance) (klogtrace:encryption_failures:increase5m) > 5
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot encrypt or decrypt objects."
          description: Check the KMS plugin and the encryption configuration.

  - name: klogtrace
    rules:
      - alert: KlogtraceDropsData
        # These counters may first appear above zero, which increase() would miss.
        # An exporter drops only behind a queue. Without one, the receiver sends the batch again.
        expr: |
          (otelcol_apiserver_log_dropped_items > 0 unless otelcol_apiserver_log_dropped_items == otelcol_apiserver_log_dropped_items offset 10m)
          or ((otelcol_exporter_send_failed_spans > 0 unless otelcol_exporter_send_failed_spans == otelcol_exporter_send_failed_spans offset 10m)
            and on (instance, exporter) otelcol_exporter_queue_capacity)
          or ((otelcol_exporter_send_failed_log_records > 0 unless otelcol_exporter_send_failed_log_records == otelcol_exporter_send_failed_log_records offset 10m)
            and on (instance, exporter) otelcol_exporter_queue_capacity)
        labels:
          severity: warning
        annotations:
          summary: The collector {{ $labels.instance }} dropped data that was refused for good.
          description: Its log has the reason.

      - alert: KlogtraceCannotDeliver
        expr: |
          (increase(otelcol_receiver_refused_spans[2m]) > 0 or increase(otelcol_receiver_refused_log_records[2m]) > 0)
          unless on (instance) increase(otelcol_apiserver_log_dropped_items[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The collector {{ $labels.instance }} cannot deliver, and reading waits.
          description: Its log has the reason, such as an expired token. Logs that rotation removes meanwhile are lost.

      - alert: KlogtraceQueueFillsUp
        expr: otelcol_exporter_queue_size / otelcol_exporter_queue_capacity > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The queue of the collector {{ $labels.instance }} is over half full.
          description: When it is full, reading stops, and logs that the kubelet then removes are lost.
