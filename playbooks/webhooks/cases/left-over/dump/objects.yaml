apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gate}
webhooks: [{name: check.acme.io, clientConfig: {service: {namespace: policy, name: gate, port: 443}}, rules: [{apiGroups: [
           batch], operations: [CREATE, UPDATE, DELETE], resources: [jobs]}]}]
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
