{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "svcat.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "svcat.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
{{- end }}
{{- if .Values.serviceAccount.tokenSecret }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ include "svcat.serviceAccount" . }}-token
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "svcat.labels" . | nindent 4 }}
  annotations: {kubernetes.io/service-account.name: {{ include "svcat.serviceAccount" . | quote }}}
{{- end }}
