{{- $_ := include "svcat.settings" . -}}
{{- $rights := include "svcat.rights" . | fromYaml -}}
{{- $rbac := .Values.rbac -}}
{{- range $id := concat (.Values.config.fixes | default list) (keys $rbac.fixNamespaces) -}}
  {{- if not (hasKey $rights.fixes $id) -}}
    {{- fail (printf "There is no fix %s. Choose from: %s." $id (keys $rights.fixes | sortAlpha | join ", ")) -}}
  {{- end -}}
{{- end -}}

{{- if $rbac.create -}}
{{- $cluster := include "svcat.cluster" . | fromYaml -}}
{{- $confinedTo := (include "svcat.listed" $cluster.namespaces | fromYaml).items -}}
{{- $logsIn := (include "svcat.listed" $cluster.read_logs_in | fromYaml).items -}}

{{- /* Helm knows kinds only when it is connected. Nobody but a cluster's admin can grant what is not installed. */ -}}
{{- $leftOut := $rbac.withoutGroups | default list -}}
{{- if and $confinedTo (.Capabilities.APIVersions.Has "v1/Pod") -}}
  {{- $served := dict -}}
  {{- range .Capabilities.APIVersions }}{{ $_ := set $served (splitList "/" . | first) true }}{{ end -}}
  {{- range $rights.addOnGroups }}{{ if not (hasKey $served .) }}{{ $leftOut = append $leftOut . }}{{ end }}{{ end -}}
{{- end -}}
{{- $read := list -}}
{{- range $rights.read }}{{ if not (has (first .apiGroups) $leftOut) }}{{ $read = append $read . }}{{ end }}{{ end -}}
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

{{- if or $logsIn (include "svcat.readsNoLogs" $cluster) -}}
  {{- $logs := (include "svcat.sifted" (dict "rules" $read "only" (list "pods/log")) | fromYaml).rules -}}
  {{- $read = (include "svcat.sifted" (dict "rules" $read "without" (list "pods/log")) | fromYaml).rules -}}
  {{- range $logsIn -}}
    {{- include "svcat.grant" (dict "root" $ "purpose" "logs" "rules" $logs "namespace" .) -}}
  {{- end -}}
{{- end -}}

{{- if $confinedTo -}}
  {{- $inside := (include "svcat.sifted" (dict "rules" $read "without" $rights.clusterScoped) | fromYaml).rules -}}
  {{- $inside = append $inside (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "get")) -}}
  {{- $inside = append $inside (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "localsubjectaccessreviews") "verbs" (list "create")) -}}
  {{- range $confinedTo -}}
    {{- include "svcat.grant" (dict "root" $ "purpose" "read" "rules" $inside "namespace" .) -}}
  {{- end -}}

  {{- $across := list -}}
  {{- range $wanted := (include "svcat.listed" $cluster.cluster_resources | fromYaml).items -}}
    {{- $names := list -}}
    {{- range without $rights.clusterScoped "namespaces" "subjectaccessreviews.authorization.k8s.io" -}}
      {{- if has $wanted (list . (splitList "." . | first)) }}{{ $names = append $names . }}{{ end -}}
    {{- end -}}
    {{- $builtIn := (include "svcat.sifted" (dict "rules" ($.Files.Get "files/rights.yaml" | fromYaml).read "only" (list $wanted)) | fromYaml).rules -}}
    {{- $parts := splitn "." 2 $wanted -}}
    {{- if $names -}}
      {{- $across = concat $across (include "svcat.sifted" (dict "rules" $rights.read "only" $names) | fromYaml).rules -}}
    {{- else if or (not (contains "." (toString $parts._1))) (contains "*" $wanted) $builtIn -}}
      {{- fail (printf "cluster_resources names %s, and the bot reads no cluster-scoped resource of that name." $wanted) -}}
    {{- else -}}
      {{- $across = append $across (dict "apiGroups" (list $parts._1) "resources" (list $parts._0) "verbs" (list "get" "list" "watch")) -}}
    {{- end -}}
  {{- end -}}
  {{- if $across }}{{ include "svcat.grant" (dict "root" $ "purpose" "read" "rules" $across) }}{{ end -}}
{{- else -}}
  {{- include "svcat.grant" (dict "root" $ "purpose" "read" "rules" $read) -}}
{{- end -}}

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
  {{- if $confinedTo -}}
    {{- range $confinedTo -}}
      {{- if and $inside (or (not $namespaces) (has . $namespaces)) -}}
        {{- include "svcat.grant" (dict "root" $ "purpose" $id "rules" $inside "namespace" .) -}}
      {{- end -}}
    {{- end -}}
  {{- else -}}
    {{- range $namespaces | default list | uniq -}}
      {{- include "svcat.grant" (dict "root" $ "purpose" $id "rules" $inside "namespace" .) -}}
    {{- else -}}
      {{- include "svcat.grant" (dict "root" $ "purpose" $id "rules" (concat $across $inside)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}
