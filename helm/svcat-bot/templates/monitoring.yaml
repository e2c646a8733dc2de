{{- $metadata := include "svcat.metadata" . | fromYaml -}}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge (deepCopy $metadata) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "svcat.selector" . | nindent 6 }}
  endpoints:
    # honorLabels keeps an incident's own namespace.
    - {port: http, path: /metrics, honorLabels: true, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $own := printf `{namespace="%s",service="%s"}` .Release.Namespace (include "svcat.name" .) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- merge (deepCopy $metadata) (dict "labels" .Values.prometheusRule.labels) | toYaml | nindent 2 }}
spec:
  groups:
    - name: svcat-bot
      rules:
        - alert: SvcatBotDown
          expr: absent(svcat_slack_connected{{ $own }} == 1)
          for: 5m
          labels: {severity: critical}
          annotations: {summary: "No replica of svcat-bot is leading and connected to Slack."}
        - alert: SvcatBotCannotPost
          expr: max(min_over_time(svcat_outbox_depth{{ $own }}[15m])) > 0
          labels: {severity: warning}
          annotations: {summary: "svcat-bot has owed Slack messages for 15 minutes."}
        - alert: SvcatBotCannotPage
          expr: max by (notifier) (svcat_notifier_failing{{ $own }}) == 1
          for: 5m
          labels: {severity: critical}
          annotations: {summary: "A receiver of svcat-bot's pages has not taken them for five minutes."}
        - alert: SvcatBotDatabaseDown
          expr: max(svcat_database_up{{ $own }}) == 0
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "svcat-bot cannot reach its database, so it posts and fixes nothing."}
        - alert: SvcatBotBlind
          expr: max by (cluster) (svcat_watch_age_seconds{{ $own }} and on (pod, cluster, kind) svcat_cached_objects{{ $own }} > 0) > 600
          labels: {severity: warning}
          annotations: {summary: "svcat-bot has not heard from one of its watches for ten minutes."}
        {{- if .Values.prometheusRule.incidents }}
        # `max` drops the replica, so that a new leader starts no new alert.
        - alert: SvcatIncident
          expr: max by (cluster, incident, namespace, code, severity, subject, channel) (svcat_incident_open{service="{{ include "svcat.name" . }}",silenced="false",owned="false"})
          for: 1m
          annotations: {summary: {{ `"{{ $labels.code }} on {{ $labels.subject }} in {{ $labels.cluster }}"` }}}
        {{- end }}
{{- end }}
