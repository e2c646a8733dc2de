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
      - name: web
        image: registry.example.com/web:1
        ports:
        - {containerPort: 8080}
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0, numberReady: 0}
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
  - name: web
    image: registry.example.com/web:1
    ports:
    - {containerPort: 8080}
    readinessProbe:
      httpGet: {path: /ready, port: 8080}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:57:00Z'}
  containerStatuses:
  - name: web
    ready: false
    state:
      running: {startedAt: '2026-03-10T02:00:00Z'}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-0.f0a12d5a9c5e, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-0, namespace: shop}
reason: Unhealthy
message: 'Readiness probe failed: HTTP probe failed with statuscode: 503'
type: Warning
count: 1
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
