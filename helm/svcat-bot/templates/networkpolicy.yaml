{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "svcat.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "svcat.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.metricsFrom }}
  ingress:
    - ports: [{port: http}]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  egress:
    - ports:
        {{- range list 53 5353 }}{{/* OpenShift's DNS listens on 5353. */}}
        - {port: {{ . }}, protocol: UDP}
        - {port: {{ . }}, protocol: TCP}
        {{- end }}
        {{- range include "svcat.egressPorts" . | fromJsonArray }}
        - {port: {{ . }}, protocol: TCP}
        {{- end }}
{{- end }}
