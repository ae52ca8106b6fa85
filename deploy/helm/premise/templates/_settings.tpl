{{/*
What a component is told, as YAML with three maps. Takes the root and the component.
`env` has each variable: text, or the {name, key} of a Secret. Those that are empty are left out of the container.
`mounts` has the source of each volume that appears, read-only, under /etc/premise, and `folders` of each that
is written, under /var/lib/premise.
*/}}
{{- define "premise.settings" -}}
{{- $root := index . 0 -}}
{{- $c := index . 1 -}}
{{- $env := dict "PREMISE_HOST" "0.0.0.0" "PREMISE_LOG_LEVEL" $root.Values.logLevel -}}
{{- $s := dict "root" $root "c" $c "env" $env "mounts" dict "folders" dict -}}
{{- if $c.probes }}{{ $_ := set $env "PREMISE_HTTP_PORT" (toString (int $c.opsPort)) }}{{ end -}}
{{- include (ternary "premise.settings.nats" "premise.settings.remote" (eq $c.connect "nats")) $s -}}
{{- if include "premise.keepsLog" $c }}{{ include "premise.settings.log" $s }}{{ end -}}
{{- if and $root.Values.storage.archiveVolume (or (include "premise.keepsLog" $c) (eq $c.kind "backup")) -}}
  {{- $_ := set $s.folders "archive" $root.Values.storage.archiveVolume -}}
  {{- $_ := set $env "PREMISE_ARCHIVE_DIR" "/var/lib/premise/archive" -}}
{{- end -}}
{{- if and $root.Values.storage.erasuresVolume (has $c.kind (list "gateway" "manager" "memory" "restore")) -}}
  {{- $_ := set $s.folders "erasures" $root.Values.storage.erasuresVolume -}}
  {{- $_ := set $env "PREMISE_ERASURES_DIR" "/var/lib/premise/erasures" -}}
{{- end -}}
{{- if has $c.kind (list "backup" "restore") }}{{ $_ := set $s.folders "backups" $root.Values.storage.backup.volume }}{{ end -}}
{{- range $name, $source := $s.folders -}}
  {{- if or (hasKey $source "emptyDir") (hasKey $source "ephemeral") -}}
    {{- fail (printf "under storage, the volume for the %s must outlast its pods: an emptyDir or an ephemeral one would lose it" $name) -}}
  {{- end -}}
{{- end -}}
{{- if has $c.kind (list "gateway" "manager" "memory" "worker") }}{{ include (printf "premise.settings.%s" $c.kind) $s }}{{ end -}}
{{- if include "premise.traces" . -}}
  {{- $_ := set $env "OTEL_EXPORTER_OTLP_ENDPOINT" $root.Values.tracing.endpoint -}}
  {{- $_ := set $env "OTEL_SERVICE_NAME" (printf "premise-%s" $c.component) -}}
  {{- $_ := set $env "OTEL_TRACES_SAMPLER" "parentbased_traceidratio" -}}
  {{- $_ := set $env "OTEL_TRACES_SAMPLER_ARG" (toString $root.Values.tracing.sampleRatio) -}}
{{- end -}}
{{- toYaml (pick $s "env" "mounts" "folders") -}}
{{- end }}

{{/* A volume with one key of a Secret, as ca.crt. */}}
{{- define "premise.authority" -}}
secret: { secretName: {{ .name | quote }}, items: [{ key: {{ .key | quote }}, path: ca.crt }] }
{{- end }}

{{- define "premise.settings.nats" -}}
{{- $nats := .root.Values.nats -}}
{{- $scheme := ternary "tls://" "nats://" $nats.tls.enabled -}}
{{- $auth := ternary "" "$(NATS_AUTH)@" (empty $nats.authSecret.name) -}}
{{- $_ := set .env "NATS_AUTH" $nats.authSecret -}}
{{- $_ := set .env "PREMISE_NATS_URL" (print $scheme $auth (join (print "," $scheme) $nats.servers)) -}}
{{- $_ := set .env "PREMISE_NATS_REPLICAS" (toString $nats.replicas) -}}
{{- if and $nats.tls.enabled $nats.tls.caSecret.name -}}
  {{- $_ := set .mounts "nats" (include "premise.authority" $nats.tls.caSecret | fromYaml) -}}
  {{- $_ := set .env "PREMISE_NATS_CA" "/etc/premise/nats/ca.crt" -}}
{{- end -}}
{{- if and $nats.tls.enabled $nats.tls.clientSecretName -}}
  {{- $_ := set .mounts "nats-client" (dict "secret" (dict "secretName" $nats.tls.clientSecretName)) -}}
  {{- $_ := set .env "PREMISE_NATS_CERT" "/etc/premise/nats-client/tls.crt" -}}
  {{- $_ := set .env "PREMISE_NATS_KEY" "/etc/premise/nats-client/tls.key" -}}
{{- end -}}
{{- end }}

{{- define "premise.settings.remote" -}}
{{- $tls := .root.Values.gateway.tls -}}
{{- $_ := set .env "PREMISE_SERVER" (printf "%s:7440" (include "premise.gatewayHost" .root)) -}}
{{- $_ := set .env "PREMISE_API_KEY" .c.apiKeySecret -}}
{{- $_ := set .env "PREMISE_TLS" (ternary "off" "on" (empty $tls.secretName)) -}}
{{- if and $tls.secretName $tls.caKey -}}
  {{- $_ := set .mounts "gateway" (include "premise.authority" (dict "name" $tls.secretName "key" $tls.caKey) | fromYaml) -}}
  {{- $_ := set .env "PREMISE_TLS_CA" "/etc/premise/gateway/ca.crt" -}}
{{- end -}}
{{- end }}

{{- define "premise.settings.log" -}}
{{- $name := include "premise.name" .root -}}
{{- $values := .root.Values -}}
{{- $own := $values.keys.masterKeySecret -}}
{{- $_ := set .env "PREMISE_MASTER_KEY" (ternary (dict "name" (print $name "-master-key") "key" "key") $own (empty $own.name)) -}}
{{- $_ := set .env "PREMISE_PARTITIONS" (toString $values.partitions) -}}
{{- $_ := set .env "PREMISE_REPLICA" "$(POD_NAME)" -}}
{{- with $values.nats.storeLimitMb }}{{ $_ := set $.env "PREMISE_STORE_LIMIT_MB" (toString (mul . $values.nats.replicas)) }}{{ end -}}
{{- $authority := $values.postgres.caSecret -}}
{{- if $values.postgres.urlSecret.name -}}
  {{- $_ := set .env "PREMISE_POSTGRES_URL" $values.postgres.urlSecret -}}
{{- else -}}
  {{- $authority = dict "name" (print $name "-postgres-ca") "key" "ca.crt" -}}
  {{- $_ := set .env "POSTGRES_URI" (dict "name" (print $name "-postgres-app") "key" "uri") -}}
  {{- $_ := set .env "PREMISE_POSTGRES_URL" "$(POSTGRES_URI)?sslmode=verify-full&sslrootcert=/etc/premise/postgres/ca.crt" -}}
{{- end -}}
{{- if $authority.name }}{{ $_ := set .mounts "postgres" (include "premise.authority" $authority | fromYaml) }}{{ end -}}
{{- end }}

{{- define "premise.settings.gateway" -}}
{{- $name := include "premise.name" .root -}}
{{- $own := .root.Values.keys.adminKeySecret -}}
{{- $host := include "premise.gatewayHost" .root -}}
{{- $hosts := list (print $name "-gateway") (trimSuffix ".svc" $host) $host (print $host ".cluster.local") .c.ingress.host -}}
{{- $_ := set .env "PREMISE_GRPC_PORT" "7440" -}}
{{- $_ := set .env "PREMISE_HTTP_PORT" "7441" -}}
{{- $_ := set .env "PREMISE_OPS_PORT" (toString (int .c.opsPort)) -}}
{{- $_ := set .env "PREMISE_AUTH" "on" -}}
{{- $_ := set .env "PREMISE_ADMIN_KEY" (ternary (dict "name" (print $name "-admin-key") "key" "key") $own (empty $own.name)) -}}
{{- $_ := set .env "PREMISE_HTTP_HOSTS" (concat $hosts .c.hosts | compact | uniq | join ",") -}}
{{- $_ := set .env "PREMISE_OIDC_ISSUER" .c.oidc.issuer -}}
{{- $_ := set .env "PREMISE_OIDC_AUDIENCE" .c.oidc.audience -}}
{{- $_ := set .env "PREMISE_OIDC_TENANT_CLAIM" .c.oidc.tenantClaim -}}
{{- $_ := set .env "PREMISE_OIDC_ROLES_CLAIM" .c.oidc.rolesClaim -}}
{{- if .c.tls.secretName -}}
  {{- $_ := set .mounts "tls" (dict "secret" (dict "secretName" .c.tls.secretName)) -}}
  {{- $_ := set .env "PREMISE_TLS_CERT" "/etc/premise/tls/tls.crt" -}}
  {{- $_ := set .env "PREMISE_TLS_KEY" "/etc/premise/tls/tls.key" -}}
{{- end -}}
{{- if .c.quotas -}}
  {{- $_ := set .mounts "quotas" (dict "configMap" (dict "name" (print $name "-quotas"))) -}}
  {{- $_ := set .env "PREMISE_QUOTAS_FILE" "/etc/premise/quotas/quotas.yaml" -}}
{{- end -}}
{{- end }}

{{- define "premise.settings.manager" -}}
{{- if .c.limits -}}
  {{- $_ := set .mounts "limits" (dict "configMap" (dict "name" (print (include "premise.name" .root) "-limits"))) -}}
  {{- $_ := set .env "PREMISE_LIMITS_FILE" "/etc/premise/limits/limits.yaml" -}}
{{- end -}}
{{- if .c.webhook.url -}}
  {{- $_ := required "manager.webhook.secret.name must name the Secret that signs the webhook" .c.webhook.secret.name -}}
  {{- $_ := set .env "PREMISE_WEBHOOK_URL" .c.webhook.url -}}
  {{- $_ := set .env "PREMISE_WEBHOOK_SECRET" .c.webhook.secret -}}
{{- end -}}
{{- end }}

{{- define "premise.settings.memory" -}}
{{- $_ := set .env "PREMISE_EMBEDDING_MODEL" .c.embedding.model -}}
{{- $_ := set .env "PREMISE_EMBEDDING_URL" .c.embedding.url -}}
{{- $_ := set .env "PREMISE_EMBEDDING_KEY" .c.embedding.keySecret -}}
{{- if .c.embedding.volume -}}
  {{- $_ := set .mounts "models" .c.embedding.volume -}}
  {{- $_ := set .env "PREMISE_EMBEDDING_DIR" "/etc/premise/models" -}}
  {{- $_ := set .env "PREMISE_EMBEDDING_DOWNLOAD" "off" -}}
{{- end -}}
{{- end }}

{{- define "premise.settings.worker" -}}
{{- $_ := set .env "PREMISE_SLOTS" (toString (int .c.slots)) -}}
{{- $_ := set .env "PREMISE_DRAIN_MS" (toString (mul .c.drainSeconds 1000)) -}}
{{- $_ := set .env "PREMISE_ALLOW_HOSTS" (join "," .c.allowHosts) -}}
{{- if eq .c.connect "nats" -}}
  {{- $_ := set .env "PREMISE_LOAD" (join ":" .c.load) -}}
  {{- $_ := set .env "PREMISE_BUILT_IN_AGENTS" (ternary "on" "off" .c.builtInAgents) -}}
{{- end -}}
{{- range $name, $credential := .c.credentials -}}
  {{- $_ := set $.env (print "PREMISE_CREDENTIAL_" (upper $name)) $credential.secret -}}
  {{- $_ := set $.env (print "PREMISE_HTTP_HOSTS_" (upper $name)) (join "," $credential.hosts) -}}
  {{- $_ := set $.env (print "PREMISE_HTTP_HEADER_" (upper $name)) (default "" $credential.header) -}}
{{- end -}}
{{- end }}
