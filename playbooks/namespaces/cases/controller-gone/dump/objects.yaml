apiVersion: v1
kind: Namespace
metadata: {name: web, deletionTimestamp: '2026-03-10T11:00:00Z'}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating, conditions: [{type: NamespaceContentRemaining, status: 'True', reason: SomeResourcesRemain, message: 'Some
         resources are remaining: shards.cache.acme.io has 1 resource instances', lastTransitionTime: '2026-03-10T11:00:00Z'},
     {type: NamespaceFinalizersRemaining, status: 'True', reason: SomeFinalizersRemain, message: 'Some content in the
         namespace has finalizers remaining: cache.acme.io/drain in 1 resource instances', lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: cache.acme.io/v1
kind: Shard
metadata: {name: east, deletionTimestamp: '2026-03-10T11:00:00Z', finalizers: [cache.acme.io/drain], namespace: web}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tools-writer}
rules: [{apiGroups: [cache.acme.io], resources: [shards], verbs: [get, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tools-writer}
roleRef: {kind: ClusterRole, name: tools-writer}
subjects: [{kind: ServiceAccount, name: default, namespace: tools}]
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
