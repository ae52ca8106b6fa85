{{- with (include "premise.jobs" . | fromYaml).backup -}}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "premise.metadata" (list $ "backup") | nindent 2 }}
spec:
  schedule: {{ quote $.Values.storage.backup.schedule }}
  suspend: {{ not (empty $.Values.restore.file) }}
  # One that is still waiting for NATS must not keep the next from starting.
  concurrencyPolicy: Replace
  jobTemplate:
    spec:
      backoffLimit: 2
      template: {{- include "premise.pod" (list $ .) | nindent 8 }}
{{- end }}
