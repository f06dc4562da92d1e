{{- define "klogtrace.gateway.env" -}}
- {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
- {name: GOMEMLIMIT, value: 800MiB}
{{- include "klogtrace.backend.env" . }}
{{- end -}}

{{- define "klogtrace.gateway.selector" -}}
{{ include "klogtrace.selector" . }}
app.kubernetes.io/component: gateway
{{- end -}}

{{- if .Values.gateway.enabled -}}
{{- $name := print (include "klogtrace.name" .) "-gateway" -}}
{{- $gateway := .Values.gateway -}}
{{- $config := include "klogtrace.gateway.config" . -}}
{{- $persistence := $gateway.persistence | default dict -}}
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
data: {{- dict "gateway.yaml" $config | toYaml | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
spec:
  # One connector must get all logs of a cluster, so two pods never run at once.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "klogtrace.gateway.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "klogtrace.labelsWith" (list . (merge (dict "app.kubernetes.io/component" "gateway") $gateway.podLabels)) | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (sha256sum $config)) $gateway.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "klogtrace.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      priorityClassName: {{ quote $gateway.priorityClassName }}
      {{- range $key, $value := pick $gateway "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      # It runs as the image's user, or as the one that OpenShift assigns.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- if and $persistence.enabled (ne (include "klogtrace.presetName" .) "openshift") }}
        fsGroup: 65532
        {{- end }}
      containers:
        - name: gateway
          {{- include "klogtrace.container" (list . list) | nindent 10 }}
          args: [--config, /etc/klogtrace/gateway.yaml]
          env: {{- include "klogtrace.env" (list (include "klogtrace.gateway.env" .) $gateway.env) | nindent 12 }}
          ports:
            - {name: otlp, containerPort: 4317}
            - {name: health, containerPort: 13133}
            - {name: metrics, containerPort: 8888}
            - {name: log-metrics, containerPort: 8889}
          {{- include "klogtrace.probes" . | nindent 10 }}
          resources: {{- toYaml $gateway.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/klogtrace, readOnly: true}
            - {name: state, mountPath: /var/lib/klogtrace}
            {{- with include "klogtrace.backend.volumeMount" . }}{{ nindent 12 . }}{{ end }}
      volumes:
        - name: state
          {{- if $persistence.enabled }}
          persistentVolumeClaim: {claimName: {{ $persistence.existingClaim | default $name | quote }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: config
          configMap: {name: {{ $name }}}
        {{- with include "klogtrace.backend.volume" . }}{{ nindent 8 . }}{{ end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
spec:
  selector: {{- include "klogtrace.gateway.selector" . | nindent 4 }}
  ports:
    - {name: otlp, port: 4317, targetPort: otlp, appProtocol: grpc}
{{- if and $persistence.enabled (not $persistence.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $persistence.size | default "1Gi" | quote }}}
{{- end }}
{{- if $gateway.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "klogtrace.gateway.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              {{- include "klogtrace.selector" . | nindent 14 }}
              app.kubernetes.io/component: agent
      ports: [{port: 4317}]
    - ports: [{port: 8888}, {port: 8889}, {port: 13133}]
{{- end }}
{{- end }}
