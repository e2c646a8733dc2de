apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: monitor1-influxdb2
  namespace: perf
  creationTimestamp: '2026-03-10T11:31:00Z'
  labels: {app.kubernetes.io/name: monitor1-influxdb2}
  generation: 1
spec:
  replicas: 1
  serviceName: monitor1-influxdb2
  podManagementPolicy: OrderedReady
  updateStrategy: {type: RollingUpdate}
  selector:
    matchLabels: {app.kubernetes.io/name: monitor1-influxdb2}
  template:
    metadata:
      labels: {app.kubernetes.io/name: monitor1-influxdb2}
    spec:
      containers:
      - name: influxdb2
        image: influxdb:2.0.7
        ports:
        - {name: http, containerPort: 8086, protocol: TCP}
        lifecycle:
          postStart:
            exec:
              command: [sh, -c, 'sleep 5; influx v1 dbrp create --db default --rp default-rp --bucket-id $(influx bucket list -n default --json | grep -o
                  ''"id": "[^"]*'' | grep -o ''[^"]*$'') --default']
        readinessProbe:
          httpGet: {path: /health, port: http, scheme: HTTP}
          periodSeconds: 10
          timeoutSeconds: 1
          failureThreshold: 3
          successThreshold: 1
      restartPolicy: Always
status: {observedGeneration: 1, replicas: 1, availableReplicas: 0, currentRevision: monitor1-influxdb2-v5vsd5dxl5, updateRevision: monitor1-influxdb2-v5vsd5dxl5,
  currentReplicas: 1, updatedReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: monitor1-influxdb2-0
  namespace: perf
  creationTimestamp: '2026-03-10T11:31:00Z'
  labels: {app.kubernetes.io/name: monitor1-influxdb2, statefulset.kubernetes.io/pod-name: monitor1-influxdb2-0, controller-revision-hash: monitor1-influxdb2-v5vsd5dxl5}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: monitor1-influxdb2, controller: true}
spec:
  containers:
  - name: influxdb2
    image: influxdb:2.0.7
    ports:
    - {name: http, containerPort: 8086, protocol: TCP}
    lifecycle:
      postStart:
        exec:
          command: [sh, -c, 'sleep 5; influx v1 dbrp create --db default --rp default-rp --bucket-id $(influx bucket list -n default --json | grep -o ''"id":
              "[^"]*'' | grep -o ''[^"]*$'') --default']
    readinessProbe:
      httpGet: {path: /health, port: http, scheme: HTTP}
      periodSeconds: 10
      timeoutSeconds: 1
      failureThreshold: 3
      successThreshold: 1
  restartPolicy: Always
  nodeName: worker-3
  serviceAccountName: default
  hostname: monitor1-influxdb2-0
  subdomain: monitor1-influxdb2
status:
  phase: Running
  podIP: 10.244.2.21
  startTime: '2026-03-10T11:31:00Z'
  conditions:
  - {type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:31:00Z', reason: ContainersNotReady, message: 'containers with unready status: [influxdb2]'}
  containerStatuses:
  - name: influxdb2
    image: influxdb:2.0.7
    ready: false
    started: false
    restartCount: 9
    state:
      waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=influxdb2 pod=monitor1-influxdb2-0_perf(c7fbbfe6-14bd-4c4c-a214-1b3754055fb1)}
    lastState:
      terminated: {exitCode: 0, reason: Completed, startedAt: '2026-03-10T11:57:00Z', finishedAt: '2026-03-10T11:57:06Z'}
---
apiVersion: v1
kind: Event
metadata: {name: monitor1-influxdb2-0.18624b60c58c9d8b, namespace: perf, creationTimestamp: '2026-03-10T11:31:12Z'}
involvedObject: {apiVersion: v1, kind: Pod, namespace: perf, name: monitor1-influxdb2-0, fieldPath: 'spec.containers{influxdb2}'}
reason: FailedPostStartHook
message: 'Exec lifecycle hook ([sh -c sleep 5; influx v1 dbrp create --db default --rp default-rp --bucket-id $(influx bucket list -n default --json | grep
  -o ''"id": "[^"]*'' | grep -o ''[^"]*$'') --default]) for Container "influxdb2" in Pod "monitor1-influxdb2-0_perf(c7fbbfe6-14bd-4c4c-a214-1b3754055fb1)"
  failed - error: command ''sh -c sleep 5; influx v1 dbrp create --db default --rp default-rp --bucket-id $(influx bucket list -n default --json | grep
  -o ''"id": "[^"]*'' | grep -o ''[^"]*$'') --default'' exited with 1: , message: "Error: invalid argument \"--default\" for \"--bucket-id\" flag: id must
  have a length of 16 bytes\nSee ''influx v1 dbrp create -h'' for help\n"'
type: Warning
count: 10
firstTimestamp: '2026-03-10T11:31:12Z'
lastTimestamp: '2026-03-10T11:57:06Z'
