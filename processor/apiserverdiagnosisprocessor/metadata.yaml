type: apiserver_diagnosis
display_name: API Server Diagnosis Processor
description: Adds the cause of the delay to each slow request, and emits a span for each storage stall.
github_project: klogtrace/klogtrace

status:
  class: processor
  disable_codecov_badge: true
  stability:
    alpha: [traces]

tests:
  config:

attributes:
  cause:
    description: The value of apiserver.latency.cause.
    type: string

telemetry:
  metrics:
    apiserver_diagnosis_dropped_stalls:
      enabled: true
      stability: alpha
      description: Stalls that the pipeline refused for good, or for too long.
      unit: "{stall}"
      sum: {value_type: int, monotonic: true}
    apiserver_diagnosis_stalls:
      enabled: true
      stability: alpha
      description: Stalls that the pipeline accepted.
      unit: "{stall}"
      sum: {value_type: int, monotonic: true}
    apiserver_diagnosis_verdicts:
      enabled: true
      stability: alpha
      description: Root spans that were given a cause, and that the pipeline accepted.
      unit: "{span}"
      attributes: [cause]
      sum: {value_type: int, monotonic: true}

---
# What the component emits. mdatagen reads only the first document: it knows no spans, and its
# code for events does not compile in a component without metrics. internal/metadoc reads this one.

emitted_attributes:
  apiserver.latency.cause:
    description: What caused the delay, or unknown.
    type: string
  apiserver.latency.detail:
    description: The webhook's name, or the step or other evidence.
    type: string
  apiserver.latency.share:
    description: The part of the root's time that the cause explains, from 0 to 1.
    type: double
  apiserver.lease.kind:
    description: What the requested lease is for.
    type: string
  apiserver.request.call_span_ids:
    description: The span IDs of the request's calls that are blocks of their own.
    type: slice
  apiserver.stall.leases:
    description: The leases whose requests the stall held up.
    type: slice
  apiserver.stall.reason:
    description: What lay behind the stall, where a log shows it.
    type: string
  apiserver.stall.requests:
    description: How many requests the stall held up.
    type: int

span_attributes:
  - apiserver.latency.cause
  - apiserver.latency.detail
  - apiserver.latency.share
  - apiserver.lease.kind
  - apiserver.request.call_span_ids
  - apiserver.stall.leases
  - apiserver.stall.reason
  - apiserver.stall.requests
