apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: '2026-03-10T11:10:00Z'}]}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ledger, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {minAvailable: 1, selector: {matchLabels: {app: ledger}}}
status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: ledger-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: ledger}, ownerReferences: [
    {apiVersion: apps/v1, kind: StatefulSet, name: ledger, controller: true}], namespace: bank}
spec: {nodeName: w1, containers: [{name: main}]}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: logs-x, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: logs}, ownerReferences: [{apiVersion: apps/v1,
      kind: DaemonSet, name: logs, controller: true}], namespace: ops}
spec: {nodeName: w1, containers: [{name: main}]}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
