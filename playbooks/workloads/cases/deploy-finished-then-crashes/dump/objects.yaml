apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  uid: 0cd58ccb-a945-57b5-8b9f-21e27cc3adcd
  creationTimestamp: '2026-03-01T12:00:00Z'
  generation: 2
  annotations: {deployment.kubernetes.io/revision: '2'}
  managedFields:
  - manager: kubectl-set
    operation: Update
    time: '2026-03-10T11:50:00Z'
    fieldsV1:
      f:spec:
        f:template: {}
        f:replicas: {}
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: web, image: 'registry.example.com/web:2'}
status:
  observedGeneration: 2
  replicas: 1
  updatedReplicas: 1
  readyReplicas: 0
  conditions:
  - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable, lastTransitionTime: '2026-03-10T11:00:00Z'}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-h1
  uid: a32925ff-accd-547a-b50e-4a4983d0a875
  creationTimestamp: '2026-03-02T12:00:00Z'
  labels: {app: web, pod-template-hash: h1}
  annotations: {deployment.kubernetes.io/revision: '1'}
  ownerReferences:
  - {apiVersion: apps/v1, kind: Deployment, name: web, uid: 0cd58ccb-a945-57b5-8b9f-21e27cc3adcd, controller: true}
  namespace: shop
spec:
  replicas: 0
  template:
    metadata:
      labels: {app: web, pod-template-hash: h1}
    spec:
      containers:
      - {name: web, image: 'registry.example.com/web:1'}
status: {replicas: 0, readyReplicas: 0}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-h2
  uid: 28087546-d9f0-5a5f-a976-13454ba0b55e
  creationTimestamp: '2026-03-10T11:50:00Z'
  labels: {app: web, pod-template-hash: h2}
  annotations: {deployment.kubernetes.io/revision: '2'}
  ownerReferences:
  - {apiVersion: apps/v1, kind: Deployment, name: web, uid: 0cd58ccb-a945-57b5-8b9f-21e27cc3adcd, controller: true}
  namespace: shop
spec:
  replicas: 1
  template:
    metadata:
      labels: {app: web, pod-template-hash: h2}
    spec:
      containers:
      - {name: web, image: 'registry.example.com/web:2'}
status: {replicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-h2-abcde
  uid: ac37646f-0fc6-5147-b04e-4921ffc3fcfe
  creationTimestamp: '2026-03-10T11:50:00Z'
  labels: {app: web, pod-template-hash: h2}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-h2, uid: 28087546-d9f0-5a5f-a976-13454ba0b55e, controller: true}
  namespace: shop
spec:
  containers:
  - {name: web, image: 'registry.example.com/web:2'}
  nodeName: node-a
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:50:00Z'}
  containerStatuses:
  - name: web
    state:
      waiting: {reason: CrashLoopBackOff}
    restartCount: 6
    lastState:
      terminated: {exitCode: 1, startedAt: '2026-03-10T11:57:55Z', finishedAt: '2026-03-10T11:58:00Z'}
