apiVersion: apps/v1
kind: Deployment
metadata: {name: web, generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
        containers: [{name: web, image: 'registry.example.com/web:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-0, labels: {app: web, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1,
        kind: ReplicaSet, name: web-5d8f, controller: true}], namespace: shop}
spec: {containers: [{name: web, image: 'registry.example.com/web:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}],
    containerStatuses: [{name: web, ready: true, state: {running: {startedAt: '2026-03-10T10:00:00Z'}},
        restartCount: 40, lastState: {terminated: {exitCode: 1, reason: Error, startedAt: '2026-03-10T09:50:00Z',
            finishedAt: '2026-03-10T10:00:00Z'}}}]}
