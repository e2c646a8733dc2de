apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.audit.acme.io}
spec: {group: audit.acme.io, version: v1alpha1, service: {namespace: audit, name: reports, port: 443}}
status: {conditions: [{type: Available, status: 'False', reason: ServiceNotFound, message: service/reports in "audit" is not
         present, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: web, deletionTimestamp: '2026-03-10T11:00:00Z'}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating, conditions: [{type: NamespaceDeletionDiscoveryFailure, status: 'True', reason: DiscoveryFailed,
       message: 'Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs:
         audit.acme.io/v1alpha1: the server is currently unable to handle the request', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, generation: 1, namespace: kube-system}
spec: {replicas: 1, selector: {matchLabels: {app: coredns}}, template: {metadata: {labels: {app: coredns}}, spec: {containers: [
         {name: coredns, image: 'registry.example.com/coredns:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: coredns-5d8f-0, labels: {app: coredns, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet,
       name: coredns-5d8f, controller: true}], namespace: kube-system}
spec: {containers: [{name: coredns, image: 'registry.example.com/coredns:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
     {name: coredns, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: coredns, namespace: kube-system}
spec: {selector: {app: coredns}, ports: [{port: 443}]}
