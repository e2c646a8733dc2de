apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: '2026-03-01T12:00:00Z', generation: 1, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
        {name: web, image: 'registry.example.com/web:1'}]}}}
status: {conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: 'pods "web-5d8f-x" is forbidden:
        violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "web" must set
        securityContext.allowPrivilegeEscalation=false)', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-5d8f, creationTimestamp: '2026-03-01T12:00:00Z', labels: {app: web, pod-template-hash: 5d8f}, ownerReferences: [
    {apiVersion: apps/v1, kind: Deployment, name: web, controller: true}], namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
        {name: web, image: 'registry.example.com/web:1'}]}}}
status: {conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: 'pods "web-5d8f-x" is forbidden:
        violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "web" must set
        securityContext.allowPrivilegeEscalation=false)', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
