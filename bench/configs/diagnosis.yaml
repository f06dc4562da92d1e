# This goes on top of receiver.yaml.
processors:
  apiserver_diagnosis:
service:
  pipelines:
    traces: {processors: [apiserver_diagnosis]}
