{{- $onOpenShift := false -}}
{{- range include "svcat.integrations" . | fromYaml -}}
  {{- if and .service_account (regexMatch "^https://alertmanager-main\\.openshift-monitoring(\\.svc[a-z.]*)?:9094" .url) -}}
    {{- $onOpenShift = true -}}
  {{- end -}}
{{- end -}}
{{- if and .Values.rbac.create $onOpenShift }}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "svcat.globalName" . }}-alertmanager
  namespace: openshift-monitoring
  labels: {{- include "svcat.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: monitoring-alertmanager-view}
subjects:
  - {kind: ServiceAccount, name: {{ include "svcat.serviceAccount" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
