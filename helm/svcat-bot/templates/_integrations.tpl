{{/* The sections of `config` that reach a team's other tools, by their place in the values. */}}
{{- define "svcat.integrations" -}}
{{- $found := dict -}}
{{- range $key := list "notifiers" "repositories" -}}
  {{- range $index, $each := get $.Values.config $key | default list -}}
    {{- $_ := set $found (printf "config.%s[%d]" $key $index) $each -}}
  {{- end -}}
{{- end -}}
{{- range $index, $cluster := .Values.config.clusters -}}
  {{- with $cluster.alertmanager }}{{ $_ := set $found (printf "config.clusters[%d].alertmanager" $index) . }}{{ end -}}
{{- end -}}
{{- toYaml $found -}}
{{- end }}

{{/* The bot would refuse these too, but only once they were in the ConfigMap. No message quotes a value. */}}
{{- define "svcat.checkCredentials" -}}
{{- $cure := "Put it in a Secret, list that in secretFiles, and name the file /secrets/SECRET/KEY" -}}
{{- $sections := include "svcat.integrations" . | fromYaml -}}
{{- range $index, $link := .Values.config.links }}{{ $_ := set $sections (printf "config.links[%d]" $index) $link }}{{ end -}}
{{- range $place, $section := $sections -}}
  {{- range $key, $value := $section -}}
    {{- $text := toString ($value | default "") -}}
    {{- if hasSuffix "_file" $key -}}
      {{- if and $text (not (hasPrefix "/" $text)) (not $.Values.kubeconfigs.existingSecret) (ne $text "ca-bundle.crt") -}}
        {{- fail (printf "%s.%s must be the path of a mounted file, not its content. %s." $place $key $cure) -}}
      {{- end -}}
      {{- if and (hasPrefix "/secrets/" $text) (not (has (index (splitList "/" $text) 2) $.Values.secretFiles)) (not $.Values.extraVolumeMounts) -}}
        {{- fail (printf "%s.%s names a Secret that is not listed in secretFiles." $place $key) -}}
      {{- end -}}
    {{- else if regexMatch "(?i)token|secret|password|key|header|auth" $key -}}
      {{- fail (printf "%s.%s would put a credential in the ConfigMap. %s in a key that ends in _file." $place $key $cure) -}}
    {{- else if and (hasSuffix "url" $key) (regexMatch "(?i)^\\s*(https?://[^/?#]*|\\w+://[^/]*:[^/]*)@" $text) -}}
      {{- fail (printf "%s.%s holds a user or password, which would be in the ConfigMap. %s." $place $key $cure) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* networkPolicy.egressPorts, and the ports in the integrations' addresses. */}}
{{- define "svcat.egressPorts" -}}
{{- $ports := list -}}
{{- range .Values.networkPolicy.egressPorts }}{{ $ports = append $ports (int .) }}{{ end -}}
{{- range include "svcat.integrations" . | fromYaml -}}
  {{- $url := .api_url | default .url | default "" | trim | lower -}}
  {{- $origin := regexFind "^https?://[^/?#]+" $url -}}
  {{- $port := regexFind ":[0-9]+$" $origin | trimPrefix ":" | default (hasPrefix "http://" $origin | ternary "80" "443") -}}
  {{- $ports = append $ports (atoi $port) -}}
  {{- /* A policy sees the pod's port, and OpenShift's Service maps 9094 to 9095. */ -}}
  {{- if regexMatch "//alertmanager-main\\.openshift-monitoring.*:9094$" $origin }}{{ $ports = append $ports 9095 }}{{ end -}}
{{- end -}}
{{- uniq $ports | toJson -}}
{{- end }}
