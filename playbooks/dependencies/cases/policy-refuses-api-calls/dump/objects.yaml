apiVersion: v1
kind: Service
metadata: {name: kubernetes, namespace: default, creationTimestamp: '2026-02-18T12:00:00Z'}
spec:
  type: ClusterIP
  clusterIP: 10.96.0.1
  ports:
  - {name: https, port: 443, targetPort: 6443, protocol: TCP}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: kubernetes
  namespace: default
  creationTimestamp: '2026-02-18T12:00:00Z'
  labels: {kubernetes.io/service-name: kubernetes}
  generation: 1
addressType: IPv4
endpoints:
- addresses: [192.0.2.5]
  conditions: {ready: true}
ports:
- {name: https, port: 6443, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pangolin-kube-controller
  namespace: pangolin
  creationTimestamp: '2026-03-10T11:20:00Z'
  labels: {app.kubernetes.io/name: pangolin-kube-controller}
  annotations: {deployment.kubernetes.io/revision: '1'}
  generation: 1
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pangolin-kube-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pangolin-kube-controller}
    spec:
      containers:
      - name: pangolin-kube-controller
        image: ghcr.io/fosrl/pangolin-kube-controller:0.1.0
        env:
        - {name: CONFIG_ENDPOINT, value: 'http://pangolin:3001/api/v1/traefik-config'}
        ports:
        - {containerPort: 9090, protocol: TCP}
        readinessProbe:
          httpGet: {path: /healthz, port: 9090}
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
  updatedReplicas: 1
  conditions:
  - {type: Available, status: 'False', reason: MinimumReplicasUnavailable, message: Deployment does not have minimum availability., lastTransitionTime: '2026-03-10T11:20:00Z'}
  - {type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: ReplicaSet "pangolin-kube-controller-hwb2kb6n6v" has timed out progressing.,
    lastTransitionTime: '2026-03-10T11:30:00Z'}
  unavailableReplicas: 1
---
apiVersion: v1
kind: Pod
metadata:
  name: pangolin-kube-controller-hwb2kb6n6v-wl5v8
  namespace: pangolin
  creationTimestamp: '2026-03-10T11:20:00Z'
  labels: {app.kubernetes.io/name: pangolin-kube-controller, pod-template-hash: hwb2kb6n6v}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: pangolin-kube-controller-hwb2kb6n6v, controller: true}
spec:
  containers:
  - name: pangolin-kube-controller
    image: ghcr.io/fosrl/pangolin-kube-controller:0.1.0
    env:
    - {name: CONFIG_ENDPOINT, value: 'http://pangolin:3001/api/v1/traefik-config'}
    ports:
    - {containerPort: 9090, protocol: TCP}
    readinessProbe:
      httpGet: {path: /healthz, port: 9090}
      periodSeconds: 10
      failureThreshold: 3
      timeoutSeconds: 1
  restartPolicy: Always
  serviceAccountName: default
  nodeName: node-a
status:
  phase: Running
  startTime: '2026-03-10T11:20:00Z'
  containerStatuses:
  - name: pangolin-kube-controller
    image: ghcr.io/fosrl/pangolin-kube-controller:0.1.0
    ready: false
    started: false
    restartCount: 11
    lastState:
      terminated: {exitCode: 1, reason: Error, startedAt: '2026-03-10T11:57:54Z', finishedAt: '2026-03-10T11:58:00Z'}
    state:
      waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=pangolin-kube-controller pod=pangolin-kube-controller-hwb2kb6n6v-wl5v8_pangolin(1744314c-c421-439b-b142-ce46726a3b2d)}
  conditions:
  - {type: Ready, status: 'False', reason: ContainersNotReady, message: 'containers with unready status: [pangolin-kube-controller]', lastTransitionTime: '2026-03-10T11:20:00Z'}
  podIP: 10.244.0.25
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: pangolin-controller-egress, namespace: pangolin, creationTimestamp: '2026-03-10T11:20:00Z', generation: 1}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pangolin-kube-controller}
  policyTypes: [Egress]
  egress:
  - to:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: kube-system}
    ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
  - to:
    - podSelector:
        matchLabels: {app.kubernetes.io/name: pangolin}
    ports:
    - {port: 3001, protocol: TCP}
