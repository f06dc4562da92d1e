{{/* The backend's exporter, as YAML: its name, and its settings. */}}
{{- define "klogtrace.backend.exporter" -}}
{{- $backend := .Values.backend -}}
{{- if not (regexMatch `^(https?://)?[^/@?#$\s]+(/[^/@?#$\s]+)*/?$` $backend.endpoint) -}}
  {{- fail "backend.endpoint must be HOST:PORT or a URL with http or https. Credentials go into backend.secretHeaders" -}}
{{- end -}}
{{- $address := regexReplaceAll `^https?://` $backend.endpoint "" | trimSuffix "/" -}}
{{- $isURL := regexMatch `^https?://` $backend.endpoint -}}
{{- $isPlain := hasPrefix "http://" $backend.endpoint -}}
{{- $isHTTP := or (hasSuffix ":4318" $address) (and $isURL (not (hasSuffix ":4317" $address))) -}}
{{- $protocol := $backend.protocol | default (ternary "http" "grpc" $isHTTP) -}}
{{- if and $isPlain (or $backend.caSecret $backend.clientCertificateSecret) -}}
  {{- fail "backend.endpoint begins with http://, which turns TLS off, but a certificate is given" -}}
{{- end -}}
{{- if and (eq $protocol "grpc") (not (regexMatch `^[^/]+:\d+$` $address)) -}}
  {{- fail "for gRPC, backend.endpoint needs a port and no path, as in tempo.monitoring.svc:4317" -}}
{{- end -}}
name: otlp_{{ $protocol }}
settings:
  {{- if eq $protocol "grpc" }}
  endpoint: {{ quote $address }}
  {{- else }}
  {{- /* The exporter adds each signal's path. */}}
  endpoint: {{ print ($isPlain | ternary "http://" "https://") (trimSuffix "/v1/traces" $address) | quote }}
  middlewares: [{id: no_redirects}]
  {{- end }}
  tls:
    insecure: {{ $isPlain }}
    {{- if $backend.caSecret }}
    ca_file: /etc/backend/ca.crt
    {{- end }}
    {{- if $backend.clientCertificateSecret }}
    cert_file: /etc/backend/tls.crt
    key_file: /etc/backend/tls.key
    reload_interval: 1h
    {{- end }}
  {{- if or $backend.headers $backend.secretHeaders }}
  headers:
    {{- range $name, $value := $backend.headers }}
    {{- if not (hasKey $backend.secretHeaders $name) }}
    {{ quote $name }}: {{ replace "$" "$$" $value | quote }}
    {{- end }}
    {{- end }}
    {{- range $i, $name := keys $backend.secretHeaders | sortAlpha }}
    {{ quote $name }}: ${env:BACKEND_HEADER_{{ $i }}}
    {{- end }}
  {{- end }}
{{- end -}}

{{/*
Points a shipped configuration at the backend, by changing its exporter otlp_grpc in place.
Takes the root and the configuration.
*/}}
{{- define "klogtrace.backend.apply" -}}
{{- $root := first . }}{{ $config := last . -}}
{{- $exporter := include "klogtrace.backend.exporter" $root | fromYaml -}}
{{- $settings := merge $exporter.settings (omit $config.exporters.otlp_grpc "endpoint" "tls") -}}
{{- $_ := set (unset $config.exporters "otlp_grpc") $exporter.name $settings -}}
{{- if eq $exporter.name "otlp_http" -}}
  {{- $_ := set $config.extensions "no_redirects" dict -}}
  {{- $_ := set $config.service "extensions" (append $config.service.extensions "no_redirects") -}}
{{- end -}}
{{- range $name, $pipeline := $config.service.pipelines -}}
  {{- if has "otlp_grpc" $pipeline.exporters -}}
    {{- $exporters := without $pipeline.exporters "otlp_grpc" -}}
    {{- if or $root.Values.backend.logs (not (hasPrefix "logs" $name)) -}}
      {{- $exporters = append $exporters $exporter.name -}}
    {{- end -}}
    {{- $_ := set $pipeline "exporters" $exporters -}}
    {{- if not $exporters }}{{ $_ := unset $config.service.pipelines $name }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- define "klogtrace.backend.env" -}}
{{- range $i, $name := keys .Values.backend.secretHeaders | sortAlpha }}
- name: BACKEND_HEADER_{{ $i }}
  valueFrom:
    secretKeyRef: {{ get $.Values.backend.secretHeaders $name | toJson }}
{{- end }}
{{- end -}}

{{- define "klogtrace.backend.volumeMount" -}}
{{- if or .Values.backend.caSecret .Values.backend.clientCertificateSecret -}}
- {name: backend, mountPath: /etc/backend, readOnly: true}
{{- end }}
{{- end -}}

{{- define "klogtrace.backend.volume" -}}
{{- if include "klogtrace.backend.volumeMount" . -}}
- name: backend
  projected:
    sources:
      {{- with .Values.backend.caSecret }}
      - secret:
          name: {{ quote . }}
          items: [{key: ca.crt, path: ca.crt}]
      {{- end }}
      {{- with .Values.backend.clientCertificateSecret }}
      - secret:
          name: {{ quote . }}
          items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
      {{- end }}
{{- end }}
{{- end -}}
