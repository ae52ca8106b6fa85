{{- if and .Values.migration.enabled (not .Values.restore.file) -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "premise.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    # Not before an installation, which is what makes the keys and the database.
    helm.sh/hook: post-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  activeDeadlineSeconds: {{ int .Values.migration.timeoutSeconds }}
  template: {{- include "premise.pod" (list . (include "premise.jobs" . | fromYaml).migrate) | nindent 4 }}
{{- end }}
