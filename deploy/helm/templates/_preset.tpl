{{- define "klogtrace.presetName" -}}
{{- $version := .Capabilities.KubeVersion.Version -}}
{{- if .Values.preset -}}
  {{- .Values.preset -}}
{{- else if .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
  openshift
{{- else if contains "+rke2" $version -}}
  rke2
{{- else if contains "+k3s" $version -}}
  k3s
{{- else if regexMatch "-(eks|gke)" $version -}}
  {{- fail "this cluster is managed, so no node has the control plane's logs: see docs/clusters.md" -}}
{{- else -}}
  kubeadm
{{- end -}}
{{- end -}}

{{/* The preset with the user's values over it, as YAML. Its patterns and folders are complete. */}}
{{- define "klogtrace.preset" -}}
{{- $preset := get (.Files.Get "presets.yaml" | fromYaml) (include "klogtrace.presetName" .) -}}
{{- $logs := dict -}}
{{- range $name, $pattern := $preset.logs }}{{ $_ := set $logs (snakecase $name | upper) $pattern }}{{ end -}}
{{- range $name, $pattern := .Values.agent.logs }}{{ $_ := set $logs (snakecase $name | upper) $pattern }}{{ end -}}

{{- $patterns := list -}}
{{- $folders := hasKey .Values.agent "folders" | ternary .Values.agent.folders $preset.folders | default list -}}
{{- $shipped := include "klogtrace.file" (list . "agent.yaml") | fromYaml -}}
{{- range $shipped.receivers.apiserver_log.include -}}
  {{- $variable := `^\$\{env:(\w+)_LOG:-(.*)\}$` -}}
  {{- $pattern := dig (regexReplaceAll $variable . "${1}") (regexReplaceAll $variable . "${2}") $logs -}}
  {{- if $pattern -}}
    {{- $patterns = append $patterns $pattern -}}
    {{- $folders = append $folders (regexFind `^[^*?[{]*` $pattern | dir) -}}
  {{- end -}}
{{- end -}}
{{- if not $patterns }}{{ fail "agent.logs turns off every log" }}{{ end -}}
{{- $_ := set $preset "patterns" $patterns -}}
{{- $_ := set $preset "folders" ($folders | uniq | sortAlpha) -}}
{{- toYaml $preset -}}
{{- end -}}
