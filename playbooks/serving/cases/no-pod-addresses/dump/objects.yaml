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
  phase: Pending
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: web
    ready: false
    state:
      waiting: {reason: ContainerCreating}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-0.7007ac6b7f23, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-0, namespace: shop}
reason: FailedCreatePodSandBox
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa":
  plugin type="bridge" failed (add): no IP addresses available in range set: 10.1.0.1-10.1.0.9'
type: Warning
count: 30
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, creationTimestamp: '2026-03-01T12:00:00Z', generation: 1, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
      - {name: cart, image: 'registry.example.com/cart:1'}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-5d8f-0
  creationTimestamp: '2026-03-10T02:00:00Z'
  labels: {app: cart, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: cart-5d8f, controller: true}
  namespace: shop
spec:
  containers:
  - {name: cart, image: 'registry.example.com/cart:1'}
  nodeName: node-a
status:
  phase: Pending
  conditions:
  - {type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}
  containerStatuses:
  - name: cart
    ready: false
    state:
      waiting: {reason: ContainerCreating}
---
apiVersion: v1
kind: Event
metadata: {name: cart-5d8f-0.7007ac6b7f23, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: cart-5d8f-0, namespace: shop}
reason: FailedCreatePodSandBox
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa":
  plugin type="bridge" failed (add): no IP addresses available in range set: 10.1.0.1-10.1.0.9'
type: Warning
count: 30
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
