apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: '2026-03-10T11:35:00Z', generation: 1, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: registry.example.com/web:1
        startupProbe:
          tcpSocket: {port: 8080}
          failureThreshold: 180
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0, numberReady: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f-0
  creationTimestamp: '2026-03-10T11:35:00Z'
  labels: {app: web, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - name: web
    image: registry.example.com/web:1
    startupProbe:
      tcpSocket: {port: 8080}
      failureThreshold: 180
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:35:00Z'}
  containerStatuses:
  - name: web
    ready: false
    state:
      running: {startedAt: '2026-03-10T11:35:00Z'}
