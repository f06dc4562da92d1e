{{- define "klogtrace.name" -}}
{{- contains "klogtrace" .Release.Name | ternary .Release.Name (print .Release.Name "-klogtrace") | trunc 48 | trimSuffix "-" -}}
{{- end -}}

{{- define "klogtrace.selector" -}}
app.kubernetes.io/name: klogtrace
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "klogtrace.labels" -}}
{{ include "klogtrace.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The chart's labels with more, of which a user's win. Takes the root and the labels. */}}
{{- define "klogtrace.labelsWith" -}}
{{- mergeOverwrite (include "klogtrace.labels" (first .) | fromYaml) (last .) | toYaml -}}
{{- end -}}
