apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: worker, creationTimestamp: '2026-03-01T12:00:00Z'}
spec: {paused: true}
status: {machineCount: 3, updatedMachineCount: 1, degradedMachineCount: 0, conditions: [{type: Updated, status: 'False',
      lastTransitionTime: '2026-01-09T12:00:00Z'}]}
