{{/* A component's pod template, which meets the restricted Pod Security Standard. Takes the root and the component. */}}
{{- define "premise.pod" -}}
{{- $root := index . 0 -}}
{{- $c := index . 1 -}}
{{- $settings := include "premise.settings" . | fromYaml -}}
{{- $image := mergeOverwrite (deepCopy $root.Values.image) (default dict $c.image) -}}
{{- $annotations := deepCopy $c.podAnnotations -}}
{{- with or $c.limits $c.quotas }}{{ $_ := set $annotations "checksum/files" (toYaml . | sha256sum) }}{{ end -}}
metadata:
  labels:
    {{- $own := set (include "premise.labels" $root | fromYaml) "app.kubernetes.io/component" $c.component }}
    {{- merge $own $c.podLabels | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  # A Service named premise-grpc, say, would otherwise set PREMISE_GRPC_PORT.
  enableServiceLinks: false
  {{- if has $c.kind (list "migrate" "backup" "restore") }}
  restartPolicy: Never
  {{- else }}
  terminationGracePeriodSeconds: {{ add (default 20 $c.drainSeconds) 10 }}
  topologySpreadConstraints:
    {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector: {{- include "premise.podsOf" (list $root $c.component) | nindent 8 }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := set (pick $c "nodeSelector" "tolerations" "affinity" "priorityClassName" "serviceAccountName") "imagePullSecrets" $root.Values.imagePullSecrets }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ int $c.runAsUser }}
    runAsGroup: {{ int $c.runAsUser }}
    {{- if $settings.folders }}
    fsGroup: {{ int $c.runAsUser }}
    fsGroupChangePolicy: OnRootMismatch
    {{- end }}
    seccompProfile: { type: RuntimeDefault }
  containers:
    - name: {{ $c.kind }}
      image: {{ printf "%s:%s" $image.repository (default $root.Chart.AppVersion $image.tag) | quote }}
      imagePullPolicy: {{ $image.pullPolicy }}
      {{- range $field, $value := pick $c "command" "args" "envFrom" "resources" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      env: {{- include "premise.env" (list $settings.env $c.env) | nindent 8 }}
      {{- if $c.probes }}
      ports:
        - { name: ops, containerPort: {{ int $c.opsPort }} }
        {{- if eq $c.kind "gateway" }}
        - { name: grpc, containerPort: 7440 }
        - { name: http, containerPort: 7441 }
        {{- end }}
      # A service that waits for a store is alive: starting it again would not help.
      startupProbe: { httpGet: { path: /livez, port: ops }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60 }
      livenessProbe: { httpGet: { path: /livez, port: ops }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
      readinessProbe: { httpGet: { path: /readyz, port: ops }, periodSeconds: 5, timeoutSeconds: 5 }
      {{- end }}
      {{- if eq $c.kind "gateway" }}
      # It goes on serving until every node has stopped sending it connections.
      lifecycle: { preStop: { sleep: { seconds: 5 } } }
      {{- end }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- range $name, $_ := $settings.mounts }}
        - { name: {{ $name }}, mountPath: /etc/premise/{{ $name }}, readOnly: true }
        {{- end }}
        {{- range $name, $_ := $settings.folders }}
        - { name: {{ $name }}, mountPath: /var/lib/premise/{{ $name }} }
        {{- end }}
        {{- range $c.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- range $name, $source := merge dict $settings.mounts $settings.folders }}
    - {{ set $source "name" $name | toJson }}
    {{- end }}
    {{- range $c.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{/* A selector of one component's pods. Takes the root and the component's name. */}}
{{- define "premise.podsOf" -}}
matchLabels:
  {{- include "premise.selector" (index . 0) | nindent 2 }}
  app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{/* A container's `env`, from the chart's settings and the user's list. Secrets come first, so that text can use them. */}}
{{- define "premise.env" -}}
{{- $env := index . 0 -}}
{{- range index . 1 }}{{ $_ := unset $env .name }}{{ end -}}
- { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
{{- range $name, $value := $env }}
{{- if and (kindIs "map" $value) $value.name }}
- { name: {{ $name }}, valueFrom: { secretKeyRef: { name: {{ quote $value.name }}, key: {{ quote $value.key }} } } }
{{- end }}
{{- end }}
{{- range $name, $value := $env }}
{{- if and (kindIs "string" $value) $value }}
- { name: {{ $name }}, value: {{ toJson $value }} }
{{- end }}
{{- end }}
{{- range index . 1 }}
- {{ toJson . }}
{{- end }}
{{- end }}
