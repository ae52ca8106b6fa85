{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "premise.metadata" (list . "metrics") | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "premise.selector" . | nindent 4 }}
  ports: [{ name: ops, port: 80, targetPort: ops }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "premise.metadata" (list . "metrics") | nindent 2 }}
  {{- range $key, $value := $monitoring.serviceMonitor.labels }}
    {{ quote $key }}: {{ quote $value }}
  {{- end }}
spec:
  selector: {{- include "premise.podsOf" (list . "metrics") | nindent 4 }}
  endpoints:
    - port: ops
      interval: {{ $monitoring.serviceMonitor.interval }}
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: premise-$1
        # The log's metrics have a `service` of their own, which the operator's would push aside.
        - { action: labeldrop, regex: service }
{{- end }}
{{- if $monitoring.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "premise.metadata" (list . "alerts") | nindent 2 }}
  {{- range $key, $value := $monitoring.prometheusRule.labels }}
    {{ quote $key }}: {{ quote $value }}
  {{- end }}
spec: {{- .Files.Get "rules/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "premise.metadata" (list . "dashboards") | nindent 2 }}
  {{- range $key, $value := $monitoring.dashboards.labels }}
    {{ quote $key }}: {{ quote $value }}
  {{- end }}
data: {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
