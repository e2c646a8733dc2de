apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: '2026-03-01T12:00:00Z', generation: 1, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: web, image: 'registry.example.com/web:1'}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f-0
  creationTimestamp: '2026-03-10T02:00:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - {name: web, image: 'registry.example.com/web:1'}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: web
    ready: true
    state:
      running: {startedAt: '2026-03-10T02:00:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f-e0
  creationTimestamp: '2026-03-10T10:28:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - {name: web, image: 'registry.example.com/web:1'}
  nodeName: node-a
status:
  phase: Failed
  reason: Evicted
  message: 'The node was low on resource: memory. Container web was using 9Gi, request is 0. '
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T10:30:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f-e1
  creationTimestamp: '2026-03-10T10:30:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - {name: web, image: 'registry.example.com/web:1'}
  nodeName: node-a
status:
  phase: Failed
  reason: Evicted
  message: 'The node was low on resource: memory. Container web was using 9Gi, request is 0. '
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T10:32:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f-e2
  creationTimestamp: '2026-03-10T10:32:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - {name: web, image: 'registry.example.com/web:1'}
  nodeName: node-a
status:
  phase: Failed
  reason: Evicted
  message: 'The node was low on resource: memory. Container web was using 9Gi, request is 0. '
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T10:34:00Z'}
