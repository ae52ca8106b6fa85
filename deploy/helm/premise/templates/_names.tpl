{{/* The start of every name. It is short enough for a pool's name to follow. */}}
{{- define "premise.name" -}}
{{- $name := ternary .Release.Name (printf "%s-premise" .Release.Name) (contains "premise" .Release.Name) -}}
{{- if gt (len $name) 22 -}}
{{- $name = printf "%s-%s" (trunc 15 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "premise.selector" -}}
app.kubernetes.io/name: premise
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "premise.labels" -}}
{{ include "premise.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* The `metadata` of a resource. Takes the root and the end of its name. */}}
{{- define "premise.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "premise.name" $root }}-{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "premise.labels" $root | nindent 2 }}
{{- end }}

{{- define "premise.gatewayHost" -}}
{{ include "premise.name" . }}-gateway.{{ .Release.Namespace }}.svc
{{- end }}

{{/* The port of a URL. */}}
{{- define "premise.portOf" -}}
{{- regexFind ":[0-9]+$" (urlParse .).host | trimPrefix ":" | default (ternary "443" "80" (hasPrefix "https:" .)) -}}
{{- end }}
