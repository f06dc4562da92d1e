type: klog_trace
display_name: klog Trace Connector
description: Turns the log lines of a Kubernetes control plane into spans for slow requests and records for errors.
github_project: klogtrace/klogtrace

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [logs_to_traces, logs_to_logs]

tests:
  config:

resource_attributes:
  apiserver.process.program:
    description: The program that wrote the log, if service.name has another name for it.
    type: string
    enabled: true
  cloud.account.id:
    description: The cloud account or project, where a cloud's record has it.
    type: string
    enabled: true
  cloud.availability_zone:
    description: The zone, where a cloud's record has it.
    type: string
    enabled: true
  cloud.platform:
    description: The managed Kubernetes service.
    type: string
    enabled: true
  cloud.provider:
    description: The cloud that runs the cluster.
    type: string
    enabled: true
  cloud.region:
    description: The region, where a cloud's record has it.
    type: string
    enabled: true
  cloud.resource_id:
    description: The cloud's ID of the cluster.
    type: string
    enabled: true
  host.name:
    description: The node that the server runs on.
    type: string
    enabled: true
  k8s.cluster.name:
    description: The cluster.
    type: string
    enabled: true
  k8s.container.name:
    description: The server's container.
    type: string
    enabled: true
  k8s.namespace.name:
    description: The namespace of the server's pod.
    type: string
    enabled: true
  k8s.pod.name:
    description: The server's pod.
    type: string
    enabled: true
  k8s.pod.uid:
    description: The UID of the server's pod.
    type: string
    enabled: true
  service.instance.id:
    description: What tells the server from others of its kind. It is always set.
    type: string
    enabled: true
  service.name:
    description: The program that wrote the log, such as kube-apiserver or etcd.
    type: string
    enabled: true
  service.version:
    description: The program's version, once the log has printed it.
    type: string
    enabled: true

attributes:
  reason:
    description: Why the lines were skipped.
    type: string
    enum: [below_severity, webhook_echo, not_klog, below_duration, other_text, line_too_long, block_too_large, block_too_deep, too_many_sources, record_too_large, audit_incomplete, audit_not_read]
  signal:
    description: The output that counted. The two read the same lines, so do not add them up.
    type: string
    enum: [traces, logs]

telemetry:
  metrics:
    klog_trace_blocks:
      enabled: true
      stability: alpha
      description: Trace blocks that were read.
      unit: "{block}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    klog_trace_fragments:
      enabled: true
      stability: alpha
      description: Runs of a block's lines that gave no spans, because its first line is missing or they are damaged.
      unit: "{fragment}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    klog_trace_incomplete_blocks:
      enabled: true
      stability: alpha
      description: Trace blocks that were cut off.
      unit: "{block}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    klog_trace_skipped_lines:
      enabled: true
      stability: alpha
      description: Lines that gave neither a span nor a log record.
      unit: "{line}"
      attributes: [reason, signal]
      sum: {value_type: int, monotonic: true}

---
# What the component emits. mdatagen reads only the first document: it knows no spans, and its
# code for events does not compile in a component without metrics. internal/metadoc reads this one.

emitted_attributes:
  apiserver.aggregated_api.name:
    description: The name of the APIService.
    type: string
  apiserver.audit_id:
    description: The request's audit ID.
    type: string
  apiserver.failure.from_etcd:
    description: True if the error is etcd's own answer.
    type: bool
  apiserver.failure.webhook:
    description: The webhook that the error blames.
    type: string
  apiserver.failure.webhook_error_type:
    description: How that webhook failed, as in error.type.
    type: string
  apiserver.flow_control.flow_schema:
    description: The flow schema that the request matched.
    type: string
  apiserver.flow_control.priority_level:
    description: The priority level that the request was given.
    type: string
  apiserver.heavy_client.bystanders:
    description: How many requests of other clients were slow or turned away meanwhile.
    type: int
  apiserver.heavy_client.final:
    description: True on the last span about a heavy client.
    type: bool
  apiserver.heavy_client.requests:
    description: How many requests the client has sent so far.
    type: int
  apiserver.heavy_client.share:
    description: Its part of the time of all requests, from 0 to 1.
    type: double
  apiserver.heavy_client.throttled:
    description: How many of its requests got 429.
    type: int
  apiserver.heavy_client.whole_lists:
    description: How many of its requests were lists without a limit.
    type: int
  apiserver.heavy_client.writes:
    description: How many of its requests were writes.
    type: int
  apiserver.lease.first_start:
    description: Set on the error that a new cluster's first server meets before the lease's namespace exists.
    type: bool
  apiserver.lease.name:
    description: The name of the lease.
    type: string
  apiserver.lease.operation:
    description: What was done to the lease, such as update or renew.
    type: string
  apiserver.lease.webhook:
    description: The webhook that failed the request for the lease.
    type: string
  apiserver.pause.starved:
    description: True if the paused server ran for moments in between.
    type: bool
  apiserver.problem.kind:
    description: The kind of the problem in the catalog that the entry shows.
    type: string
  apiserver.problem.reason:
    description: That problem's ID within its kind.
    type: string
  apiserver.problem.subject:
    description: The thing at fault, where only the entry's text names it.
    type: string
  apiserver.process.failed_start:
    description: Set if the process stopped before it had begun to serve.
    type: bool
  apiserver.process.restart:
    description: Set if the log shows that the program ran before this start.
    type: bool
  apiserver.process.told_late:
    description: Set if the log lacks the line of the start or stop, so that another stands in for it.
    type: bool
  apiserver.refusals.client:
    description: The program that got 401, with its node or address.
    type: string
  apiserver.refusals.count:
    description: How many requests got 401 or 403.
    type: int
  apiserver.refusals.first:
    description: When the first of them came, in RFC 3339.
    type: string
  apiserver.refusals.of_most:
    description: True if most requests of the server were refused.
    type: bool
  apiserver.request.failure.repeat:
    description: Set by the receiver on the second record about one failed request, when two logs tell of it.
    type: bool
  apiserver.request.group:
    description: The API group.
    type: string
  apiserver.request.measured:
    description: Set if the request's audit event has latency annotations.
    type: bool
  apiserver.request.name:
    description: The name of the object.
    type: string
  apiserver.request.namespace:
    description: The namespace of the object.
    type: string
  apiserver.request.resource:
    description: The type of resource, such as pods.
    type: string
  apiserver.request.scope:
    description: Whether the request is for one object, a namespace or the cluster.
    type: string
  apiserver.request.source:
    description: "What the span was made from: block, audit or request_line."
    type: string
  apiserver.request.subresource:
    description: The subresource, such as status.
    type: string
  apiserver.request.timeout.repeat:
    description: Set on the second line about one request that timed out.
    type: bool
  apiserver.request.verb:
    description: The verb, as in the audit log.
    type: string
  apiserver.request.version:
    description: The API version.
    type: string
  apiserver.step.estimated:
    description: Set on a step whose length was measured, but not its place.
    type: bool
  apiserver.step.phase:
    description: What took a step's time, where that is known.
    type: string
  apiserver.storage.work:
    description: What etcd or kine was doing.
    type: string
  apiserver.webhook.configuration:
    description: The configuration that holds the webhook.
    type: string
  apiserver.webhook.name:
    description: The name of the webhook.
    type: string
  apiserver.webhook.outcome:
    description: What the webhook's failure meant for the request.
    type: string
  apiserver.webhook.type:
    description: Whether the webhook is mutating, validating or for conversion.
    type: string
  client.address:
    description: The address of the client.
    type: string
  code.file.path:
    description: The source file that logged the entry.
    type: string
  code.line.number:
    description: The line in that source file.
    type: int
  db.system.name:
    description: Set to etcd on a call to etcd.
    type: string
  error.type:
    description: The class of the error, such as timeout.
    type: string
  http.request.method:
    description: The HTTP method, or _OTHER.
    type: string
  http.request.method_original:
    description: The HTTP method, if the semantic conventions do not know it.
    type: string
  http.response.status_code:
    description: The HTTP status of the answer.
    type: int
  klog.field.<key>:
    description: A printed field that has no name of its own. Counts and sizes are integers.
    type: any
  klog.trace.id:
    description: The N of Trace[N].
    type: int
  klog.trace.incomplete:
    description: Set if the block was cut off.
    type: bool
  klog.trace.name:
    description: The root's name as printed.
    type: string
  klog.trace.part:
    description: Whether the span is a root, a nested trace or a step.
    type: string
  klog.trace.printed_duration_ms:
    description: The duration as printed, where the span differs from it.
    type: int
  klog.truncated:
    description: Set if texts were cut to fit into a batch.
    type: bool
  log.file.path:
    description: The file that the entry was read from.
    type: string
  log.record.uid:
    description: A hash of the entry's first line.
    type: string
  network.protocol.version:
    description: The HTTP version.
    type: string
  peer.service:
    description: The webhook or storage that was called.
    type: string
  url.full:
    description: The URL that was called.
    type: string
  url.path:
    description: The path of the request.
    type: string
  user.name:
    description: The user who made the request.
    type: string
  user_agent.name:
    description: The client's program, without its version.
    type: string
  user_agent.original:
    description: The client's user agent.
    type: string

span_attributes:
  - apiserver.audit_id
  - apiserver.failure.from_etcd
  - apiserver.failure.webhook
  - apiserver.failure.webhook_error_type
  - apiserver.flow_control.flow_schema
  - apiserver.flow_control.priority_level
  - apiserver.heavy_client.bystanders
  - apiserver.heavy_client.final
  - apiserver.heavy_client.requests
  - apiserver.heavy_client.share
  - apiserver.heavy_client.throttled
  - apiserver.heavy_client.whole_lists
  - apiserver.heavy_client.writes
  - apiserver.pause.starved
  - apiserver.request.group
  - apiserver.request.measured
  - apiserver.request.name
  - apiserver.request.namespace
  - apiserver.request.resource
  - apiserver.request.scope
  - apiserver.request.source
  - apiserver.request.subresource
  - apiserver.request.verb
  - apiserver.request.version
  - apiserver.step.estimated
  - apiserver.step.phase
  - apiserver.storage.work
  - apiserver.webhook.configuration
  - apiserver.webhook.name
  - apiserver.webhook.outcome
  - apiserver.webhook.type
  - client.address
  - db.system.name
  - error.type
  - http.request.method
  - http.request.method_original
  - http.response.status_code
  - klog.field.<key>
  - klog.trace.id
  - klog.trace.incomplete
  - klog.trace.name
  - klog.trace.part
  - klog.trace.printed_duration_ms
  - klog.truncated
  - network.protocol.version
  - peer.service
  - url.path
  - user.name
  - user_agent.name
  - user_agent.original

record_attributes:
  - apiserver.audit_id
  - apiserver.problem.kind
  - apiserver.problem.reason
  - apiserver.problem.subject
  - code.file.path
  - code.line.number
  - error.type
  - klog.field.<key>
  - klog.truncated
  - log.file.path
  - log.record.uid

events:
  apiserver.aggregated_api.failure:
    description: An aggregated API server that fails its check.
    attributes:
      - apiserver.aggregated_api.name
      - error.type
  apiserver.authentication.failure:
    description: A request that could not be authenticated.
    attributes:
      - error.type
  apiserver.encryption.failure:
    description: An object that could not be encrypted or decrypted, or a KMS plugin that does not answer.
    attributes:
      - error.type
  apiserver.etcd.failure:
    description: A failed call to etcd or kine, or a failure in their own log.
    attributes:
      - apiserver.process.failed_start
      - error.type
  apiserver.etcd.membership:
    description: What a member of etcd says about its peers or its leader.
  apiserver.leader_election.lost:
    description: A component that lost its lease, and ends.
    attributes:
      - apiserver.lease.name
  apiserver.lease.failure:
    description: A lease that could not be read or written.
    attributes:
      - apiserver.lease.first_start
      - apiserver.lease.name
      - apiserver.lease.operation
      - apiserver.lease.webhook
      - error.type
  apiserver.process.serving:
    description: The end of a start, when the process has opened its port.
  apiserver.process.start:
    description: A start of a process.
    attributes:
      - apiserver.process.restart
      - apiserver.process.told_late
  apiserver.process.stop:
    description: A stop of a process, clean or on an error.
    attributes:
      - apiserver.process.failed_start
      - apiserver.process.told_late
      - error.type
  apiserver.request.failure:
    description: A request that was answered with 429 or 5xx, however fast.
    attributes:
      - apiserver.flow_control.flow_schema
      - apiserver.flow_control.priority_level
      - apiserver.request.failure.repeat
      - apiserver.request.group
      - apiserver.request.measured
      - apiserver.request.name
      - apiserver.request.namespace
      - apiserver.request.resource
      - apiserver.request.scope
      - apiserver.request.source
      - apiserver.request.subresource
      - apiserver.request.verb
      - apiserver.request.version
      - client.address
      - error.type
      - http.request.method
      - http.request.method_original
      - http.response.status_code
      - network.protocol.version
      - url.path
      - user.name
      - user_agent.name
      - user_agent.original
  apiserver.request.refusals:
    description: A stretch in which most requests got 401 or 403, or those of one client 401.
    attributes:
      - apiserver.refusals.client
      - apiserver.refusals.count
      - apiserver.refusals.first
      - apiserver.refusals.of_most
  apiserver.request.timeout:
    description: A request that timed out or lost its client.
    attributes:
      - apiserver.request.timeout.repeat
      - http.request.method
      - http.request.method_original
      - url.path
  apiserver.watch_cache.failure:
    description: A watch cache that could not list or watch.
    attributes:
      - error.type
  apiserver.webhook.failure:
    description: A call to a webhook that failed or was denied.
    attributes:
      - apiserver.process.failed_start
      - apiserver.webhook.name
      - apiserver.webhook.outcome
      - error.type
      - url.full
  klog.trace.fragment:
    description: Lines of a block that gave no spans.
    attributes:
      - klog.trace.id
