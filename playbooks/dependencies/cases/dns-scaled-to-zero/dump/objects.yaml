apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system}
spec:
  selector: {app: coredns}
  ports:
  - {port: 53, protocol: UDP}
  clusterIP: 192.0.2.253
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, generation: 1, namespace: kube-system}
spec:
  replicas: 0
  selector:
    matchLabels: {app: coredns}
  template:
    metadata:
      labels: {app: coredns}
    spec:
      containers:
      - name: coredns
        image: registry.example.com/coredns:1
        ports:
        - {name: main, containerPort: 53}
status: {observedGeneration: 1, replicas: 0, updatedReplicas: 0, readyReplicas: 0}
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
