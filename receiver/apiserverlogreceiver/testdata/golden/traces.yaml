resourceSpans:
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
    scopeSpans:
      - schemaUrl: https://opentelemetry.io/schemas/1.37.0
        scope:
          name: github.com/klogtrace/klogtrace
          version: 0.2.0-dev
        spans:
          - attributes:
              - key: klog.trace.part
                value:
                  stringValue: root
              - key: klog.trace.name
                value:
                  stringValue: Create
              - key: klog.trace.id
                value:
                  intValue: "1299804510"
              - key: apiserver.audit_id
                value:
                  stringValue: a65c96d8-2501-4d4c-8613-f2c6f64d1b1e
              - key: apiserver.request.source
                value:
                  stringValue: block
              - key: apiserver.request.verb
                value:
                  stringValue: create
              - key: apiserver.request.version
                value:
                  stringValue: v1
              - key: apiserver.request.resource
                value:
                  stringValue: configmaps
              - key: apiserver.request.namespace
                value:
                  stringValue: lab
              - key: apiserver.request.scope
                value:
                  stringValue: resource
              - key: http.request.method
                value:
                  stringValue: POST
              - key: url.path
                value:
                  stringValue: /api/v1/namespaces/lab/configmaps
              - key: client.address
                value:
                  stringValue: 127.0.0.1
              - key: network.protocol.version
                value:
                  stringValue: "1.1"
              - key: user_agent.original
                value:
                  stringValue: Helm/3.11.2
              - key: user_agent.name
                value:
                  stringValue: Helm
              - key: klog.field.accept
                value:
                  stringValue: application/json, */*
              - key: klog.field.verb
                value:
                  stringValue: POST
            endTimeUnixNano: "1798186273082600926"
            kind: 2
            name: Create configmaps
            spanId: c193f0ba16fb6509
            startTimeUnixNano: "1798186271059000000"
            status: {}
            traceId: a65c96d825014d4c8613f2c6f64d1b1e
          - attributes:
              - key: klog.trace.part
                value:
                  stringValue: nested
              - key: apiserver.webhook.type
                value:
                  stringValue: mutating
              - key: apiserver.webhook.name
                value:
                  stringValue: m-ignore-timeout.lab.example.com
              - key: peer.service
                value:
                  stringValue: m-ignore-timeout.lab.example.com
              - key: apiserver.webhook.configuration
                value:
                  stringValue: lab-mutating
              - key: apiserver.webhook.outcome
                value:
                  stringValue: failed_open
              - key: klog.field.resource
                value:
                  stringValue: /v1, Resource=configmaps
              - key: klog.field.operation
                value:
                  stringValue: CREATE
              - key: klog.field.UID
                value:
                  stringValue: 5b3e9b85-aefe-4a80-a1f6-136f44eee5ea
              - key: klog.trace.printed_duration_ms
                value:
                  intValue: "2019"
              - key: error.type
                value:
                  stringValue: timeout
            endTimeUnixNano: "1798186273068520000"
            kind: 3
            name: Call mutating webhook
            parentSpanId: c193f0ba16fb6509
            spanId: 963f88d626caf1b1
            startTimeUnixNano: "1798186271063000000"
            status:
              code: 2
              message: 'webhook "m-ignore-timeout.lab.example.com": failed_open (timeout)'
            traceId: a65c96d825014d4c8613f2c6f64d1b1e
