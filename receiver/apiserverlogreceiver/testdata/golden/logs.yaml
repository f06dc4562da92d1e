resourceLogs:
  - resource:
      attributes:
        - key: service.name
          value:
            stringValue: kube-apiserver
        - key: service.instance.id
          value:
            stringValue: 0a1b
        - key: service.version
          value:
            stringValue: v1.29.4
        - key: k8s.namespace.name
          value:
            stringValue: kube-system
        - key: k8s.pod.name
          value:
            stringValue: kube-apiserver-cp
        - key: k8s.pod.uid
          value:
            stringValue: 0a1b
        - key: k8s.container.name
          value:
            stringValue: kube-apiserver
        - key: host.name
          value:
            stringValue: cp
    scopeLogs:
      - logRecords:
          - attributes:
              - key: log.record.uid
                value:
                  stringValue: 4bcf5465cbd1758f1e5007bc3d8056d8
              - key: log.file.path
                value:
                  stringValue: kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log
              - key: code.file.path
                value:
                  stringValue: server.go
              - key: code.line.number
                value:
                  intValue: "148"
            body:
              stringValue: 'Version: v1.29.4'
            eventName: apiserver.process.start
            observedTimeUnixNano: "1798243200250000000"
            severityNumber: 9
            severityText: INFO
            timeUnixNano: "1798186200565385000"
          - attributes:
              - key: log.record.uid
                value:
                  stringValue: 79a92867b32aa1c5c2b65bb7da47183f
              - key: log.file.path
                value:
                  stringValue: kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log
              - key: code.file.path
                value:
                  stringValue: dispatcher.go
              - key: code.line.number
                value:
                  intValue: "210"
              - key: apiserver.problem.kind
                value:
                  stringValue: webhook_failed_open
              - key: apiserver.problem.reason
                value:
                  stringValue: timeout
              - key: apiserver.webhook.name
                value:
                  stringValue: m-ignore-timeout.lab.example.com
              - key: apiserver.webhook.outcome
                value:
                  stringValue: failed_open
              - key: url.full
                value:
                  stringValue: https://127.0.0.1:9443/timeout?timeout=2s
              - key: error.type
                value:
                  stringValue: timeout
            body:
              stringValue: 'Failed calling webhook, failing open m-ignore-timeout.lab.example.com: failed calling webhook "m-ignore-timeout.lab.example.com": failed to call webhook: Post "https://127.0.0.1:9443/timeout?timeout=2s": context deadline exceeded'
            eventName: apiserver.webhook.failure
            observedTimeUnixNano: "1798243200250000000"
            severityNumber: 13
            severityText: WARN
            timeUnixNano: "1798186273068520000"
          - attributes:
              - key: log.record.uid
                value:
                  stringValue: aab881b38b0e7241b7ea612e3a25760f
              - key: log.file.path
                value:
                  stringValue: kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log
              - key: code.file.path
                value:
                  stringValue: dispatcher.go
              - key: code.line.number
                value:
                  intValue: "225"
              - key: apiserver.problem.kind
                value:
                  stringValue: webhook_failed_closed
              - key: apiserver.webhook.name
                value:
                  stringValue: m-fail-http500.lab.example.com
              - key: apiserver.webhook.outcome
                value:
                  stringValue: failed_closed
              - key: error.type
                value:
                  stringValue: http_error
            body:
              stringValue: 'Failed calling webhook, failing closed m-fail-http500.lab.example.com: failed calling webhook "m-fail-http500.lab.example.com": failed to call webhook: an error on the server ("boom: \"bad\" [x]\nsecond line") has prevented the request from succeeding'
            eventName: apiserver.webhook.failure
            observedTimeUnixNano: "1798243200250000000"
            severityNumber: 13
            severityText: WARN
            timeUnixNano: "1798186273096168000"
          - attributes:
              - key: log.record.uid
                value:
                  stringValue: 33028f5dc014863ccbc2fb6295125fca
              - key: log.file.path
                value:
                  stringValue: kube-system_kube-apiserver-cp_0a1b/kube-apiserver/0.log
              - key: code.file.path
                value:
                  stringValue: controller.go
              - key: code.line.number
                value:
                  intValue: "195"
              - key: apiserver.problem.kind
                value:
                  stringValue: lease_failure
              - key: apiserver.lease.operation
                value:
                  stringValue: update
              - key: error.type
                value:
                  stringValue: timeout
              - key: klog.field.err
                value:
                  stringValue: 'rpc error: code = Unavailable desc = keepalive ping failed to receive ACK within timeout'
            body:
              stringValue: Failed to update lease
            eventName: apiserver.lease.failure
            observedTimeUnixNano: "1798243200250000000"
            severityNumber: 17
            severityText: ERROR
            timeUnixNano: "1798186342947935000"
        schemaUrl: https://opentelemetry.io/schemas/1.37.0
        scope:
          name: github.com/klogtrace/klogtrace
          version: 0.2.0-dev
