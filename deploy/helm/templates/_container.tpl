{{/* What all containers share. Takes the root and the capabilities to add. */}}
{{- define "klogtrace.container" -}}
{{- $root := first . -}}
image: {{ print $root.Values.image.repository ":" ($root.Values.image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    {{- with last . }}
    add: {{ toJson . }}
    {{- end }}
{{- end -}}

{{/* A container's variables, as YAML. Takes the chart's, as text, and the user's, which win. */}}
{{- define "klogtrace.env" -}}
{{- $names := list }}{{ range last . }}{{ $names = append $names .name }}{{ end -}}
{{- $env := list -}}
{{- range first . | fromYamlArray }}{{ if not (has .name $names) }}{{ $env = append $env . }}{{ end }}{{ end -}}
{{- concat $env (last .) | toYaml -}}
{{- end -}}

{{- define "klogtrace.probes" -}}
readinessProbe:
  httpGet: {port: health}
  timeoutSeconds: 5
{{- /* Patient, because a node in trouble answers late. */}}
livenessProbe:
  httpGet: {port: health}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end -}}

{{/* What all pods share. None talks to the API server, so none has a token or a role. */}}
{{- define "klogtrace.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end -}}
