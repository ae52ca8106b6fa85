{{- with (include "premise.jobs" . | fromYaml).restore -}}
apiVersion: batch/v1
kind: Job
{{- /* A job cannot be changed or run again, so each revision has its own. */}}
metadata: {{- include "premise.metadata" (list $ (printf "restore-%d" $.Release.Revision)) | nindent 2 }}
spec:
  # About ten minutes of tries, for a database that is still being made.
  backoffLimit: 6
  template: {{- include "premise.pod" (list $ .) | nindent 4 }}
{{- end }}
