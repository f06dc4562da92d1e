{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "klogtrace.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labelsWith" (list . .Values.podMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "klogtrace.selector" . | nindent 6 }}
  podMetricsEndpoints:
    {{- range list "metrics" "log-metrics" }}
    - port: {{ . }}
      # A new counter shows 0 for only 30 s.
      interval: 15s
      # The labels job and instance name the component whose log it is.
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: cluster, replacement: {{ quote $.Values.clusterName }}}
    {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "klogtrace.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "klogtrace.labelsWith" (list . .Values.prometheusRule.labels) | nindent 4 }}
{{- $spec := include "klogtrace.file" (list . "alerts.yaml") | fromYaml }}
{{- if not .Values.gateway.enabled }}
  {{- range $group := $spec.groups }}
    {{- $rules := list }}
    {{- range $group.rules }}
      {{- if ne (get . "alert") "KlogtraceFindsNoIncidents" }}{{ $rules = append $rules . }}{{ end }}
    {{- end }}
    {{- $_ := set $group "rules" $rules }}
  {{- end }}
{{- end }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
