apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: kafka.v2.1.0, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {install: {spec: {deployments: [{name: kafka-operator}]}}}
status: {phase: Installing, reason: InstallWaiting, message: 'installing: waiting for deployment kafka-operator
    to become ready', lastTransitionTime: '2026-03-10T11:58:00Z', conditions: [{phase: Failed, reason: InstallCheckFailed,
      message: install timeout, lastTransitionTime: '2026-03-10T11:00:00Z'}, {phase: Pending, reason: NeedsReinstall,
      message: installing, lastTransitionTime: '2026-03-10T11:57:00Z'}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: kafka.v2.1.0, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {install: {spec: {deployments: [{name: kafka-operator}]}}}
status: {phase: Failed, reason: Copied, message: The operator is running in operators but is managing this namespace,
  lastTransitionTime: '2026-03-10T11:00:00Z', conditions: []}
