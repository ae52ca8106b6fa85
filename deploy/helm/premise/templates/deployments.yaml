{{- range $name, $c := include "premise.components" . | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "premise.metadata" (list $ $name) | nindent 2 }}
    app.kubernetes.io/component: {{ $name }}
spec:
  {{- if $.Values.restore.file }}
  replicas: 0
  {{- else if not ($c.autoscaling).enabled }}
  replicas: {{ int $c.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector: {{- include "premise.podsOf" (list $ $name) | nindent 4 }}
  template: {{- include "premise.pod" (list $ $c) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "premise.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  # No pod is ready while a store is away, and that must not hold up the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {{- include "premise.podsOf" (list $ $name) | nindent 4 }}
{{- end }}
