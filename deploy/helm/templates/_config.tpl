{{/* The text of one of the links in files/. Takes the root and the name. */}}
{{- define "klogtrace.file" -}}
{{- $text := (first .).Files.Get (print "files/" (last .)) -}}
{{- if not (contains "\n" $text) -}}
  {{- fail (printf "files/%s must be a symbolic link into the repository: clone it with core.symlinks=true" (last .)) -}}
{{- end -}}
{{- $text -}}
{{- end -}}

{{/* Gives each receiver of a configuration the logs and the user's settings. Takes the root and the configuration. */}}
{{- define "klogtrace.setReceivers" -}}
{{- $root := first . -}}
{{- range (last .).receivers -}}
  {{- $_ := set . "include" (include "klogtrace.preset" $root | fromYaml).patterns -}}
  {{- $_ := mergeOverwrite . (deepCopy $root.Values.agent.receiver) -}}
{{- end -}}
{{- end -}}

{{- define "klogtrace.agent.config" -}}
{{- $config := include "klogtrace.file" (list . "agent.yaml") | fromYaml -}}
{{- include "klogtrace.setReceivers" (list . $config) -}}
{{- include "klogtrace.backend.apply" (list . $config) -}}
{{- if .Values.gateway.enabled -}}
  {{- $endpoint := printf "%s-gateway.%s.svc:4317" (include "klogtrace.name" .) .Release.Namespace -}}
  {{- $_ := set (get $config.exporters "otlp_grpc/gateway") "endpoint" $endpoint -}}
  {{- $_ := set (get $config.exporters "otlp_grpc/gateway") "tls" (dict "insecure" true) -}}
{{- else -}}
  {{- $_ := unset $config.receivers "apiserver_log/incidents" -}}
  {{- $_ := unset $config.exporters "otlp_grpc/gateway" -}}
  {{- $_ := set $config.service "pipelines" (omit $config.service.pipelines "traces/incidents" "logs/incidents") -}}
{{- end -}}
{{- mergeOverwrite $config .Values.agent.config | toYaml -}}
{{- end -}}

{{- define "klogtrace.metrics.config" -}}
{{- $config := include "klogtrace.file" (list . "metrics.yaml") | fromYaml -}}
{{- include "klogtrace.setReceivers" (list . $config) -}}
{{- /* The pod's other container has the port of a collector's own metrics. */ -}}
{{- $_ := set $config.service "telemetry" (dict "metrics" (dict "level" "none")) -}}
{{- mergeOverwrite $config .Values.agent.metrics.config | toYaml -}}
{{- end -}}

{{- define "klogtrace.gateway.config" -}}
{{- $config := include "klogtrace.file" (list . "gateway.yaml") | fromYaml -}}
{{- include "klogtrace.backend.apply" (list . $config) -}}
{{- if (.Values.gateway.persistence | default dict).enabled -}}
  {{- $_ := unset $config.connectors.apiserver_incidents "close_at_shutdown" -}}
{{- end -}}
{{- mergeOverwrite $config .Values.gateway.config | toYaml -}}
{{- end -}}
