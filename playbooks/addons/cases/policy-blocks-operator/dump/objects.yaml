apiVersion: apps/v1
kind: Deployment
metadata:
  name: source-controller
  namespace: flux-system
  creationTimestamp: '2026-02-18T12:00:00Z'
  labels: {app: source-controller}
  annotations: {deployment.kubernetes.io/revision: '1'}
  generation: 1
spec:
  selector:
    matchLabels: {app: source-controller}
  template:
    metadata:
      labels: {app: source-controller}
    spec:
      containers:
      - name: source-controller
        image: ghcr.io/fluxcd/source-controller:v1.3.0
        ports:
        - {containerPort: 9090, protocol: TCP}
        readinessProbe:
          httpGet: {path: /readyz, port: 9440}
          periodSeconds: 10
          failureThreshold: 3
          timeoutSeconds: 1
      restartPolicy: Always
      serviceAccountName: default
  replicas: 1
  progressDeadlineSeconds: 600
status:
  observedGeneration: 1
  replicas: 1
  readyReplicas: 1
  availableReplicas: 1
  updatedReplicas: 1
  conditions:
  - {type: Available, status: 'True', reason: MinimumReplicasAvailable, message: Deployment has minimum availability., lastTransitionTime: '2026-02-18T12:00:12Z'}
  - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable, message: ReplicaSet "source-controller-tr49gggjjv" has successfully progressed.,
    lastTransitionTime: '2026-02-18T12:00:12Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: source-controller-tr49gggjjv-79n27
  namespace: flux-system
  creationTimestamp: '2026-02-18T12:00:00Z'
  labels: {app: source-controller, pod-template-hash: tr49gggjjv}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: source-controller-tr49gggjjv, controller: true}
spec:
  containers:
  - name: source-controller
    image: ghcr.io/fluxcd/source-controller:v1.3.0
    ports:
    - {containerPort: 9090, protocol: TCP}
    readinessProbe:
      httpGet: {path: /readyz, port: 9440}
      periodSeconds: 10
      failureThreshold: 3
      timeoutSeconds: 1
  restartPolicy: Always
  serviceAccountName: default
  nodeName: node-b
status:
  phase: Running
  startTime: '2026-02-18T12:00:00Z'
  containerStatuses:
  - name: source-controller
    image: ghcr.io/fluxcd/source-controller:v1.3.0
    ready: true
    started: true
    restartCount: 0
    lastState: {}
    state:
      running: {startedAt: '2026-02-18T12:00:06Z'}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-02-18T12:00:12Z'}
  podIP: 10.244.1.23
---
apiVersion: v1
kind: Service
metadata: {name: source-controller, namespace: flux-system, creationTimestamp: '2026-02-18T12:00:00Z'}
spec:
  type: ClusterIP
  clusterIP: 10.96.55.99
  selector: {app: source-controller}
  ports:
  - {name: http, port: 80, targetPort: 9090, protocol: TCP}
status:
  loadBalancer: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-egress, namespace: flux-system, creationTimestamp: '2026-02-18T12:00:00Z', generation: 1}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
  - from:
    - podSelector: {}
  egress:
  - {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-scraping, namespace: flux-system, creationTimestamp: '2026-02-18T12:00:00Z', generation: 1}
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector: {}
    ports:
    - {port: 8080, protocol: TCP}
---
apiVersion: kubocd.kubotal.io/v1alpha1
kind: Release
metadata: {name: cnpg-postgresql, namespace: kubocd-system, creationTimestamp: '2026-03-10T11:05:00Z', generation: 1}
spec:
  package: {repository: quay.io/okdp/sandbox-packages/cnpg-postgresql, tag: 1.0.0-p01}
status: {phase: ERROR}
---
apiVersion: v1
kind: Event
metadata: {name: cnpg-postgresql.1888dd1c83f26588, namespace: kubocd-system, creationTimestamp: '2026-03-10T11:12:00Z'}
involvedObject: {apiVersion: kubocd.kubotal.io/v1alpha1, kind: Release, name: cnpg-postgresql, namespace: kubocd-system}
reason: Error
message: 'unable to fetch artifact: failed to download archive: GET http://source-controller.flux-system.svc.cluster.local./ocirepository/kubocd-system/kcd-cnpg-postgresql/a.tar.gz
  giving up after 10 attempt(s): Get "http://source-controller.flux-system.svc.cluster.local./ocirepository/kubocd-system/kcd-cnpg-postgresql/a.tar.gz":
  dial tcp 10.96.55.99:80: i/o timeout'
type: Warning
count: 6
firstTimestamp: '2026-03-10T11:12:00Z'
lastTimestamp: '2026-03-10T11:57:00Z'
---
apiVersion: kubocd.kubotal.io/v1alpha1
kind: Release
metadata: {name: ingress-nginx, namespace: kubocd-system, creationTimestamp: '2026-03-10T11:05:00Z', generation: 1}
spec:
  package: {repository: quay.io/okdp/sandbox-packages/ingress-nginx, tag: 1.0.0-p01}
status: {phase: ERROR}
---
apiVersion: v1
kind: Event
metadata: {name: ingress-nginx.188371dba039f4ed, namespace: kubocd-system, creationTimestamp: '2026-03-10T11:12:00Z'}
involvedObject: {apiVersion: kubocd.kubotal.io/v1alpha1, kind: Release, name: ingress-nginx, namespace: kubocd-system}
reason: Error
message: 'unable to fetch artifact: failed to download archive: GET http://source-controller.flux-system.svc.cluster.local./ocirepository/kubocd-system/kcd-ingress-nginx/a.tar.gz
  giving up after 10 attempt(s): Get "http://source-controller.flux-system.svc.cluster.local./ocirepository/kubocd-system/kcd-ingress-nginx/a.tar.gz": dial
  tcp 10.96.55.99:80: i/o timeout'
type: Warning
count: 6
firstTimestamp: '2026-03-10T11:12:00Z'
lastTimestamp: '2026-03-10T11:57:00Z'
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubocd-ctrl-controller
  namespace: kubocd
  creationTimestamp: '2026-03-10T11:02:00Z'
  labels: {app.kubernetes.io/name: kubocd-ctrl-controller}
  annotations: {deployment.kubernetes.io/revision: '1'}
  generation: 1
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: kubocd-ctrl-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kubocd-ctrl-controller}
    spec:
      containers:
      - {name: kubocd-ctrl-controller, image: 'quay.io/kubocd/kubocd:v0.2.2'}
      restartPolicy: Always
      serviceAccountName: default
  replicas: 1
  progressDeadlineSeconds: 600
status:
  observedGeneration: 1
  replicas: 1
  readyReplicas: 1
  availableReplicas: 1
  updatedReplicas: 1
  conditions:
  - {type: Available, status: 'True', reason: MinimumReplicasAvailable, message: Deployment has minimum availability., lastTransitionTime: '2026-03-10T11:02:12Z'}
  - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable, message: ReplicaSet "kubocd-ctrl-controller-snsbf9nhl9" has successfully progressed.,
    lastTransitionTime: '2026-03-10T11:02:12Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: kubocd-ctrl-controller-snsbf9nhl9-r9645
  namespace: kubocd
  creationTimestamp: '2026-03-10T11:02:00Z'
  labels: {app.kubernetes.io/name: kubocd-ctrl-controller, pod-template-hash: snsbf9nhl9}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: kubocd-ctrl-controller-snsbf9nhl9, controller: true}
spec:
  containers:
  - {name: kubocd-ctrl-controller, image: 'quay.io/kubocd/kubocd:v0.2.2'}
  restartPolicy: Always
  serviceAccountName: default
  nodeName: node-c
status:
  phase: Running
  startTime: '2026-03-10T11:02:00Z'
  containerStatuses:
  - name: kubocd-ctrl-controller
    image: quay.io/kubocd/kubocd:v0.2.2
    ready: true
    started: true
    restartCount: 0
    lastState: {}
    state:
      running: {startedAt: '2026-03-10T11:02:06Z'}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:02:12Z'}
  podIP: 10.244.2.27
