apiVersion: apps/v1
kind: Deployment
metadata: {name: sync, generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: sync}}, template: {metadata: {labels: {app: sync}}, spec: {
        containers: [{name: sync, image: 'registry.example.com/sync:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: sync-5d8f-0, labels: {app: sync, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1,
        kind: ReplicaSet, name: sync-5d8f, controller: true}], namespace: shop}
spec: {containers: [{name: sync, image: 'registry.example.com/sync:1'}], nodeName: node-a, serviceAccountName: sync}
status: {phase: Running, conditions: [{type: Ready, status: 'True', reason: '', message: '', lastTransitionTime: '2026-03-10T11:00:00Z'}],
    containerStatuses: [{name: sync, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
