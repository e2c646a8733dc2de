apiVersion: v1
kind: ConfigMap
metadata: {{- include "svcat.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "svcat.settings" . | nindent 4 }}
  {{- range $name, $playbook := .Values.playbooks }}
  playbook-{{ $name }}.yaml: {{ ternary (toString $playbook) (toYaml $playbook) (kindIs "string" $playbook) | toJson }}
  {{- end }}
  {{- range $name, $text := .Values.pythonPlaybooks }}
  playbook-{{ $name }}.py: {{ toJson $text }}
  {{- end }}
