{{- range $name, $content := dict "limits" .Values.manager.limits "quotas" .Values.gateway.quotas }}
{{- if $content }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "premise.metadata" (list $ $name) | nindent 2 }}
data:
  {{ $name }}.yaml: {{ dict $name $content | toJson | toJson }}
{{- end }}
{{- end }}
