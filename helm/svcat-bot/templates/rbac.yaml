{{- $_ := include "svcat.settings" . -}}
{{- $rights := include "svcat.rights" . | fromYaml -}}
{{- $rbac := .Values.rbac -}}
{{- range $id := concat (.Values.config.fixes | default list) (keys $rbac.fixNamespaces) -}}
  {{- if not (hasKey $rights.fixes $id) -}}
    {{- fail (printf "There is no fix %s. Choose from: %s." $id (keys $rights.fixes | sortAlpha | join ", ")) -}}
  {{- end -}}
{{- end -}}

{{- if $rbac.create -}}
{{- $read := $rights.read -}}
{{- range $rbac.extraRead -}}
  {{- $resources := .resources | default (list "*") -}}
  {{- if and (has "" .apiGroups) (regexMatch "[*/]" (join "," $resources)) -}}
    {{- fail "rbac.extraRead must name the core group's resources one by one: a wildcard would include Secrets, and a subresource exec." -}}
  {{- end -}}
  {{- $read = append $read (dict "apiGroups" .apiGroups "resources" $resources "verbs" (list "get" "list" "watch")) -}}
{{- end -}}
{{- if .Values.config.config_map_changes -}}
  {{- $read = append $read (dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "list" "watch")) -}}
{{- end -}}
{{- include "svcat.grant" (dict "root" $ "purpose" "read" "rules" $read) -}}

{{- range $id := .Values.config.fixes | default list | uniq -}}
  {{- $fix := get $rights.fixes $id -}}
  {{- $namespaces := get $rbac.fixNamespaces $id -}}
  {{- $inside := $fix.namespaced | default list -}}
  {{- $across := $fix.cluster | default list -}}
  {{- if $fix.grants }}{{ $inside = concat $inside $rbac.grantableRules }}{{ end -}}
  {{- if and $fix.contentVerbs $rbac.clearGroups -}}
    {{- $across = append $across (dict "apiGroups" $rbac.clearGroups "resources" (list "*") "verbs" $fix.contentVerbs) -}}
  {{- end -}}
  {{- if and $fix.contentVerbs $rbac.clearCoreResources -}}
    {{- $across = append $across (dict "apiGroups" (list "") "resources" $rbac.clearCoreResources "verbs" $fix.contentVerbs) -}}
  {{- end -}}
  {{- if $fix.provesEmpty -}}
    {{- $across = append $across (dict "apiGroups" (list "*") "resources" (list "*") "verbs" (list "list")) -}}
  {{- end -}}
  {{- if and $namespaces (not $inside) -}}
    {{- fail (printf "rbac.fixNamespaces cannot narrow %s: it needs cluster-wide rights. Narrow its approvers by namespace instead." $id) -}}
  {{- end -}}
  {{- range $namespaces | default list | uniq -}}
    {{- include "svcat.grant" (dict "root" $ "purpose" $id "rules" $inside "namespace" .) -}}
  {{- else -}}
    {{- include "svcat.grant" (dict "root" $ "purpose" $id "rules" (concat $across $inside)) -}}
  {{- end -}}
{{- end -}}
{{- end }}
