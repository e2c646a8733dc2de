apiVersion: v1
kind: Namespace
metadata: {name: web, deletionTimestamp: '2026-03-10T11:00:00Z'}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating, conditions: [{type: NamespaceContentRemaining, status: 'False', reason: ContentRemoved, message: All
         content successfully removed, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: Pod
metadata: {name: worker, deletionTimestamp: '2026-03-10T11:01:00Z', deletionGracePeriodSeconds: 30, namespace: web}
spec: {nodeName: node-a}
status: {phase: Running}
---
apiVersion: v1
kind: Node
metadata: {name: node-a}
status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: web}
