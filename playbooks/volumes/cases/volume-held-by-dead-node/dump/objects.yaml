apiVersion: v1
kind: Node
metadata: {name: w1, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting
        node status., lastTransitionTime: '2026-03-10T09:00:00Z'}]}
---
apiVersion: v1
kind: Node
metadata: {name: w2, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:00Z'}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: wiki, creationTimestamp: '2026-03-01T12:00:00Z', namespace: bank}
spec: {storageClassName: gp3, accessModes: [ReadWriteOnce]}
status: {phase: Bound}
---
apiVersion: v1
kind: Pod
metadata: {name: wiki-a, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: wiki}, ownerReferences: [{apiVersion: apps/v1,
      kind: ReplicaSet, name: wiki, controller: true}], deletionTimestamp: '2026-03-10T10:00:00Z', namespace: bank}
spec: {nodeName: w1, containers: [{name: main}], volumes: [{name: data, persistentVolumeClaim: {claimName: wiki}}]}
status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: wiki-b, creationTimestamp: '2026-03-10T10:00:00Z', labels: {app: wiki}, ownerReferences: [{apiVersion: apps/v1,
      kind: ReplicaSet, name: wiki, controller: true}], namespace: bank}
spec: {nodeName: w2, containers: [{name: main}], volumes: [{name: data, persistentVolumeClaim: {claimName: wiki}}]}
status: {phase: Pending, containerStatuses: [{name: main, state: {waiting: {reason: ContainerCreating}}}]}
