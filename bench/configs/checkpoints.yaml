# This goes on top of receiver.yaml.
extensions:
  file_storage: {directory: "${env:STATE}"}
receivers:
  apiserver_log: {storage: file_storage}
service:
  extensions: [file_storage]
