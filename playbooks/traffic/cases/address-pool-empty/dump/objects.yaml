apiVersion: apps/v1
kind: Deployment
metadata: {name: web, uid: 0cd58ccb-a945-57b5-8b9f-21e27cc3adcd, creationTimestamp: '2026-03-01T12:00:00Z', generation: 1,
  namespace: shop}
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
  uid: 5b3c35dc-6b5e-5e62-a5b6-e8bb3e357112
  creationTimestamp: '2026-03-10T02:00:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, uid: ba5f5c7c-f8b8-5771-a5b1-e96eb3dcba1a, controller: true}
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
kind: Service
metadata: {name: web, uid: 958a92ae-51e2-5d86-a5fd-8e9c071f5745, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
spec:
  selector: {app: web}
  ports:
  - {port: 80}
  type: LoadBalancer
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Event
metadata: {name: web.732efa7bc0b1, uid: 012697aa-a0ba-56a6-9dc3-5cb9b9aba09e, creationTimestamp: '2026-03-01T12:00:00Z',
  namespace: shop}
involvedObject: {apiVersion: v1, kind: Service, name: web, uid: 958a92ae-51e2-5d86-a5fd-8e9c071f5745, namespace: shop}
reason: AllocationFailed
message: 'Failed to allocate IP for "shop/web": no available IPs'
type: Warning
count: 1
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
