apiVersion: apps/v1
kind: Deployment
metadata: {name: api, generation: 1, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: registry.example.com/api:1
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-5d8f-0
  labels: {app: api, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: api-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - name: api
    image: registry.example.com/api:1
    readinessProbe:
      httpGet: {path: /ready, port: 8080}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: api
    ready: false
    state:
      waiting: {reason: CrashLoopBackOff}
    restartCount: 6
    lastState:
      terminated: {exitCode: 1, reason: Error, startedAt: '2026-03-10T11:57:55Z', finishedAt: '2026-03-10T11:58:00Z'}
  podIP: 198.51.100.1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mail, generation: 1, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: mail}
  template:
    metadata:
      labels: {app: mail}
    spec:
      containers:
      - name: mail
        image: registry.example.com/mail:1
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: mail-5d8f-0
  labels: {app: mail, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: mail-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - name: mail
    image: registry.example.com/mail:1
    readinessProbe:
      httpGet: {path: /ready, port: 8080}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: mail
    ready: false
    state:
      waiting: {reason: CrashLoopBackOff}
    restartCount: 6
    lastState:
      terminated: {exitCode: 1, reason: Error, startedAt: '2026-03-10T11:57:55Z', finishedAt: '2026-03-10T11:58:00Z'}
  podIP: 198.51.100.2
