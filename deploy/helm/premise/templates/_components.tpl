{{/*
Every service and pool as YAML, by the end of its name: its values over the defaults, with its `kind` (which service
it is), `component` (that end of its name) and `opsPort` (of the probes and metrics).
*/}}
{{- define "premise.components" -}}
{{- $all := dict -}}
{{- range $kind, $port := dict "gateway" 7446 "manager" 7442 "memory" 7444 "belief" 7445 -}}
  {{- $fixed := dict "kind" $kind "component" $kind "opsPort" $port "connect" "nats" "probes" true "args" (list "serve" $kind) -}}
  {{- $_ := set $all $kind (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy (get $.Values $kind)) $fixed) -}}
{{- end -}}
{{- range $name, $values := .Values.workerPools -}}
  {{- $fixed := dict "kind" "worker" "component" (printf "worker-%s" $name) "opsPort" 7443 -}}
  {{- $pool := mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $.Values.poolDefaults) (deepCopy $values) $fixed -}}
  {{- if $pool.enabled -}}
    {{- include "premise.checkPool" (list $ $name $pool) -}}
    {{- if and (eq $pool.connect "nats") (not $pool.command) (not $pool.args) -}}
      {{- $_ := set $pool "command" (list "premise") -}}
      {{- $_ := set $pool "args" (list "serve" "worker") -}}
    {{- end -}}
    {{- $_ := set $all $pool.component $pool -}}
  {{- end -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{- define "premise.checkPool" -}}
{{- $root := index . 0 -}}
{{- $at := printf "workerPools.%s" (index . 1) -}}
{{- $pool := index . 2 -}}
{{- if eq $pool.connect "gateway" -}}
  {{- if not $pool.apiKeySecret.name -}}
    {{- fail (printf "%s.apiKeySecret.name must name a Secret with a key from `premise keys create NAME --role worker`" $at) -}}
  {{- end -}}
  {{- if not (or $pool.image.repository $pool.command $pool.args) -}}
    {{- fail (printf "%s has nothing to run: give it an image, a command or args" $at) -}}
  {{- end -}}
  {{- if $pool.load -}}
    {{- fail (printf "%s.load is for a pool on NATS: name the modules in its args, after `worker`" $at) -}}
  {{- end -}}
{{- end -}}
{{- if and $pool.image.repository (not $pool.image.tag) -}}
  {{- fail (printf "%s.image.tag is missing" $at) -}}
{{- end -}}
{{- if $pool.autoscaling.enabled -}}
  {{- if not $root.Values.monitoring.prometheusUrl -}}
    {{- fail (printf "%s.autoscaling needs monitoring.prometheusUrl, where KEDA reads how many orders wait" $at) -}}
  {{- end -}}
  {{- if gt (int $pool.autoscaling.minReplicas) (int $pool.autoscaling.maxReplicas) -}}
    {{- fail (printf "%s.autoscaling.minReplicas is more than its maxReplicas" $at) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* The jobs as YAML, in the shape of components. */}}
{{- define "premise.jobs" -}}
{{- $args := dict "migrate" (list "admin" "migrate") -}}
{{- if .Values.storage.backup.volume -}}
  {{- $_ := set $args "backup" (list "admin" "backup" "/var/lib/premise/backups/$(POD_NAME).premise") -}}
{{- end -}}
{{- with .Values.restore.file -}}
  {{- $restore := list "admin" "restore" (print "/var/lib/premise/backups/" .) "--partitions" (toString $.Values.partitions) -}}
  {{- if not $.Values.storage.backup.volume }}{{ fail "restore.file needs storage.backup.volume, which holds it" }}{{ end -}}
  {{- if $.Values.restore.withoutErasures }}{{ $restore = append $restore "--no-erasures" }}
  {{- else if not $.Values.storage.erasuresVolume }}{{ fail "restore.file needs storage.erasuresVolume with the old erasure list, or restore.withoutErasures" }}{{ end -}}
  {{- $_ := set $args "restore" $restore -}}
{{- end -}}
{{- $all := dict -}}
{{- range $kind, $each := $args -}}
  {{- /* A restore hosts the services, to repeat erasures. */ -}}
  {{- $own := ternary (pick $.Values.memory "resources") dict (eq $kind "restore") -}}
  {{- $_ := set $all $kind (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $own) (dict "kind" $kind "component" $kind "connect" "nats" "args" $each)) -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{/* Not empty if the component has the database and the master key. */}}
{{- define "premise.keepsLog" -}}
{{- if has .kind (list "manager" "memory" "belief" "migrate" "restore") }}true{{ end -}}
{{- end }}

{{/* Not empty if the component exports spans. Takes the root and the component. */}}
{{- define "premise.traces" -}}
{{- if and (index . 0).Values.tracing.endpoint (has (index . 1).kind (list "gateway" "manager" "memory" "belief" "worker")) }}true{{ end -}}
{{- end }}
