apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: '2026-03-01T12:00:00Z', generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
        {name: web, image: 'registry.example.com/web:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-5d8f, creationTimestamp: '2026-03-01T12:00:00Z', labels: {app: web, pod-template-hash: 5d8f}, ownerReferences: [
    {apiVersion: apps/v1, kind: Deployment, name: web, controller: true}], namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
        {name: web, image: 'registry.example.com/web:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-0, creationTimestamp: '2026-03-10T02:00:00Z', labels: {app: web, pod-template-hash: 5d8f},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}], namespace: shop}
spec: {containers: [{name: web, image: 'registry.example.com/web:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
    {name: web, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f.9d827c933a61, creationTimestamp: '2026-03-01T12:00:00Z', namespace: shop}
involvedObject: {apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, namespace: shop}
reason: FailedCreate
message: "Error creating: pods \"web-5d8f-x\" is forbidden: exceeded quota: compute, requested: limits.memory=2Gi, used: limits.memory=7Gi, limited: limits.memory=8Gi"
type: Warning
count: 1
firstTimestamp: "2026-03-10T11:10:00Z"
lastTimestamp: "2026-03-10T11:58:00Z"
