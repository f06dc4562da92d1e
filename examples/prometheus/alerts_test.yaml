# Run with: promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: storage alerts for the busy server only
    interval: 1m
    input_series:
      - series: klogtrace_latency_cause_calls_total{instance="a", cause="storage", resource="leases"}
        values: 0+3x10
      - series: klogtrace_latency_cause_calls_total{instance="a", cause="storage", resource="pods"}
        values: 0+3x10
      - series: klogtrace_latency_cause_calls_total{instance="b", cause="storage", resource="pods"}
        values: 0+1x10
      - series: klogtrace_latency_cause_calls_total{instance="b", cause="response_write", resource="pods"}
        values: 0+50x10
    alert_rule_test:
      - eval_time: 2m
        alertname: APIServerWaitsOnStorage
      - eval_time: 10m
        alertname: APIServerWaitsOnStorage
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Requests to a are waiting on etcd.
              description: Search the traces for spans named "storage stall", then look at etcd's disk and leader.

  - name: a webhook is added up over servers, and the alert ends with the trouble
    interval: 1m
    input_series:
      - series: klogtrace_latency_cause_calls_total{instance="a", cause="webhook", webhook="slow.example.com"}
        values: 0+1x10 10x10
      - series: klogtrace_latency_cause_calls_total{instance="b", cause="webhook", webhook="slow.example.com"}
        values: 0+1x10 10x10
      - series: klogtrace_latency_cause_calls_total{instance="a", cause="webhook", webhook="fine.example.com"}
        values: 0 1x20
    alert_rule_test:
      - eval_time: 10m
        alertname: APIServerWaitsOnWebhook
        exp_alerts:
          - exp_labels: {severity: warning, webhook: slow.example.com}
            exp_annotations:
              summary: The webhook slow.example.com is holding up requests.
              description: Search the traces for apiserver.latency.detail=slow.example.com.
      - eval_time: 20m
        alertname: APIServerWaitsOnWebhook

  - name: the leases of nodes are no leader elections
    interval: 1m
    input_series:
      - series: klogtrace_latency_cause_calls_total{instance="a", lease_kind="leader_election"}
        values: 0 1 1 1 14 14
      - series: klogtrace_latency_cause_calls_total{instance="b", lease_kind="node"}
        values: 0+20x5
    alert_rule_test:
      - eval_time: 2m
        alertname: LeaderElectionAtRisk
      - eval_time: 5m
        alertname: LeaderElectionAtRisk
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Leader elections are being held up on a.
              description: Search the traces for apiserver.lease.kind=leader_election.

  - name: a queue alerts
    interval: 1m
    input_series:
      - series: klogtrace_latency_cause_calls_total{instance="a", cause="queue"}
        values: 0+10x10
      - series: klogtrace_latency_cause_calls_total{instance="b", cause="queue"}
        values: 0+1x10
    alert_rule_test:
      - eval_time: 10m
        alertname: APIServerQueuesRequests
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Requests to a are waiting in its queues.
              description: Search the traces for apiserver.latency.cause=queue. If storage is not stalling, look for one busy client.

  - name: one burst in a new series alerts, and a denial never does
    interval: 1m
    input_series:
      - series: klogtrace_webhook_failures_total{instance="a", webhook="dead.example.com", outcome="failed_closed"}
        values: _x3 200x20
      - series: klogtrace_webhook_failures_total{instance="a", webhook="optional.example.com", outcome="failed_open"}
        values: _x3 200x20
      - series: klogtrace_webhook_failures_total{instance="a", webhook="policy.example.com", outcome="rejected"}
        values: 0+100x23
    alert_rule_test:
      - eval_time: 2m
        alertname: WebhookBlocksRequests
      - eval_time: 4m
        alertname: WebhookBlocksRequests
        exp_alerts:
          - exp_labels: {severity: critical, webhook: dead.example.com}
            exp_annotations:
              summary: The webhook dead.example.com fails, and requests fail with it.
              description: Check that its pods are ready. The label error_type of klogtrace_webhook_failures_total says how it fails.
      - eval_time: 4m
        alertname: WebhookIsSkipped
        exp_alerts:
          - exp_labels: {severity: warning, webhook: optional.example.com}
            exp_annotations:
              summary: The webhook optional.example.com fails, and requests go on without it.
              description: What it should check or change is not being checked or changed.
      - eval_time: 10m
        alertname: WebhookBlocksRequests

  - name: an old series alerts when it grows, and not after a failed scrape
    interval: 1m
    input_series:
      - series: klogtrace_webhook_failures_total{instance="a", webhook="dead.example.com", outcome="failed_closed"}
        values: 200x10 stale 200x8 250x5
    alert_rule_test:
      - eval_time: 12m
        alertname: WebhookBlocksRequests
      - eval_time: 16m
        alertname: WebhookBlocksRequests
      - eval_time: 22m
        alertname: WebhookBlocksRequests
        exp_alerts:
          - exp_labels: {severity: critical, webhook: dead.example.com}
            exp_annotations:
              summary: The webhook dead.example.com fails, and requests fail with it.
              description: Check that its pods are ready. The label error_type of klogtrace_webhook_failures_total says how it fails.

  - name: a full etcd and a large object are no outage
    interval: 1m
    input_series:
      - series: klogtrace_etcd_failures_total{instance="a", error_type="connection_refused"}
        values: _ 30x5
      - series: klogtrace_etcd_failures_total{instance="b", error_type="no_space"}
        values: _ 30x5
      - series: klogtrace_etcd_failures_total{instance="c", error_type="too_large"}
        values: _ 30x5
    alert_rule_test:
      - eval_time: 3m
        alertname: APIServerCannotUseEtcd
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: Calls to etcd fail on a.
              description: The label error_type of klogtrace_etcd_failures_total says how.
      - eval_time: 3m
        alertname: EtcdIsFull
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations:
              summary: etcd is out of quota, and refuses the writes of b.
              description: Compact and defragment etcd, or raise its quota. Then disarm its alarm.

  - name: stalls alert with their reason
    interval: 1m
    input_series:
      - series: klogtrace_stalls_total{instance="a", reason="disk"}
        values: _ 1 2 3 3
      - series: klogtrace_stalls_total{instance="a", reason="defragmentation"}
        values: _ 1x3
    alert_rule_test:
      - eval_time: 2m
        alertname: StorageStalls
      - eval_time: 4m
        alertname: StorageStalls
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: disk}
            exp_annotations:
              summary: Storage keeps stalling for a, with the reason disk.
              description: Search the traces for spans named "storage stall".

  - name: one lost election alerts, and one restart does not
    interval: 1m
    input_series:
      - series: klogtrace_lease_failures_total{job="kube-controller-manager", instance="c"}
        values: _ 12x30
      - series: klogtrace_leader_elections_lost_total{job="kube-controller-manager", instance="c"}
        values: _ 1x30
      - series: klogtrace_restarts_total{job="kube-controller-manager", instance="c"}
        values: _ 1x9 2x9 3x9
    alert_rule_test:
      - eval_time: 2m
        alertname: LeaseOperationsFail
        exp_alerts:
          - exp_labels: {severity: warning, job: kube-controller-manager, instance: c}
            exp_annotations:
              summary: kube-controller-manager cannot read or renew its lease.
              description: A component that cannot renew its lease stops leading. Look at etcd and at webhooks on leases.
      - eval_time: 2m
        alertname: LeaderElectionLost
        exp_alerts:
          - exp_labels: {severity: critical, job: kube-controller-manager, instance: c}
            exp_annotations:
              summary: kube-controller-manager lost its leader election and ended.
              description: Search the traces for apiserver.lease.kind=leader_election.
      - eval_time: 2m
        alertname: ControlPlaneKeepsRestarting
      - eval_time: 10m
        alertname: LeaderElectionLost
      - eval_time: 25m
        alertname: ControlPlaneKeepsRestarting
        exp_alerts:
          - exp_labels: {severity: critical, job: kube-controller-manager, instance: c}
            exp_annotations:
              summary: kube-controller-manager keeps restarting.
              description: Read the end of the log of its previous container.

  - name: 429 and 5xx are told apart
    interval: 1m
    input_series:
      - series: klogtrace_request_failures_total{instance="a", code="429"}
        values: _ 500x5
      - series: klogtrace_request_failures_total{instance="b", code="500"}
        values: _ 15x5
      - series: klogtrace_request_failures_total{instance="b", code="504"}
        values: _ 15x5
    alert_rule_test:
      - eval_time: 3m
        alertname: APIServerThrottlesRequests
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a answers requests with 429.
              description: The records named apiserver.request.failure name the clients.
      - eval_time: 3m
        alertname: APIServerFailsRequests
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations:
              summary: b answers requests with 5xx.
              description: The records named apiserver.request.failure name the requests.

  - name: an aggregated API and encryption
    interval: 1m
    input_series:
      - series: klogtrace_aggregated_api_failures_total{instance="a", api="v1beta1.metrics.k8s.io"}
        values: _ 5+5x5
      - series: klogtrace_encryption_failures_total{instance="a"}
        values: _ 5+5x5
    alert_rule_test:
      - eval_time: 1m
        alertname: AggregatedAPIFails
      - eval_time: 1m
        alertname: EncryptionFails
      - eval_time: 4m
        alertname: AggregatedAPIFails
        exp_alerts:
          - exp_labels: {severity: warning, api: v1beta1.metrics.k8s.io}
            exp_annotations:
              summary: The aggregated API v1beta1.metrics.k8s.io is unavailable.
              description: Check the pods behind its APIService.
      - eval_time: 4m
        alertname: EncryptionFails
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a cannot encrypt or decrypt objects.
              description: Check the KMS plugin and the encryption configuration.

  - name: the collector's own trouble
    interval: 1m
    input_series:
      - series: otelcol_exporter_send_failed_spans{instance="c"}
        values: _x6 40x20
      - series: otelcol_exporter_queue_size{instance="c"}
        values: 0 0 60x10
      - series: otelcol_exporter_queue_capacity{instance="c"}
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

  - name: a counter that comes back after it has expired
    interval: 1m
    input_series:
      - series: klogtrace_leader_elections_lost_total{job="kube-scheduler", instance="a"}
        values: _ 1x59 stale _ 1x20
      # This one only misses two scrapes.
      - series: klogtrace_leader_elections_lost_total{job="kube-scheduler", instance="b"}
        values: _x20 1x40 stale _ 1x15
      - series: klogtrace_restarts_total{job="kube-scheduler", instance="a"}
        values: _ 1x59 stale _ 1x4 2x4 3x20
    promql_expr_test:
      - expr: klogtrace:restarts:increase30m
        eval_time: 80m
        exp_samples:
          - labels: klogtrace:restarts:increase30m{job="kube-scheduler", instance="a"}
            value: 3
    alert_rule_test:
      - eval_time: 60m
        alertname: LeaderElectionLost
      - eval_time: 64m
        alertname: LeaderElectionLost
        exp_alerts:
          - exp_labels: {severity: critical, job: kube-scheduler, instance: a}
            exp_annotations:
              summary: kube-scheduler lost its leader election and ended.
              description: Search the traces for apiserver.lease.kind=leader_election.
      - eval_time: 70m
        alertname: LeaderElectionLost

  - name: one dead member of etcd is no outage
    interval: 1m
    input_series:
      - series: klogtrace_etcd_failures_total{job="etcd", instance="a", error_type="unreachable"}
        values: _ 24+24x10
    alert_rule_test:
      - eval_time: 6m
        alertname: APIServerCannotUseEtcd

  - name: a collector that waits drops nothing
    interval: 1m
    input_series:
      - series: otelcol_exporter_send_failed_spans{instance="c"}
        values: _ 40+40x10
      - series: otelcol_receiver_refused_spans{instance="c"}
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
              summary: The collector c cannot deliver, and reading waits.
              description: Its log has the reason, such as an expired token. Logs that rotation removes meanwhile are lost.
