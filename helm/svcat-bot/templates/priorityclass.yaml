{{- if include "svcat.makesPriorityClass" . }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "svcat.priorityClass" . }}
  labels: {{- include "svcat.labels" . | nindent 4 }}
value: {{ int .Values.priorityClass.value }}
description: Keeps svcat-bot running when the cluster is short of room.
{{- end }}
