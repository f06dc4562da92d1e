apiVersion: apps/v1
kind: Deployment
metadata:
  name: klogtrace-gateway
  labels:
    app.kubernetes.io/name: klogtrace-gateway
spec:
  # One connector must get all logs of a cluster, so two pods never run at once.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: klogtrace-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klogtrace-gateway
    spec:
      priorityClassName: system-cluster-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gateway
          image: otelcol-klogtrace
          args: [--config, /etc/klogtrace/gateway.yaml]
          envFrom:
            - configMapRef:
                name: klogtrace-settings
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: GOMEMLIMIT
              value: 800MiB
          ports:
            - {name: otlp, containerPort: 4317}
            - {name: health, containerPort: 13133}
            - {name: metrics, containerPort: 8888}
            - {name: log-metrics, containerPort: 8889}
          readinessProbe:
            httpGet:
              port: health
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/klogtrace, readOnly: true}
            - {name: state, mountPath: /var/lib/klogtrace}
      volumes:
        # It outlasts a crash, and ties the pod to no node. For incidents to outlast the pod too,
        # name a persistentVolumeClaim of 1Gi, give the pod an fsGroup, and see gateway.yaml.
        - name: state
          emptyDir: {}
        - name: config
          configMap:
            name: klogtrace-gateway
---
apiVersion: v1
kind: Service
metadata:
  name: klogtrace-gateway
spec:
  selector:
    app.kubernetes.io/name: klogtrace-gateway
  ports:
    - {name: otlp, port: 4317, targetPort: otlp, appProtocol: grpc}
---
# Whoever can send to the gateway can raise an alert, so only the agents may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: klogtrace-gateway
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: klogtrace-gateway
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: klogtrace
      ports: [{port: 4317}]
    - ports: [{port: 8888}, {port: 8889}, {port: 13133}]
