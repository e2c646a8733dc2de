apiVersion: v1
kind: Service
metadata: {name: orders, namespace: shop}
spec:
  selector: {app: postgres}
  ports:
  - {port: 5432}
  clusterIP: 192.0.2.9
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres, generation: 1, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      containers:
      - name: postgres
        image: registry.example.com/postgres:1
        ports:
        - {name: main, containerPort: 5432}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: postgres-5d8f-0
  labels: {app: postgres, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: postgres-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - name: postgres
    image: registry.example.com/postgres:1
    ports:
    - {name: main, containerPort: 5432}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: postgres
    ready: true
    state:
      running: {startedAt: '2026-03-10T02:00:00Z'}
  podIP: 203.0.113.5
---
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
      - {name: api, image: 'registry.example.com/api:1'}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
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
  - {name: api, image: 'registry.example.com/api:1'}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: api
    ready: true
    state:
      running: {startedAt: '2026-03-10T02:00:00Z'}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: fence, namespace: shop}
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress: []
