apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: my-cluster, namespace: kafka, creationTimestamp: '2026-03-10T11:10:00Z', generation: 1}
spec:
  kafka:
    version: 3.4.0
    replicas: 3
    listeners:
    - {name: plain, port: 9092, type: internal, tls: false}
    storage: {type: ephemeral}
  zookeeper:
    replicas: 3
    storage: {type: ephemeral}
status:
  observedGeneration: 1
  conditions:
  - {type: NotReady, status: 'True', reason: UnsupportedKafkaVersionException, message: 'Unsupported Kafka.spec.kafka.version: 3.4.0. Supported versions
      are: [3.5.0, 3.5.1, 3.6.0]', lastTransitionTime: '2026-03-10T11:10:00Z'}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
  namespace: kafka
  creationTimestamp: '2026-03-10T11:15:00Z'
  labels: {app.kubernetes.io/name: consumer}
  annotations: {deployment.kubernetes.io/revision: '1'}
  generation: 1
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: consumer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: consumer}
    spec:
      containers:
      - name: consumer
        image: registry.example.com/consumer:1.0
        env:
        - {name: BOOTSTRAP_SERVERS, value: 'my-cluster-kafka-bootstrap.kafka.svc:9092'}
      restartPolicy: Always
      serviceAccountName: default
  replicas: 1
  progressDeadlineSeconds: 600
status:
  observedGeneration: 1
  replicas: 1
  updatedReplicas: 1
  conditions:
  - {type: Available, status: 'False', reason: MinimumReplicasUnavailable, message: Deployment does not have minimum availability., lastTransitionTime: '2026-03-10T11:15:00Z'}
  - {type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: ReplicaSet "consumer-9l9m7nfvfz" has timed out progressing., lastTransitionTime: '2026-03-10T11:25:00Z'}
  unavailableReplicas: 1
---
apiVersion: v1
kind: Pod
metadata:
  name: consumer-9l9m7nfvfz-jt4kg
  namespace: kafka
  creationTimestamp: '2026-03-10T11:15:00Z'
  labels: {app.kubernetes.io/name: consumer, pod-template-hash: 9l9m7nfvfz}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: consumer-9l9m7nfvfz, controller: true}
spec:
  containers:
  - name: consumer
    image: registry.example.com/consumer:1.0
    env:
    - {name: BOOTSTRAP_SERVERS, value: 'my-cluster-kafka-bootstrap.kafka.svc:9092'}
  restartPolicy: Always
  serviceAccountName: default
  nodeName: node-c
status:
  phase: Running
  startTime: '2026-03-10T11:15:00Z'
  containerStatuses:
  - name: consumer
    image: registry.example.com/consumer:1.0
    ready: false
    started: false
    restartCount: 12
    lastState:
      terminated: {exitCode: 1, reason: Error, startedAt: '2026-03-10T11:57:54Z', finishedAt: '2026-03-10T11:58:00Z'}
    state:
      waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=consumer pod=consumer-9l9m7nfvfz-jt4kg_kafka(55f4f387-b91d-4bed-a45c-4f35e76ff02e)}
  conditions:
  - {type: Ready, status: 'False', reason: ContainersNotReady, message: 'containers with unready status: [consumer]', lastTransitionTime: '2026-03-10T11:58:00Z'}
  podIP: 10.244.2.24
