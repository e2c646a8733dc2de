apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: '2026-03-01T12:00:00Z', generation: 2, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
        {name: web, image: 'registry.example.com/web:2'}]}}}
status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1, readyReplicas: 1, conditions: [{type: Progressing,
      status: 'False', reason: ProgressDeadlineExceeded, lastTransitionTime: '2026-03-10T11:40:00Z'}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-h1, creationTimestamp: '2026-03-08T12:00:00Z', labels: {app: web, pod-template-hash: h1}, annotations: {
    deployment.kubernetes.io/revision: '1'}, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web,
      controller: true}], namespace: shop}
spec: {replicas: 1, template: {metadata: {labels: {app: web, pod-template-hash: h1}}, spec: {containers: [{name: web,
          image: 'registry.example.com/web:1'}]}}}
status: {replicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: web-h1-a, creationTimestamp: '2026-03-08T12:00:00Z', labels: {app: web, pod-template-hash: h1}, ownerReferences: [
    {apiVersion: apps/v1, kind: ReplicaSet, name: web-h1, controller: true}], namespace: shop}
spec: {containers: [{name: web, image: 'registry.example.com/web:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-08T12:00:00Z'}], containerStatuses: [
    {name: web, state: {running: {startedAt: '2026-03-10T11:31:00Z'}}, ready: true}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-h2, creationTimestamp: '2026-03-10T11:30:00Z', labels: {app: web, pod-template-hash: h2}, annotations: {
    deployment.kubernetes.io/revision: '2'}, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web,
      controller: true}], namespace: shop}
spec: {replicas: 1, template: {metadata: {labels: {app: web, pod-template-hash: h2}}, spec: {containers: [{name: web,
          image: 'registry.example.com/web:2'}]}}}
status: {replicas: 1, readyReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata: {name: web-h2-a, creationTimestamp: '2026-03-10T11:30:00Z', labels: {app: web, pod-template-hash: h2}, ownerReferences: [
    {apiVersion: apps/v1, kind: ReplicaSet, name: web-h2, controller: true}], namespace: shop}
spec: {containers: [{name: web, image: 'registry.example.com/web:2'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-03-10T11:30:00Z'}],
  containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff}}, restartCount: 6, lastState: {
        terminated: {exitCode: 1}}}]}
