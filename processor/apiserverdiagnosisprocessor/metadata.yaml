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
