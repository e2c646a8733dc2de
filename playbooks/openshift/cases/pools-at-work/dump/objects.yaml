apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: master, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {paused: false}
status: {machineCount: 3, updatedMachineCount: 1, degradedMachineCount: 0, conditions: [{type: Updated, status: 'False',
      lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: Updating, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'},
    {type: Degraded, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: worker, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {paused: true}
status: {machineCount: 3, updatedMachineCount: 1, degradedMachineCount: 0, conditions: [{type: Updated, status: 'False',
      lastTransitionTime: '2026-03-09T12:00:00Z'}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: infra, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {paused: true}
status: {machineCount: 3, updatedMachineCount: 3, degradedMachineCount: 0, conditions: [{type: Updated, status: 'True',
      lastTransitionTime: '2026-01-09T12:00:00Z'}]}
