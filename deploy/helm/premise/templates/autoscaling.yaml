{{- /*
A manager keeps only a few offers of each contract on the queue, and the other orders wait in it. So the backlog is
read from the managers and not from NATS. Orders that a limit holds back are left out: more workers would not help.
*/ -}}
{{- range $name, $c := include "premise.components" . | fromYaml }}
{{- if and ($c.autoscaling).enabled (not $.Values.restore.file) }}
{{- $scaling := $c.autoscaling }}
{{- $filter := printf `namespace=%q,tenant=%q,phase=~"waiting|held"` $.Release.Namespace (ternary "*" $scaling.tenant (eq $c.connect "nats")) }}
{{- with $scaling.contracts }}
{{- $names := list }}
{{- range . }}{{ $names = append $names (regexQuoteMeta .) }}{{ end }}
{{- $filter = printf "%s,name=~%q" $filter (join "|" $names) }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "premise.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ include "premise.name" $ }}-{{ $name }} }
  minReplicaCount: {{ int $scaling.minReplicas }}
  maxReplicaCount: {{ int $scaling.maxReplicas }}
  pollingInterval: 15
  fallback: { failureThreshold: 3, replicas: {{ max 1 $c.replicas }} }
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ quote $.Values.monitoring.prometheusUrl }}
        query: {{ printf "sum(premise_contract_orders{%s})" $filter | quote }}
        threshold: {{ default $c.slots $scaling.ordersPerReplica | int | quote }}
{{- end }}
{{- end }}
