# The bot's settings, as in docs/configuration.md. The chart fills in `http`, `database` and `playbooks`.
config:
  slack:
    channel: ""  # required: a channel id such as C0123456789
  approvers: []
  # Each fix named here also gets its RBAC rules. `all` is refused.
  fixes: []
  # Notes when a ConfigMap's data changes, and keeps none of it. It adds the right to list and watch all ConfigMaps.
  config_map_changes: false

slack:
  existingSecret: ""  # required: a Secret with the two tokens
  botTokenKey: SLACK_BOT_TOKEN
  appTokenKey: SLACK_APP_TOKEN

# Existing Secrets with the credentials and CAs of notifiers, repositories and Alertmanagers. Each key becomes the file
# /secrets/SECRET/KEY, which `config` names, as in `routing_key_file: /secrets/pagerduty/key`.
secretFiles: []

image:
  repository: svcat-bot  # no image is published; build the Dockerfile and push it to your registry
  tag: ""  # default: the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs PostgreSQL.
replicaCount: 1

# A Secret that holds a postgresql:// URL. Without one, the bot keeps SQLite on a volume.
database:
  existingSecret: ""
  key: url

# The volume for SQLite. It outlives `helm uninstall`, and the audit log with it.
persistence:
  size: 1Gi
  storageClass: ""  # default: the cluster's default StorageClass. Without one, the pod stays Pending
  existingClaim: ""

# A Secret whose keys are kubeconfig files. They lie beside the settings, so `config.clusters` names each by its key.
kubeconfigs:
  existingSecret: ""

# Your own playbooks, by name: each the playbook itself, or its text (--set-file playbooks.NAME=FILE).
# The rules to read what they watch are added for you.
playbooks: {}
# Python files, by module name (--set-file pythonPlaybooks.NAME=FILE). They run with all of the bot's rights.
pythonPlaybooks: {}
# The rules that Python playbooks need, as `svcat-bot playbook list --playbooks FOLDER -o values` prints them.
playbookRights: {}

rbac:
  create: true
  # The entry of config.clusters whose namespaces and log rights are granted. Default: the one without a kubeconfig.
  cluster: ""
  # API groups to leave out of the rights to read, such as those that whoever installs the chart may not grant.
  withoutGroups: []
  # Narrows a fix to some namespaces, as in `bump-probe: [shop, billing]`.
  fixNamespaces: {}
  # Further things to read, as in `- {apiGroups: [postgresql.cnpg.io, kafka.strimzi.io]}`. The bot then reports
  # their custom resources when they fail, and names those that hold up a namespace.
  extraRead: []
  # The API groups whose objects clear-namespace may delete, and remove-finalizers may patch.
  clearGroups: []
  # The same for the core group, by resource, as in `[configmaps]`.
  clearCoreResources: []
  # The rules that carry-over-rule may grant. Kubernetes lets the bot grant only what it holds, so it gets them too.
  grantableRules: []

serviceAccount:
  create: true
  name: ""
  annotations: {}
  # A Secret with a token that does not expire, for a bot that runs in another cluster.
  tokenSecret: false

# For up to 10,000 pods; docs/performance.md has the figures for larger clusters.
resources:
  requests: {cpu: 50m, memory: 256Mi}
  limits: {memory: 384Mi}

# The bot is needed most when the cluster is short of room. No class is made for one that is confined to namespaces.
priorityClass:
  create: true
  name: ""  # with create: false, an existing class, or none
  value: 1000000

# For Slack and the heartbeat. Traffic to clusters never takes it.
proxy:
  https: ""
  noProxy: ""

# A ConfigMap with the CAs to trust in place of the image's, for a proxy that inspects TLS.
caBundle:
  configMap: ""
  key: ca-bundle.crt

# No UID or fsGroup is fixed, since OpenShift assigns its own. Elsewhere, most block storage needs
# `fsGroup: 65532` here before the bot can write to its volume.
podSecurityContext: {}

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  incidents: false  # an alert for each open incident, for Alertmanager to route by team
  labels: {}
networkPolicy:
  enabled: false
  metricsFrom: []  # peers that may scrape; with none, nothing may connect
  # Slack, the API servers and PostgreSQL. DNS and the ports in the addresses of notifiers, repositories and
  # Alertmanagers are added for you. Add your proxy's, and a Service's targetPort where it differs from its port.
  egressPorts: [443, 6443, 5432]
podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
