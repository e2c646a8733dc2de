apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chatwoot-chatwoot-redis-master
  namespace: chatwoot
  creationTimestamp: '2026-03-01T12:00:00Z'
  labels: {app.kubernetes.io/name: chatwoot-chatwoot-redis-master}
  generation: 1
spec:
  replicas: 1
  serviceName: chatwoot-chatwoot-redis-master
  podManagementPolicy: OrderedReady
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app.kubernetes.io/name: chatwoot-chatwoot-redis-master}
  template:
    metadata:
      labels: {app.kubernetes.io/name: chatwoot-chatwoot-redis-master}
    spec:
      containers:
      - name: chatwoot-chatwoot-redis-master
        image: bitnami/redis:6.2.7
        ports:
        - {name: main, containerPort: 6379, protocol: TCP}
        readinessProbe:
          tcpSocket: {port: 6379}
          periodSeconds: 10
          timeoutSeconds: 1
          failureThreshold: 3
          successThreshold: 1
      restartPolicy: Always
status: {observedGeneration: 1, replicas: 1, availableReplicas: 1, currentRevision: chatwoot-chatwoot-redis-master-cnm7hkn4zw, updateRevision: chatwoot-chatwoot-redis-master-cnm7hkn4zw,
  readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: chatwoot-chatwoot-redis-master-0
  namespace: chatwoot
  creationTimestamp: '2026-03-01T12:00:00Z'
  labels: {app.kubernetes.io/name: chatwoot-chatwoot-redis-master, statefulset.kubernetes.io/pod-name: chatwoot-chatwoot-redis-master-0, controller-revision-hash: chatwoot-chatwoot-redis-master-cnm7hkn4zw}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: chatwoot-chatwoot-redis-master, controller: true}
spec:
  containers:
  - name: chatwoot-chatwoot-redis-master
    image: bitnami/redis:6.2.7
    ports:
    - {name: main, containerPort: 6379, protocol: TCP}
    readinessProbe:
      tcpSocket: {port: 6379}
      periodSeconds: 10
      timeoutSeconds: 1
      failureThreshold: 3
      successThreshold: 1
  restartPolicy: Always
  nodeName: worker-3
  serviceAccountName: default
  hostname: chatwoot-chatwoot-redis-master-0
  subdomain: chatwoot-chatwoot-redis-master
status:
  phase: Running
  podIP: 10.244.2.21
  startTime: '2026-03-01T12:00:00Z'
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-03-01T12:00:15Z'}
  containerStatuses:
  - name: chatwoot-chatwoot-redis-master
    image: bitnami/redis:6.2.7
    ready: true
    started: true
    restartCount: 0
    state:
      running: {startedAt: '2026-03-01T12:00:05Z'}
    lastState: {}
---
apiVersion: v1
kind: Service
metadata: {name: chatwoot-chatwoot-redis-master, namespace: chatwoot, creationTimestamp: '2026-03-01T12:00:00Z'}
spec:
  type: ClusterIP
  clusterIP: 10.96.14.22
  clusterIPs: [10.96.14.22]
  selector: {app.kubernetes.io/name: chatwoot-chatwoot-redis-master}
  sessionAffinity: None
  ports:
  - {name: main, port: 6379, targetPort: main, protocol: TCP}
status:
  loadBalancer: {}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: chatwoot-migrate
  namespace: chatwoot
  creationTimestamp: '2026-03-10T11:08:00Z'
  labels: {batch.kubernetes.io/job-name: chatwoot-migrate, job-name: chatwoot-migrate}
  annotations: {helm.sh/hook: 'post-install,post-upgrade'}
  generation: 1
spec:
  completions: 1
  parallelism: 1
  backoffLimit: 6
  suspend: false
  selector:
    matchLabels: {batch.kubernetes.io/job-name: chatwoot-migrate, job-name: chatwoot-migrate}
  template:
    metadata:
      labels: {batch.kubernetes.io/job-name: chatwoot-migrate, job-name: chatwoot-migrate}
    spec:
      containers:
      - name: db-migrate-job
        image: chatwoot/chatwoot:v4.12.1
        args: [bundle, exec, rails, 'db:chatwoot_prepare']
      restartPolicy: Never
      initContainers:
      - name: init-postgres
        image: chatwoot/chatwoot:v4.12.1
        command: [sh, -c, until pg_isready -h chatwoot-chatwoot-postgresql -p 5432; do sleep 2; done]
      - name: init-redis
        image: chatwoot/chatwoot:v4.12.1
        command: [sh, -c, until nslookup chatwoot-chatwoot-redis-master ; do echo waiting for chatwoot-chatwoot-redis-master ; sleep 2; done]
status: {active: 1, ready: 0, startTime: '2026-03-10T11:08:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: chatwoot-migrate-p2bx9
  namespace: chatwoot
  creationTimestamp: '2026-03-10T11:08:00Z'
  labels: {batch.kubernetes.io/job-name: chatwoot-migrate, job-name: chatwoot-migrate}
  ownerReferences:
  - {apiVersion: batch/v1, kind: Job, name: chatwoot-migrate, controller: true}
spec:
  containers:
  - name: db-migrate-job
    image: chatwoot/chatwoot:v4.12.1
    args: [bundle, exec, rails, 'db:chatwoot_prepare']
  restartPolicy: Never
  initContainers:
  - name: init-postgres
    image: chatwoot/chatwoot:v4.12.1
    command: [sh, -c, until pg_isready -h chatwoot-chatwoot-postgresql -p 5432; do sleep 2; done]
  - name: init-redis
    image: chatwoot/chatwoot:v4.12.1
    command: [sh, -c, until nslookup chatwoot-chatwoot-redis-master ; do echo waiting for chatwoot-chatwoot-redis-master ; sleep 2; done]
  nodeName: worker-3
  serviceAccountName: default
status:
  phase: Pending
  podIP: 10.244.2.27
  startTime: '2026-03-10T11:08:00Z'
  conditions:
  - {type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:08:00Z', reason: ContainersNotReady, message: 'containers with unready status: [db-migrate-job]'}
  initContainerStatuses:
  - name: init-postgres
    image: chatwoot/chatwoot:v4.12.1
    ready: true
    started: false
    restartCount: 0
    state:
      terminated: {exitCode: 0, reason: Completed, startedAt: '2026-03-10T11:08:02Z', finishedAt: '2026-03-10T11:08:03Z'}
    lastState: {}
  - name: init-redis
    image: chatwoot/chatwoot:v4.12.1
    ready: false
    started: true
    restartCount: 0
    state:
      running: {startedAt: '2026-03-10T11:08:05Z'}
    lastState: {}
  containerStatuses:
  - name: db-migrate-job
    image: chatwoot/chatwoot:v4.12.1
    ready: false
    started: false
    restartCount: 0
    state:
      waiting: {reason: PodInitializing}
    lastState: {}
