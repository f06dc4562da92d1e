{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "klogtrace.name" . }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels: {{- include "klogtrace.labelsWith" (list . .Values.dashboard.labels) | nindent 4 }}
  annotations: {{- toYaml .Values.dashboard.annotations | nindent 4 }}
data:
  klogtrace.json: {{ include "klogtrace.file" (list . "dashboard.json") | toJson }}
{{- end }}
