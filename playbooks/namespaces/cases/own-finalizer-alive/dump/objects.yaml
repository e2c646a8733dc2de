apiVersion: v1
kind: Namespace
metadata: {name: web, deletionTimestamp: '2026-03-10T11:00:00Z', finalizers: [tenancy.acme.io/release]}
spec: {}
status: {phase: Terminating, conditions: [{type: NamespaceContentRemaining, status: 'False', reason: ContentRemoved, message: All
         content successfully removed, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tenancy-controller, generation: 1, namespace: tools}
spec: {replicas: 1, selector: {matchLabels: {app: tenancy-controller}}, template: {metadata: {labels: {app: tenancy-controller}},
     spec: {containers: [{name: tenancy-controller, image: 'registry.example.com/tenancy-controller:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: tenancy-controller-5d8f-0, labels: {app: tenancy-controller, pod-template-hash: 5d8f}, ownerReferences: [{
       apiVersion: apps/v1, kind: ReplicaSet, name: tenancy-controller-5d8f, controller: true}], namespace: tools}
spec: {containers: [{name: tenancy-controller, image: 'registry.example.com/tenancy-controller:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
     {name: tenancy-controller, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
