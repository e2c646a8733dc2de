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
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f-0
  creationTimestamp: '2026-03-10T11:40:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - {name: web, image: 'registry.example.com/web:1'}
  nodeName: ''
  schedulerName: volcano
status: {phase: Pending}
