{{- $name := print (include "klogtrace.name" .) "-agent" -}}
{{- $agent := .Values.agent -}}
{{- $preset := include "klogtrace.preset" . | fromYaml -}}
{{- $configs := dict "agent.yaml" (include "klogtrace.agent.config" .) -}}
{{- if $agent.metrics.enabled }}{{ $_ := set $configs "metrics.yaml" (include "klogtrace.metrics.config" .) }}{{ end -}}

{{- define "klogtrace.agent.env" -}}
- {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
- {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
{{- /* Below the point at which memory_limiter refuses data. */}}
- {name: GOMEMLIMIT, value: 280MiB}
{{- end -}}

{{- define "klogtrace.agent.collectorEnv" -}}
{{ include "klogtrace.agent.env" . }}
- {name: CLUSTER_NAME, value: {{ quote .Values.clusterName }}}
{{- include "klogtrace.backend.env" . }}
{{- end -}}

{{- define "klogtrace.agent.metricsEnv" -}}
{{ include "klogtrace.agent.env" . }}
- {name: METRICS_ENDPOINT, value: "[$(POD_IP)]:8889"}
- {name: STATE_DIR, value: /var/lib/klogtrace/metrics}
{{- end -}}

{{- define "klogtrace.agent.volumeMounts" -}}
- {name: config, mountPath: /etc/klogtrace, readOnly: true}
- {name: state, mountPath: /var/lib/klogtrace}
{{- range $i, $folder := .folders }}
- {name: logs-{{ $i }}, mountPath: {{ quote $folder }}, readOnly: true}
{{- end }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
data: {{- toYaml $configs | nindent 2 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "klogtrace.selector" . | nindent 6 }}
      app.kubernetes.io/component: agent
  # The old pod must end first: it holds the lock on the checkpoints.
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
  template:
    metadata:
      labels: {{- include "klogtrace.labelsWith" (list . (merge (dict "app.kubernetes.io/component" "agent") $agent.podLabels)) | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (toYaml $configs | sha256sum)) $agent.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "klogtrace.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      priorityClassName: {{ quote $agent.priorityClassName }}
      {{- if $agent.nodeSelector }}
      nodeSelector: {{- toYaml $agent.nodeSelector | nindent 8 }}
      {{- else }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- range $preset.roles }}
              - matchExpressions: [{key: node-role.kubernetes.io/{{ . }}, operator: Exists}]
              {{- end }}
      {{- end }}
      tolerations:
        {{- range $preset.roles }}
        - {key: node-role.kubernetes.io/{{ . }}, operator: Exists}
        {{- end }}
        {{- range $preset.taints }}
        - {key: {{ . }}, operator: Exists}
        {{- end }}
        {{- range $agent.tolerations }}
        - {{ toJson . }}
        {{- end }}
      securityContext:
        # The logs belong to root.
        runAsUser: 0
        runAsGroup: 0
        {{- with dig "seLinuxType" "spc_t" $preset }}
        # No narrower type may both read the node's logs and write the checkpoints.
        seLinuxOptions: {type: {{ . }}}
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          {{- include "klogtrace.container" (list . $preset.capabilities) | nindent 10 }}
          args: [--config, /etc/klogtrace/agent.yaml]
          env: {{- include "klogtrace.env" (list (include "klogtrace.agent.collectorEnv" .) $agent.env) | nindent 12 }}
          ports:
            - {name: health, containerPort: 13133}
            - {name: metrics, containerPort: 8888}
          startupProbe:
            httpGet: {port: health}
            periodSeconds: 2
            failureThreshold: 60
          {{- include "klogtrace.probes" . | nindent 10 }}
          resources: {{- toYaml $agent.resources | nindent 12 }}
          volumeMounts:
            {{- include "klogtrace.agent.volumeMounts" $preset | nindent 12 }}
            - {name: tmp, mountPath: /tmp}
            {{- with include "klogtrace.backend.volumeMount" . }}{{ nindent 12 . }}{{ end }}
        {{- if $agent.metrics.enabled }}
        # It reads the logs by itself, so that its counts stay right while the other container waits.
        - name: metrics
          {{- include "klogtrace.container" (list . $preset.capabilities) | nindent 10 }}
          args: [--config, /etc/klogtrace/metrics.yaml]
          env: {{- include "klogtrace.env" (list (include "klogtrace.agent.metricsEnv" .) $agent.metrics.env) | nindent 12 }}
          ports:
            - {name: log-metrics, containerPort: 8889}
          readinessProbe:
            tcpSocket: {port: log-metrics}
            timeoutSeconds: 5
          resources: {{- toYaml $agent.metrics.resources | nindent 12 }}
          volumeMounts:
            {{- include "klogtrace.agent.volumeMounts" $preset | nindent 12 }}
            - {name: tmp, mountPath: /tmp}
        {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - name: state
          hostPath: {path: {{ quote $agent.stateDirectory }}, type: DirectoryOrCreate}
        {{- range $i, $folder := $preset.folders }}
        - name: logs-{{ $i }}
          hostPath: {path: {{ quote $folder }}, type: DirectoryOrCreate}
        {{- end }}
        - name: tmp
          emptyDir: {}
        {{- with include "klogtrace.backend.volume" . }}{{ nindent 8 . }}{{ end }}
