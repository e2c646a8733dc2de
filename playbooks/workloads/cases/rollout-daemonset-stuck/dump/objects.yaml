apiVersion: apps/v1
kind: DaemonSet
metadata: {name: db, creationTimestamp: '2026-03-01T12:00:00Z', generation: 2, namespace: shop}
spec: {replicas: 2, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [
        {name: db, image: 'registry.example.com/db:1'}]}}}
status: {observedGeneration: 2, numberReady: 1, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: db-0, creationTimestamp: '2026-03-10T02:00:00Z', labels: {app: db}, ownerReferences: [{apiVersion: apps/v1,
      kind: DaemonSet, name: db, controller: true}], namespace: shop}
spec: {containers: [{name: db, image: 'registry.example.com/db:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
    {name: db, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: db-1, creationTimestamp: '2026-03-10T11:00:00Z', labels: {app: db, controller-revision-hash: r2}, ownerReferences: [
    {apiVersion: apps/v1, kind: DaemonSet, name: db, controller: true}], namespace: shop}
spec: {containers: [{name: db, image: 'registry.example.com/db:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:00:00Z'}],
  containerStatuses: [{name: db, ready: false, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
