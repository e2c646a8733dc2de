apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.audit.acme.io}
spec: {group: audit.acme.io, version: v1alpha1, service: {namespace: audit, name: reports, port: 443}}
status: {conditions: [{type: Available, status: 'True', reason: Passed, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports, generation: 1, namespace: audit}
spec: {replicas: 1, selector: {matchLabels: {app: reports}}, template: {metadata: {labels: {app: reports}}, spec: {containers: [
         {name: reports, image: 'registry.example.com/reports:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: reports-5d8f-0, labels: {app: reports, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet,
       name: reports-5d8f, controller: true}], namespace: audit}
spec: {containers: [{name: reports, image: 'registry.example.com/reports:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
     {name: reports, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: reports, namespace: audit}
spec: {selector: {app: reports}, ports: [{port: 443}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: web, deletionTimestamp: '2026-03-10T11:00:00Z'}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating, conditions: [{type: NamespaceDeletionDiscoveryFailure, status: 'True', reason: DiscoveryFailed,
       message: 'Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs:
         audit.acme.io/v1alpha1: error trying to reach service: x509: certificate signed by unknown authority', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
