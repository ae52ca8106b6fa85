{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $components := merge (include "premise.components" . | fromYaml) (include "premise.jobs" . | fromYaml) }}
{{- $onNats := list }}
{{- $onPostgres := list }}
{{- $natsPorts := list }}
{{- range .Values.nats.servers }}{{ $natsPorts = append $natsPorts (dict "port" (regexFind "[0-9]+$" . | int)) | uniq }}{{ end }}
{{- range $name, $c := $components }}

{{- $public := list }}
{{- range $c.publicPorts }}{{ $public = append $public (int .) }}{{ end }}
{{- range $c.allowHosts }}
  {{- with regexFind ":[0-9]+$" . }}{{ $public = append $public (trimPrefix ":" . | int) }}
  {{- else }}{{ $public = concat $public (list 80 443) }}{{ end }}
{{- end }}
{{- if and $c.embedding (not (or $c.embedding.volume $c.embedding.url)) (ne $c.embedding.model "off") }}{{ $public = append $public 443 }}{{ end }}
{{- /* What the operator names by a URL may be in the cluster or outside it. */}}
{{- $named := list }}
{{- range list ($c.oidc).issuer ($c.webhook).url ($c.embedding).url | compact }}{{ $named = append $named (include "premise.portOf" . | int) }}{{ end }}
{{- $collectorPort := and (include "premise.traces" (list $ $c)) (include "premise.portOf" $.Values.tracing.endpoint | int) }}
{{- if and $collectorPort (eq $c.connect "nats") }}{{ $named = append $named $collectorPort }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "premise.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector: {{- include "premise.podsOf" (list $ $name) | nindent 4 }}
  policyTypes: [Ingress, Egress]
  {{- if or (eq $name "gateway") (and $c.probes $policy.monitoringFrom) }}
  ingress:
    {{- with $policy.monitoringFrom }}
    - from: {{ toJson . }}
      ports: [{ port: {{ int $c.opsPort }} }]
    {{- end }}
    {{- if eq $name "gateway" }}
    - ports: [{ port: 7440 }, { port: 7441 }]
      {{- with $policy.gatewayFrom }}
      from: {{ append . (dict "podSelector" (dict "matchLabels" (include "premise.selector" $ | fromYaml))) | toJson }}
      {{- end }}
    {{- end }}
  {{- end }}
  egress:
    - to: {{ toJson $policy.dnsTo }}
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- if eq $c.connect "nats" }}
    {{- $onNats = append $onNats $name }}
    - ports: {{ toJson $natsPorts }}
    {{- else }}
    - to: [{ podSelector: {{ include "premise.podsOf" (list $ "gateway") | fromYaml | toJson }} }]
      ports: [{ port: 7440 }]
    {{- if $collectorPort }}
    - to: [{ namespaceSelector: {} }]
      ports: [{ port: {{ $collectorPort }} }]
    {{- end }}
    {{- end }}
    {{- if include "premise.keepsLog" $c }}
    {{- $onPostgres = append $onPostgres $name }}
    - ports: [{ port: {{ int $.Values.postgres.port }} }]
    {{- end }}
    {{- range uniq $named }}
    - ports: [{ port: {{ . }} }]
    {{- end }}
    {{- with uniq $public }}
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: {{ toJson $policy.privateRanges }} }
      ports:
        {{- range . }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- range $c.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- /* It selects only a NATS that was installed with nats-values.yaml, and so none that others share. */}}
{{- $nats := dict "matchLabels" (dict "app.kubernetes.io/name" "nats" "app.kubernetes.io/part-of" "premise") | toJson }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "premise.metadata" (list . "nats") | nindent 2 }}
spec:
  podSelector: {{ $nats }}
  policyTypes: [Ingress]
  ingress:
    - from: [{ podSelector: {{ $nats }} }]
    - from:
        - podSelector:
            matchLabels: {{- include "premise.selector" . | nindent 14 }}
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: {{ toJson $onNats }} }
      ports: {{ toJson $natsPorts }}
    {{- with $policy.monitoringFrom }}
    # The NATS chart's exporter, if it is on.
    - from: {{ toJson . }}
      ports: [{ port: 7777 }]
    {{- end }}
{{- if not .Values.postgres.urlSecret.name }}
{{- $cluster := dict "matchLabels" (dict "cnpg.io/cluster" (printf "%s-postgres" (include "premise.name" .))) | toJson }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "premise.metadata" (list . "postgres") | nindent 2 }}
spec:
  podSelector: {{ $cluster }}
  policyTypes: [Ingress]
  ingress:
    - from: [{ podSelector: {{ $cluster }} }]
    - from:
        - podSelector:
            matchLabels: {{- include "premise.selector" . | nindent 14 }}
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: {{ toJson $onPostgres }} }
      ports: [{ port: 5432 }]
    - from:
        - namespaceSelector: {}
          podSelector: { matchLabels: { app.kubernetes.io/name: cloudnative-pg } }
      ports: [{ port: 5432 }, { port: 8000 }]
    {{- with $policy.monitoringFrom }}
    - from: {{ toJson . }}
      ports: [{ port: 9187 }]
    {{- end }}
{{- end }}
{{- end }}
