apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gate}
webhooks: [{name: check.acme.io, clientConfig: {service: {namespace: policy, name: gate, port: 443}}, rules: [{apiGroups: [
           batch], operations: [CREATE, UPDATE, DELETE], resources: [jobs]}]}, {name: lint.acme.io, clientConfig: {
       service: {namespace: tools, name: linter, port: 443}}, rules: [{apiGroups: [batch], operations: [CREATE, UPDATE,
           DELETE], resources: [jobs]}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: linter, generation: 1, namespace: tools}
spec: {replicas: 1, selector: {matchLabels: {app: linter}}, template: {metadata: {labels: {app: linter}}, spec: {containers: [
         {name: linter, image: 'registry.example.com/linter:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: linter-5d8f-0, labels: {app: linter, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet,
       name: linter-5d8f, controller: true}], namespace: tools}
spec: {containers: [{name: linter, image: 'registry.example.com/linter:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
     {name: linter, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: linter, namespace: tools}
spec: {selector: {app: linter}, ports: [{port: 443}]}
