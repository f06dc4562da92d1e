# This goes on top of diagnosis.yaml.
connectors:
  apiserver_incidents:
service:
  pipelines:
    traces: {exporters: [apiserver_incidents, nop]}
    logs: {exporters: [apiserver_incidents, nop]}
    traces/incidents: {receivers: [apiserver_incidents], exporters: [nop]}
    logs/incidents: {receivers: [apiserver_incidents], exporters: [nop]}
    metrics: {receivers: [apiserver_incidents], exporters: [nop]}
