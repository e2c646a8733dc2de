apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, creationTimestamp: '2026-03-01T12:00:00Z', generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [
        {name: db, image: 'registry.example.com/db:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: db-0, creationTimestamp: '2026-03-10T02:00:00Z', labels: {app: db}, ownerReferences: [{apiVersion: apps/v1,
      kind: StatefulSet, name: db, controller: true}], namespace: shop, deletionTimestamp: '2026-03-10T11:00:00Z',
  deletionGracePeriodSeconds: 0, finalizers: [example.com/drain]}
spec: {containers: [{name: db, image: 'registry.example.com/db:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
    {name: db, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-a, creationTimestamp: '2026-03-01T12:00:00Z'}
status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
