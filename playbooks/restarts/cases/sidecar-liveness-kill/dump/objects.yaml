apiVersion: apps/v1
kind: Deployment
metadata: {name: web, generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
        containers: [{name: web, image: 'registry.example.com/web:1'}], initContainers: [{name: proxy, image: 'registry.example.com/proxy:1',
            restartPolicy: Always, livenessProbe: {httpGet: {path: /healthz, port: 8080}}}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-0, labels: {app: web, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1,
        kind: ReplicaSet, name: web-5d8f, controller: true}], namespace: shop}
spec: {containers: [{name: web, image: 'registry.example.com/web:1'}], nodeName: node-a, initContainers: [{
        name: proxy, image: 'registry.example.com/proxy:1', restartPolicy: Always, livenessProbe: {httpGet: {
            path: /healthz, port: 8080}}}]}
status: {phase: Running, conditions: [{type: Ready, status: 'False', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}],
    containerStatuses: [{name: web, ready: false, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}],
    initContainerStatuses: [{name: proxy, restartCount: 6, state: {waiting: {reason: CrashLoopBackOff}},
        lastState: {terminated: {exitCode: 143, reason: Error, startedAt: '2026-03-10T11:48:00Z', finishedAt: '2026-03-10T11:58:00Z'}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-0.c7e88ddd4f1d, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-0, namespace: shop, fieldPath: 'spec.containers{proxy}'}
reason: Unhealthy
message: 'Liveness probe failed: context deadline exceeded'
type: Warning
count: 6
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-0.6e08ac7b4906, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-0, namespace: shop, fieldPath: 'spec.containers{proxy}'}
reason: Killing
message: Init container proxy failed liveness probe
type: Normal
count: 6
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
