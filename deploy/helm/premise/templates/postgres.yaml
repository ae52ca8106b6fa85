{{- if not .Values.postgres.urlSecret.name -}}
{{- /* Only a superuser may make the extension, and Premise's user is none. */ -}}
{{- $initdb := dict "database" "premise" "owner" "premise" "postInitApplicationSQL" (list "CREATE EXTENSION IF NOT EXISTS vector") -}}
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  {{- include "premise.metadata" (list . "postgres") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec: {{- merge (deepCopy .Values.postgres.cloudNativePG) (dict "bootstrap" (dict "initdb" $initdb)) | toYaml | nindent 2 }}
{{- end }}
