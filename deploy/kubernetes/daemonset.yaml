apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: klogtrace
  labels:
    app.kubernetes.io/name: klogtrace
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: klogtrace
  # The old pod must end first: it holds the lock on the checkpoints.
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klogtrace
    spec:
      # kubeadm gives these labels the value "", k3s and RKE2 the value "true".
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
              - matchExpressions:
                  - {key: node-role.kubernetes.io/etcd, operator: Exists}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/master, operator: Exists}
        # k3s and RKE2 keep other pods off their servers with these.
        - {key: CriticalAddonsOnly, operator: Exists}
        - {key: node-role.kubernetes.io/etcd, operator: Exists}
      # The log matters most when the node is under pressure.
      priorityClassName: system-node-critical
      # It never talks to the API server, so it has no token and no role.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        # Pod logs and the state folder belong to root. Owning them is enough:
        # the container has no capability.
        runAsUser: 0
        runAsGroup: 0
        # The usual type may not read the node's logs, and container_logreader_t may
        # not write the state folder. A node without SELinux ignores this.
        seLinuxOptions:
          type: spc_t
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: collector
          image: otelcol-klogtrace
          args: [--config, /etc/klogtrace/collector.yaml]
          envFrom:
            - configMapRef:
                name: klogtrace-settings
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            # Below the point at which memory_limiter refuses data.
            - name: GOMEMLIMIT
              value: 280MiB
          ports:
            - name: health
              containerPort: 13133
            - name: metrics
              containerPort: 8888
          startupProbe:
            httpGet:
              port: health
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet:
              port: health
            timeoutSeconds: 5
          # Patient, because a node in trouble answers late.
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
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/klogtrace, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: docker-logs, mountPath: /var/lib/docker/containers, readOnly: true}
            - {name: audit-logs, mountPath: /var/log/kubernetes, readOnly: true}
            - {name: state, mountPath: /var/lib/klogtrace}
            - {name: tmp, mountPath: /tmp}
        # It reads the logs by itself, so that its counts stay right and up to date
        # while the other container waits for the backend.
        - name: metrics
          image: otelcol-klogtrace
          args: [--config, /examples/span-metrics.yaml, --set, service.telemetry.metrics.level=none]
          envFrom:
            - configMapRef:
                name: klogtrace-settings
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: METRICS_ENDPOINT
              value: "[$(POD_IP)]:8889"
            - name: STATE_DIR
              value: /var/lib/klogtrace/metrics
            - name: GOMEMLIMIT
              value: 280MiB
          ports:
            - name: log-metrics
              containerPort: 8889
          readinessProbe:
            tcpSocket:
              port: log-metrics
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: docker-logs, mountPath: /var/lib/docker/containers, readOnly: true}
            - {name: audit-logs, mountPath: /var/log/kubernetes, readOnly: true}
            - {name: state, mountPath: /var/lib/klogtrace}
      volumes:
        - name: config
          configMap:
            name: klogtrace-config
        # All of it, because a pod's own folder is named after its UID, which changes with its manifest.
        - name: pod-logs
          hostPath:
            path: /var/log/pods
            type: Directory
        # With cri-dockerd, a pod's log is a link into this folder.
        - name: docker-logs
          hostPath:
            path: /var/lib/docker/containers
            type: DirectoryOrCreate
        # On RKE2, set the path to /var/lib/rancher/rke2/server/logs.
        - name: audit-logs
          hostPath:
            path: /var/log/kubernetes
            type: DirectoryOrCreate
        # Checkpoints must outlive the pod.
        - name: state
          hostPath:
            path: /var/lib/klogtrace
            type: DirectoryOrCreate
        - name: tmp
          emptyDir: {}
