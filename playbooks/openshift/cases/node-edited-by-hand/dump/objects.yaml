apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: worker, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {paused: false}
status: {machineCount: 3, updatedMachineCount: 1, degradedMachineCount: 1, conditions: [{type: Degraded, status: 'True',
      lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: NodeDegraded, status: 'True', reason: 1 nodes
        are reporting degraded status on sync, message: 'Node w1 is reporting: "unexpected on-disk state
        validating against rendered-worker-1a: content mismatch for file /etc/chrony.conf"', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: machine-config, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Available, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: Degraded,
      status: 'True', reason: Failing, message: 'Failed to resync 4.16.3 because: error during syncRequiredMachineConfigPools:
        [context deadline exceeded, error MachineConfigPool worker is not ready, retrying.]', lastTransitionTime: '2026-03-10T11:25:00Z'}],
  versions: [{name: operator, version: 4.16.3}]}
