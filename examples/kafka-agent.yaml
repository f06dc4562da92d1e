# Runs on each control-plane node, and publishes the lines of its logs as they
# are. It uses stock components only. kafka-converter.yaml reads the topic.
# Set KAFKA_BROKER, CLUSTER_NAME and NODE_NAME. See docs/clusters.md.
#
#   otelcol-klogtrace --config kafka-agent.yaml --feature-gates=stanza.synchronousLogEmitter
#
# Without that gate, file_log holds lines in memory behind its checkpoint, and
# can reorder them when it reads several files at once.

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/klogtrace}
    create_directory: true

receivers:
  file_log:
    include:
      - ${env:APISERVER_LOG:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}
      - ${env:ETCD_LOG:-/var/log/pods/kube-system_etcd-*/etcd/*.log*}
      - ${env:CONTROLLER_MANAGER_LOG:-/var/log/pods/kube-system_kube-controller-manager-*/kube-controller-manager/*.log*}
      - ${env:SCHEDULER_LOG:-/var/log/pods/kube-system_kube-scheduler-*/kube-scheduler/*.log*}
    exclude: ["/**/*.tmp"]
    compression: auto
    start_at: beginning
    storage: file_storage
    # The converter reads pod and container from the path, and keeps files apart by it.
    include_file_name: false
    include_file_path: true
    # Indentation is nesting, and a long line may be cut at a space.
    preserve_leading_whitespaces: true
    preserve_trailing_whitespaces: true
    # The resource makes the message key, so it must be the same on all nodes of a cluster.
    resource:
      k8s.cluster.name: ${env:CLUSTER_NAME}
    attributes:
      k8s.node.name: ${env:NODE_NAME}
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0s

exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER}"]
    logs:
      topic: apiserver-logs
    # One cluster's lines go to one partition, and so to one converter.
    partition_logs_by_resource_attributes: true
    producer:
      required_acks: all
      compression: zstd
    # The receiver waits until Kafka has its lines, and the log is the buffer. A queue
    # on disk would drop data when the disk is full.
    sending_queue:
      wait_for_result: true
      block_on_overflow: true
      # A second sender could overtake the first, and shuffle a block's lines.
      num_consumers: 1
      # Stays under Kafka's limit of 1 MB.
      batch:
        sizer: bytes
        min_size: 0
        max_size: 900000
        flush_timeout: 200ms
    retry_on_failure:
      max_elapsed_time: 0s

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [file_log]
      exporters: [kafka]
