apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: main, creationTimestamp: '2026-03-01T12:00:00Z', namespace: olm}
spec: {image: 'registry.example.com/main:v4'}
status: {connectionState: {address: 'main.olm.svc:50051', lastObservedState: CONNECTING}}
---
apiVersion: v1
kind: Pod
metadata: {name: main-x7, creationTimestamp: '2026-03-10T11:59:00Z', labels: {olm.catalogSource: main}, namespace: olm}
status: {phase: Pending}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: vault, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {name: vault, channel: stable, source: main, sourceNamespace: olm}
status: {conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval, lastTransitionTime: '2026-03-05T12:00:00Z'}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: kafka.v2.1.0, creationTimestamp: '2026-03-01T12:00:00Z', namespace: operators}
spec: {install: {spec: {deployments: [{name: kafka-operator}]}}}
status: {phase: Installing, reason: InstallWaiting, message: 'installing: waiting for deployment kafka-operator
    to become ready', lastTransitionTime: '2026-03-10T11:58:00Z', conditions: [{phase: Failed, reason: InstallCheckFailed,
      message: install timeout, lastTransitionTime: '2026-03-07T12:00:00Z'}, {phase: Succeeded, reason: InstallSucceeded,
      message: install strategy completed with no errors, lastTransitionTime: '2026-03-08T12:00:00Z'}]}
