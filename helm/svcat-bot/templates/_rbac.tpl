{{- define "svcat.plural" -}}
{{- $kind := lower .kind -}}
{{- if .resource }}{{ .resource }}
{{- else if eq $kind "endpoints" }}{{ $kind }}
{{- else if regexMatch "(s|x|ch|sh)$" $kind }}{{ $kind }}es
{{- else if regexMatch "[^aeiou]y$" $kind }}{{ trimSuffix "y" $kind }}ies
{{- else }}{{ $kind }}s{{ end -}}
{{- end }}

{{/* A rule for the kind that `of` names by apiVersion and kind. */}}
{{- define "svcat.rule" -}}
{{- $group := regexReplaceAll "/?[^/]*$" .of.apiVersion "" -}}
{{- $resource := include "svcat.plural" .of -}}
{{- if or (contains "*" (print $group $resource)) (and (not $group) (eq $resource "secrets")) -}}
{{- fail "A playbook may name neither Secrets nor a wildcard." -}}
{{- end -}}
{{- dict "apiGroups" (list $group) "resources" (list $resource) "verbs" .verbs | toYaml -}}
{{- end }}

{{/* files/rights.yaml, with the same for the playbooks in the values. */}}
{{- define "svcat.rights" -}}
{{- $rights := .Files.Get "files/rights.yaml" | fromYaml -}}
{{- with .Values.playbookRights -}}
  {{- $rules := .read | default list -}}
  {{- $_ := set $rights "read" (concat $rights.read $rules) -}}
  {{- $_ := set $rights "clusterScoped" (concat $rights.clusterScoped (.clusterScoped | default list)) -}}
  {{- range $id, $fix := .fixes -}}
    {{- $rules = concat $rules ($fix.cluster | default list) ($fix.namespaced | default list) -}}
    {{- $_ := set $rights.fixes $id $fix -}}
  {{- end -}}
  {{- range $rules -}}
    {{- if or (contains "*" (toJson .)) (and (has "" .apiGroups) (has "secrets" .resources)) -}}
      {{- fail "A playbook may name neither Secrets nor a wildcard." -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range $name, $given := .Values.playbooks -}}
{{- range $text := ternary (regexSplit "(?m)^---\\s*$" (toString $given) -1) (list (toYaml $given)) (kindIs "string" $given) -}}
{{- with $playbook := fromYaml $text -}}
  {{- if not (and (dig "watch" "apiVersion" "" $playbook) (dig "watch" "kind" "" $playbook)) -}}
    {{- fail (printf "playbooks.%s is no playbook: it needs watch.apiVersion and watch.kind. %s" $name ($playbook.Error | default "")) -}}
  {{- end -}}
  {{- $read := include "svcat.rule" (dict "of" $playbook.watch "verbs" (list "get" "list" "watch")) | fromYaml -}}
  {{- $_ := set $rights "read" (append $rights.read $read) -}}
  {{- range $key, $of := $playbook.related -}}
    {{- if not (and (kindIs "map" $of) $of.apiVersion $of.kind) -}}
      {{- fail (printf "playbooks.%s: related.%s needs apiVersion and kind." $name $key) -}}
    {{- end -}}
    {{- $rule := include "svcat.rule" (dict "of" $of "verbs" (list "get" "list" "watch")) | fromYaml -}}
    {{- $_ := set $rights "read" (append $rights.read $rule) -}}
  {{- end -}}
  {{- range $fix := $playbook.fixes -}}
    {{- $rules := list -}}
    {{- range $step := $fix.steps -}}
      {{- $verb := kindIs "string" $step | ternary (toString $step) (kindIs "map" $step | ternary $step dict | keys | first) -}}
      {{- $of := $playbook.watch -}}
      {{- $verbs := eq $verb "patch" | ternary (list "get" "patch") (list "create" "delete" "get") -}}
      {{- if eq $verb "create" }}{{ $of = $step.create }}{{ end -}}
      {{- if eq $verb "evict" }}{{ $of = dict "apiVersion" "v1" "kind" "Pod" "resource" "pods/eviction" }}{{ $verbs = list "create" }}{{ end -}}
      {{- $rules = append $rules (include "svcat.rule" (dict "of" $of "verbs" $verbs) | fromYaml) -}}
    {{- end -}}
    {{- $_ := set $rights.fixes $fix.id (dict "namespaced" (uniq $rules)) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- toYaml $rights -}}
{{- end }}

{{/* A role with its binding: in a namespace if one is given, else cluster-wide. */}}
{{- define "svcat.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
{{- $name := printf "%s-%s" (include "svcat.globalName" .root) .purpose -}}
{{- $metadata := dict "name" $name "labels" (include "svcat.labels" .root | fromYaml) -}}
{{- if .namespace }}{{ $_ := set $metadata "namespace" .namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "svcat.serviceAccount" .root }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}

{{/* The entry of config.clusters that the rights are for. */}}
{{- define "svcat.cluster" -}}
{{- $all := .Values.config.clusters | default list -}}
{{- $name := .Values.rbac.cluster -}}
{{- $found := list -}}
{{- $narrowed := false -}}
{{- range $all -}}
  {{- if ternary (not (or .kubeconfig .context)) (eq (toString (.name | default .context)) (toString $name)) (empty $name) -}}
    {{- $found = append $found . -}}
  {{- end -}}
  {{- if or .namespaces .read_logs_in (include "svcat.readsNoLogs" .) }}{{ $narrowed = true }}{{ end -}}
{{- end -}}
{{- if and $name (not $found) -}}
  {{- fail (printf "rbac.cluster is %v, and config.clusters has no entry of that name." $name) -}}
{{- end -}}
{{- if and (not $found) (eq (len $all) 1) }}{{ $found = $all }}{{ end -}}
{{- if and $narrowed .Values.rbac.create (ne (len $found) 1) -}}
  {{- fail "config.clusters does not tell which cluster these rights are for. Name its entry in rbac.cluster." -}}
{{- end -}}
{{- first $found | default dict | toYaml -}}
{{- end }}

{{- define "svcat.confined" -}}
{{- if (include "svcat.cluster" . | fromYaml).namespaces }}true{{ end -}}
{{- end }}

{{/* `rules` without the resources that `without` names as plural.group, or with only those that `only` names. */}}
{{- define "svcat.sifted" -}}
{{- $kept := list -}}
{{- range $rule := .rules -}}
  {{- range $group := $rule.apiGroups -}}
    {{- $resources := list -}}
    {{- range $rule.resources -}}
      {{- $name := printf "%s.%s" . $group | trimSuffix "." -}}
      {{- if ternary (has $name ($.only | default list)) (not (has $name ($.without | default list))) (hasKey $ "only") -}}
        {{- $resources = append $resources . -}}
      {{- end -}}
    {{- end -}}
    {{- if $resources -}}
      {{- $kept = append $kept (merge (dict "apiGroups" (list $group) "resources" $resources) (omit $rule "apiGroups" "resources")) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- dict "rules" $kept | toYaml -}}
{{- end }}

{{/* A list in the settings may also be written as `a,b`, or as JSON. */}}
{{- define "svcat.listed" -}}
{{- $text := . | default list | join "," -}}
{{- dict "items" (regexFindAll `[^\s,"\[\]]+` $text -1 | default list | uniq) | toYaml -}}
{{- end }}

{{/* For an entry of config.clusters, by every spelling of false that the bot reads. */}}
{{- define "svcat.readsNoLogs" -}}
{{- if regexMatch `^\s*(?i:false|no|off|[fn0])\s*$` (toString .read_logs) }}true{{ end -}}
{{- end }}
