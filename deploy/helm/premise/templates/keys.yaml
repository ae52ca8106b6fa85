{{- /*
The log cannot be read without the master key, so a key is made only by an installation that finds none.
An upgrade that finds none leaves the gap for the operator to fill from a backup. A tool that cannot look,
such as `helm template`, does make new ones: the Secrets are immutable so that the API server refuses them.
*/ -}}
{{- $own := dict "master-key" .Values.keys.masterKeySecret "admin-key" .Values.keys.adminKeySecret }}
{{- range $name, $secret := $own }}
{{- $found := lookup "v1" "Secret" $.Release.Namespace (printf "%s-%s" (include "premise.name" $) $name) }}
{{- if and (not $secret.name) (or $found $.Release.IsInstall) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "premise.metadata" (list $ $name) | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
immutable: true
data:
  {{- if $found }}
  key: {{ quote $found.data.key }}
  {{- else }}
  key: {{ ternary (randBytes 32) (randAlphaNum 48) (eq $name "master-key") | b64enc | quote }}
  {{- end }}
{{- end }}
{{- end }}
