{{- range $name, $content := dict "limits" (and .Values.manager.limits (pick .Values.manager "limits")) "quotas" .Values.gateway.quotas }}
{{- if $content }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "premise.metadata" (list $ $name) | nindent 2 }}
data:
  {{ $name }}.yaml: {{ toJson $content | toJson }}
{{- end }}
{{- end }}
