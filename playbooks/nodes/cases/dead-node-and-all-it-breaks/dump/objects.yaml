apiVersion: v1
kind: Node
metadata: {name: m1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: v1
kind: Node
metadata: {name: m2, creationTimestamp: '2026-03-01T12:00:00Z', labels: {node-role.kubernetes.io/master: ''}}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T11:15:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: ledger-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: ledger}, ownerReferences: [
    {apiVersion: apps/v1, kind: StatefulSet, name: ledger, controller: true}], namespace: bank}
spec: {nodeName: m2, containers: [{name: main}]}
status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: trial, creationTimestamp: '2026-03-01T12:00:00Z', deletionTimestamp: '2026-03-10T11:30:00Z'}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating, conditions: []}
---
apiVersion: v1
kind: Pod
metadata: {name: demo-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: demo}, ownerReferences: [{apiVersion: apps/v1,
      kind: StatefulSet, name: demo, controller: true}], deletionTimestamp: '2026-03-10T11:31:00Z', deletionGracePeriodSeconds: 30,
  namespace: trial}
spec: {nodeName: m2, containers: [{name: main}]}
status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: kube-apiserver, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Available, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: Degraded,
      status: 'True', reason: Failing, message: 'NodeControllerDegraded: The master nodes not ready: node
        "m2" not ready since 2026-03-10 11:15:00 +0000 UTC because NodeStatusUnknown (Kubelet stopped
        posting node status.)', lastTransitionTime: '2026-03-10T11:25:00Z'}], versions: [{name: operator,
      version: 4.16.3}]}
