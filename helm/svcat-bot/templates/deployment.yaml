{{- $sqlite := include "svcat.onSqlite" . -}}
{{- if and $sqlite (gt (int .Values.replicaCount) 1) -}}
{{- fail "SQLite allows one replica. For more, put a postgresql:// URL in a Secret and set database.existingSecret." -}}
{{- end -}}
{{- include "svcat.checkClusters" . -}}
{{- $tokens := required "Set slack.existingSecret to the name of the Secret that holds the Slack tokens." .Values.slack.existingSecret }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "svcat.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: {{ ternary "RollingUpdate" "Recreate" (empty $sqlite) }}
  selector:
    matchLabels: {{- include "svcat.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "svcat.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "svcat.serviceAccount" . }}
      {{- with include "svcat.priorityClass" . }}
      priorityClassName: {{ . }}
      {{- end }}
      enableServiceLinks: false
      {{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
      securityContext: {{- mergeOverwrite $restricted .Values.podSecurityContext | toYaml | nindent 8 }}
      {{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}{{ toYaml . | nindent 6 }}{{ end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if not $sqlite }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "svcat.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: svcat-bot
          {{- with .Values.image }}
          image: {{ printf "%s%s" .repository (empty .digest | ternary (printf ":%s" (.tag | default $.Chart.AppVersion)) (printf "@%s" .digest)) | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args: [run, --config, /etc/svcat-bot/config.yaml]
          env:
            - {name: SVCAT_CONFIG, value: /etc/svcat-bot/config.yaml}
            - name: SLACK_BOT_TOKEN
              valueFrom: {secretKeyRef: {name: {{ quote $tokens }}, key: {{ quote .Values.slack.botTokenKey }}}}
            - name: SLACK_APP_TOKEN
              valueFrom: {secretKeyRef: {name: {{ quote $tokens }}, key: {{ quote .Values.slack.appTokenKey }}}}
            {{- with .Values.database.existingSecret }}
            - name: SVCAT_DATABASE
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.database.key }}}}
            {{- end }}
            {{- with .Values.proxy.https }}
            - {name: HTTPS_PROXY, value: {{ quote . }}}
            - {name: NO_PROXY, value: {{ quote $.Values.proxy.noProxy }}}
            {{- end }}
            {{- if .Values.caBundle.configMap }}
            - {name: SSL_CERT_FILE, value: /etc/svcat-bot/ca-bundle.crt}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: {{ dig "http" "port" 8080 .Values.config }}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/svcat-bot, readOnly: true}
            - {name: scratch, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /var/lib/svcat-bot}
            {{- end }}
            {{- range $index, $name := .Values.secretFiles }}
            - {name: secret-{{ $index }}, mountPath: /secrets/{{ $name }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: settings
          projected:
            sources:
              - configMap:
                  name: {{ include "svcat.name" . }}
                  items:
                    - {key: config.yaml, path: config.yaml}
                    {{- range keys .Values.playbooks | sortAlpha }}
                    - {key: playbook-{{ . }}.yaml, path: playbooks/{{ . }}.yaml}
                    {{- end }}
                    {{- range keys (.Values.pythonPlaybooks | default dict) | sortAlpha }}
                    - {key: playbook-{{ . }}.py, path: playbooks/{{ . }}.py}
                    {{- end }}
              {{- with .Values.caBundle.configMap }}
              - configMap:
                  name: {{ quote . }}
                  items: [{key: {{ quote $.Values.caBundle.key }}, path: ca-bundle.crt}]
              {{- end }}
              {{- with .Values.kubeconfigs.existingSecret }}
              - secret: {name: {{ quote . }}}
              {{- end }}
        - name: scratch
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- if $sqlite }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "svcat.name" .) }}
        {{- end }}
        {{- range $index, $name := .Values.secretFiles }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ quote $name }}, defaultMode: 292}  # 0444, for whatever UID the pod gets
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
