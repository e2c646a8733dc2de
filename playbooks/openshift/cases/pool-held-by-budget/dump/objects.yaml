apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z', annotations: {machineconfiguration.openshift.io/currentConfig: rendered-worker-1a,
    machineconfiguration.openshift.io/desiredConfig: rendered-worker-2b, machineconfiguration.openshift.io/state: Degraded}}
spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: '2026-03-10T10:00:00Z'}]}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: worker, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {paused: false}
status: {machineCount: 3, updatedMachineCount: 1, degradedMachineCount: 1, conditions: [{type: Degraded, status: 'True',
      lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: NodeDegraded, status: 'True', reason: 1 nodes
        are reporting degraded status on sync, message: 'Node w1 is reporting: "failed to drain node:
        w1 after 1 hour. Please see machine-config-controller logs for more information"', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: machine-config, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Available, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: Degraded,
      status: 'True', reason: Failing, message: 'Failed to resync 4.16.3 because: error during syncRequiredMachineConfigPools:
        [context deadline exceeded, error MachineConfigPool worker is not ready, retrying.]', lastTransitionTime: '2026-03-10T11:25:00Z'}],
  versions: [{name: operator, version: 4.16.3}]}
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
