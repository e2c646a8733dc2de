{{- define "svcat.name" -}}
{{- ternary .Release.Name (printf "%s-svcat-bot" .Release.Name) (contains "svcat-bot" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{/* For cluster-scoped objects, which two releases of one name in two namespaces must not share. */}}
{{- define "svcat.globalName" -}}
{{- printf "%s-%s" (include "svcat.name" .) .Release.Namespace -}}
{{- end }}

{{/* The playbooks know the bot's own pods by this name label. */}}
{{- define "svcat.selector" -}}
app.kubernetes.io/name: svcat-bot
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "svcat.labels" -}}
{{ include "svcat.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "svcat.metadata" -}}
name: {{ include "svcat.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "svcat.labels" . | nindent 2 }}
{{- end }}

{{- define "svcat.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "svcat.name" .) -}}
{{- end }}

{{- define "svcat.makesPriorityClass" -}}
{{- if and .Values.priorityClass.create (not (include "svcat.confined" .)) }}true{{ end -}}
{{- end }}

{{- define "svcat.priorityClass" -}}
{{- .Values.priorityClass.name | default (ternary "" (include "svcat.globalName" .) (empty (include "svcat.makesPriorityClass" .))) -}}
{{- end }}

{{- define "svcat.onSqlite" -}}
{{- if not (or .Values.database.existingSecret (hasPrefix "postgres" (.Values.config.database | default ""))) }}true{{ end -}}
{{- end }}

{{/* What the schema cannot say, and the bot would exit over. */}}
{{- define "svcat.checkClusters" -}}
{{- $clusters := .Values.config.clusters | default list -}}
{{- range .Values.extraEnv }}{{ if eq (upper (toString .name)) "SVCAT_CLUSTERS" }}{{ $clusters = list }}{{ end }}{{ end -}}
{{- $names := list -}}
{{- range $index, $cluster := $clusters -}}
  {{- $name := toString (kindIs "invalid" .name | ternary .context .name) -}}
  {{- if and (gt (len $clusters) 1) (or (eq $name "<nil>") (has $name $names)) -}}
    {{- fail (printf "Give config.clusters[%d] a name of its own." $index) -}}
  {{- end -}}
  {{- $names = append $names $name -}}
  {{- if and .kubeconfig (not (regexMatch "^[/~.]" .kubeconfig)) (not $.Values.kubeconfigs.existingSecret) (not $.Values.extraVolumeMounts) -}}
    {{- fail (printf "config.clusters[%d].kubeconfig is not mounted. Put it in a Secret, and set kubeconfigs.existingSecret." $index) -}}
  {{- end -}}
  {{- $namespaces := (include "svcat.listed" .namespaces | fromYaml).items -}}
  {{- if and (include "svcat.listed" .cluster_resources | fromYaml).items (not $namespaces) -}}
    {{- fail (printf "config.clusters[%d].cluster_resources needs namespaces; without them the whole cluster is read." $index) -}}
  {{- end -}}
  {{- range (include "svcat.listed" .read_logs_in | fromYaml).items -}}
    {{- if include "svcat.readsNoLogs" $cluster -}}
      {{- fail (printf "config.clusters[%d].read_logs_in has no effect with read_logs: false; remove one of them." $index) -}}
    {{- else if and $namespaces (not (has . $namespaces)) -}}
      {{- fail (printf "config.clusters[%d].read_logs_in names %s, which is not among the namespaces." $index .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{- define "svcat.settings" -}}
{{- $_ := required "Set config.slack.channel to the id of the channel for incidents." (dig "slack" "channel" "" .Values.config) -}}
{{- if or (kindIs "string" .Values.config.fixes) (has "all" (.Values.config.fixes | default list)) -}}
{{- fail "config.fixes must list each fix by its id, since each adds rights; `all` is refused. docs/playbooks.md has the ids." -}}
{{- end -}}
{{- include "svcat.checkCredentials" . -}}
{{- $defaults := dict "http" (dict "host" "0.0.0.0" "port" 8080) "database" "sqlite:////var/lib/svcat-bot/svcat-bot.db" -}}
{{- if or .Values.playbooks .Values.pythonPlaybooks }}{{ $_ := set $defaults "playbooks" (list "playbooks") }}{{ end -}}
{{- mergeOverwrite $defaults (deepCopy .Values.config) | toYaml -}}
{{- end }}
