apiVersion: apps/v1
kind: Deployment
metadata:
  name: cluster-autoscaler
  namespace: kube-system
  creationTimestamp: '2026-03-10T10:30:00Z'
  labels: {app: cluster-autoscaler}
  annotations: {deployment.kubernetes.io/revision: '1'}
  generation: 1
spec:
  selector:
    matchLabels: {app: cluster-autoscaler}
  template:
    metadata:
      labels: {app: cluster-autoscaler}
    spec:
      containers:
      - name: cluster-autoscaler
        image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.0
        args: [--cloud-provider=aws, '--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled']
      restartPolicy: Always
      serviceAccountName: default
  replicas: 1
  progressDeadlineSeconds: 600
status:
  observedGeneration: 1
  replicas: 1
  updatedReplicas: 1
  conditions:
  - {type: Available, status: 'False', reason: MinimumReplicasUnavailable, message: Deployment does not have minimum availability., lastTransitionTime: '2026-03-10T10:30:00Z'}
  - {type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: ReplicaSet "cluster-autoscaler-f7d8pd2kc4" has timed out progressing.,
    lastTransitionTime: '2026-03-10T10:40:00Z'}
  unavailableReplicas: 1
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster-autoscaler-f7d8pd2kc4-5blv9
  namespace: kube-system
  creationTimestamp: '2026-03-10T10:30:00Z'
  labels: {app: cluster-autoscaler, pod-template-hash: f7d8pd2kc4}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: cluster-autoscaler-f7d8pd2kc4, controller: true}
spec:
  containers:
  - name: cluster-autoscaler
    image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.0
    args: [--cloud-provider=aws, '--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled']
  restartPolicy: Always
  serviceAccountName: default
  nodeName: node-b
status:
  phase: Running
  startTime: '2026-03-10T10:30:00Z'
  containerStatuses:
  - name: cluster-autoscaler
    image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.0
    ready: false
    started: false
    restartCount: 20
    lastState:
      terminated: {exitCode: 255, reason: Error, startedAt: '2026-03-10T11:57:36Z', finishedAt: '2026-03-10T11:58:00Z'}
    state:
      waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=cluster-autoscaler pod=cluster-autoscaler-f7d8pd2kc4-5blv9_kube-system(09c5c9cf-21b3-4934-b3c3-ddbad2c5736d)}
  conditions:
  - {type: Ready, status: 'False', reason: ContainersNotReady, message: 'containers with unready status: [cluster-autoscaler]', lastTransitionTime: '2026-03-10T11:58:00Z'}
  podIP: 10.244.1.23
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: render
  namespace: shop
  creationTimestamp: '2026-02-18T12:00:00Z'
  labels: {app.kubernetes.io/name: render}
  annotations: {deployment.kubernetes.io/revision: '1'}
  generation: 1
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: render}
  template:
    metadata:
      labels: {app.kubernetes.io/name: render}
    spec:
      containers:
      - {name: render, image: 'registry.example.com/render:1.0'}
      restartPolicy: Always
      serviceAccountName: default
  replicas: 6
  progressDeadlineSeconds: 600
status:
  observedGeneration: 1
  replicas: 6
  readyReplicas: 3
  availableReplicas: 3
  updatedReplicas: 6
  conditions:
  - {type: Available, status: 'False', reason: MinimumReplicasUnavailable, message: Deployment does not have minimum availability., lastTransitionTime: '2026-03-10T11:20:00Z'}
  - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable, message: ReplicaSet "render-cjgzsltr98" has successfully progressed., lastTransitionTime: '2026-02-18T12:00:12Z'}
  unavailableReplicas: 3
---
apiVersion: v1
kind: Pod
metadata:
  name: render-cjgzsltr98-kx48m
  namespace: shop
  creationTimestamp: '2026-02-18T12:00:00Z'
  labels: {app.kubernetes.io/name: render, pod-template-hash: cjgzsltr98}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: render-cjgzsltr98, controller: true}
spec:
  containers:
  - {name: render, image: 'registry.example.com/render:1.0'}
  restartPolicy: Always
  serviceAccountName: default
  nodeName: node-c
status:
  phase: Running
  startTime: '2026-02-18T12:00:00Z'
  containerStatuses:
  - name: render
    image: registry.example.com/render:1.0
    ready: true
    started: true
    restartCount: 0
    lastState: {}
    state:
      running: {startedAt: '2026-02-18T12:00:06Z'}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-02-18T12:00:12Z'}
  podIP: 10.244.2.24
---
apiVersion: v1
kind: Pod
metadata:
  name: render-cjgzsltr98-2zx98
  namespace: shop
  creationTimestamp: '2026-03-10T11:20:00Z'
  labels: {app.kubernetes.io/name: render, pod-template-hash: cjgzsltr98}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: render-cjgzsltr98, controller: true}
spec:
  containers:
  - {name: render, image: 'registry.example.com/render:1.0'}
  restartPolicy: Always
  serviceAccountName: default
status:
  phase: Pending
  conditions:
  - {type: PodScheduled, status: 'False', reason: Unschedulable, message: '0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available:
      3 No preemption victims found for incoming pod.', lastTransitionTime: '2026-03-10T11:20:00Z'}
