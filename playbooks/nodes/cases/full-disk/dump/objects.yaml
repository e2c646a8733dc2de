apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}, {type: DiskPressure,
      status: 'True', reason: KubeletHasDiskPressure, message: kubelet has disk pressure, lastTransitionTime: '2026-03-10T11:20:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: indexer-0, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: indexer}, ownerReferences: [
    {apiVersion: apps/v1, kind: StatefulSet, name: indexer, controller: true}], namespace: docs}
spec: {nodeName: w1, containers: [{name: main}]}
status: {phase: Failed, reason: Evicted, message: 'The node was low on resource: ephemeral-storage. Container
    main was using 41Gi, which exceeds its request of 0.'}
