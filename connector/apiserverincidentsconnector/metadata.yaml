type: apiserver_incidents
display_name: API Server Incidents Connector
description: Finds the incidents of each cluster's control plane, and emits them as records, traces and metrics.
github_project: klogtrace/klogtrace

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [traces_to_traces, traces_to_logs, traces_to_metrics, logs_to_traces, logs_to_logs, logs_to_metrics]

tests:
  config:

attributes:
  reason:
    description: Why the items could not be judged in full.
    type: string
    enum: [late, future, hurried, too_many_clusters]
  signal:
    description: The pipeline's signal.
    type: string
    enum: [traces, logs]

telemetry:
  metrics:
    apiserver_incidents_closed_early:
      enabled: true
      stability: alpha
      description: Incidents that were closed for lack of room, while they might have gone on.
      unit: "{incident}"
      sum: {value_type: int, monotonic: true}
    apiserver_incidents_dropped_items:
      enabled: true
      stability: alpha
      description: Spans and records of incidents that the pipeline refused for good, or for too long.
      unit: "{item}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    apiserver_incidents_missed_items:
      enabled: true
      stability: alpha
      description: Traces and records that were not judged together with all others of their time, or not at all.
      unit: "{item}"
      attributes: [reason]
      sum: {value_type: int, monotonic: true}

---
# What the component emits. mdatagen reads only the first document, and internal/metadoc this one.

emitted_attributes:
  apiserver.incident.cause:
    description: For slow_requests, what the time went to.
    type: string
  apiserver.incident.caused_by:
    description: The ID of the incident that it follows from.
    type: string
  apiserver.incident.count:
    description: Its stalls, pauses, requests or events.
    type: int
  apiserver.incident.evidence:
    description: The sentences that support it.
    type: slice
  apiserver.incident.first:
    description: Its first sign, in RFC 3339.
    type: string
  apiserver.incident.id:
    description: Its trace ID.
    type: string
  apiserver.incident.kind:
    description: The kind of trouble.
    type: string
  apiserver.incident.last:
    description: Its latest sign, in RFC 3339.
    type: string
  apiserver.incident.merged_into:
    description: The ID of the incident that it turned out to be part of.
    type: string
  apiserver.incident.names:
    description: The things at fault, and then those that suffered.
    type: slice
  apiserver.incident.next:
    description: What to check next.
    type: string
  apiserver.incident.ongoing:
    description: True if the logs ended, or the collector stopped, while it lasted.
    type: bool
  apiserver.incident.reason:
    description: The problem within its kind.
    type: string
  apiserver.incident.servers:
    description: The servers whose logs show it.
    type: slice
  apiserver.incident.severity:
    description: critical, warning or note.
    type: string
  apiserver.incident.state:
    description: open or closed.
    type: string
  apiserver.incident.title:
    description: What happened, in one sentence.
    type: string
  log.record.uid:
    description: The same for a record and its repeat.
    type: string

span_attributes:
  - apiserver.incident.cause
  - apiserver.incident.caused_by
  - apiserver.incident.count
  - apiserver.incident.evidence
  - apiserver.incident.first
  - apiserver.incident.id
  - apiserver.incident.kind
  - apiserver.incident.last
  - apiserver.incident.names
  - apiserver.incident.next
  - apiserver.incident.ongoing
  - apiserver.incident.reason
  - apiserver.incident.servers
  - apiserver.incident.severity
  - apiserver.incident.state
  - apiserver.incident.title

record_attributes:
  - log.record.uid

events:
  apiserver.incident:
    description: An incident has opened or closed.
    attributes:
      - apiserver.incident.cause
      - apiserver.incident.caused_by
      - apiserver.incident.count
      - apiserver.incident.evidence
      - apiserver.incident.first
      - apiserver.incident.id
      - apiserver.incident.kind
      - apiserver.incident.last
      - apiserver.incident.merged_into
      - apiserver.incident.names
      - apiserver.incident.next
      - apiserver.incident.ongoing
      - apiserver.incident.reason
      - apiserver.incident.servers
      - apiserver.incident.severity
      - apiserver.incident.state
      - apiserver.incident.title
