apiVersion: v1
kind: Pod
metadata: {name: ledger-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: ledger}, ownerReferences: [
    {apiVersion: apps/v1, kind: StatefulSet, name: ledger, controller: true}], namespace: bank}
spec: {nodeName: w1, containers: [{name: main}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-0}}]}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Event
metadata: {name: ledger-0.6e6e51a62457, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
involvedObject: {apiVersion: v1, kind: Pod, name: ledger-0, namespace: bank}
reason: FailedMount
message: "MountVolume.SetUp failed for volume \"pv-17\" : mount failed: exit status 32\nOutput: mount.nfs: access denied by server while mounting files.example.com:/ledger"
type: Warning
count: 1
firstTimestamp: "2026-03-10T11:10:00Z"
lastTimestamp: "2026-03-10T11:58:00Z"
