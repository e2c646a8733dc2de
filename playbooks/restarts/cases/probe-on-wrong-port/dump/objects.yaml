apiVersion: apps/v1
kind: Deployment
metadata: {name: web, generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
        containers: [{name: web, image: 'registry.example.com/web:1', livenessProbe: {httpGet: {path: /healthz,
                port: 8080}}, ports: [{containerPort: 3000}]}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-0, labels: {app: web, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1,
        kind: ReplicaSet, name: web-5d8f, controller: true}], namespace: shop}
spec: {containers: [{name: web, image: 'registry.example.com/web:1', livenessProbe: {httpGet: {path: /healthz,
            port: 8080}}, ports: [{containerPort: 3000}]}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}],
    containerStatuses: [{name: web, ready: false, state: {waiting: {reason: CrashLoopBackOff}}, restartCount: 6,
        lastState: {terminated: {exitCode: 143, reason: Error, startedAt: '2026-03-10T11:57:30Z', finishedAt: '2026-03-10T11:58:00Z'}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-0.147565bbb7f3, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-0, namespace: shop, fieldPath: 'spec.containers{web}'}
reason: Unhealthy
message: 'Liveness probe failed: dial tcp 192.0.2.7:8080: connect: connection refused'
type: Warning
count: 6
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-0.385d03bf53fb, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-0, namespace: shop, fieldPath: 'spec.containers{web}'}
reason: Killing
message: 'Container web failed liveness probe, will be restarted'
type: Normal
count: 6
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
