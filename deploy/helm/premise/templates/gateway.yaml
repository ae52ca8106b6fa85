{{- $gateway := .Values.gateway -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "premise.metadata" (list . "gateway") | nindent 2 }}
  {{- with $gateway.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $gateway.service.type }}
  selector: {{- (include "premise.podsOf" (list . "gateway") | fromYaml).matchLabels | toYaml | nindent 4 }}
  ports:
    - { name: grpc, port: 7440, targetPort: grpc, appProtocol: {{ ternary "kubernetes.io/h2c" "https" (empty $gateway.tls.secretName) }} }
    - { name: http, port: 7441, targetPort: http, appProtocol: {{ ternary "http" "https" (empty $gateway.tls.secretName) }} }
{{- with $gateway.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "premise.metadata" (list $ "gateway") | nindent 2 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls: [{ hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecretName }} }]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "premise.name" $ }}-gateway, port: { name: http } }
{{- end }}
{{- end }}
