apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gate}
webhooks: [{name: check.acme.io, clientConfig: {service: {namespace: policy, name: gate, port: 443}}, rules: [{apiGroups: [
           batch], operations: [CREATE, UPDATE, DELETE], resources: [jobs]}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gate, generation: 1, namespace: policy}
spec: {replicas: 1, selector: {matchLabels: {app: gate}}, template: {metadata: {labels: {app: gate}}, spec: {containers: [
         {name: gate, image: 'registry.example.com/gate:1'}]}}}
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: gate-5d8f-0, labels: {app: gate, pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet,
       name: gate-5d8f, controller: true}], namespace: policy}
spec: {containers: [{name: gate, image: 'registry.example.com/gate:1'}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
     {name: gate, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: gate, namespace: policy}
spec: {selector: {app: gate}, ports: [{port: 443}]}
---
apiVersion: v1
kind: Event
metadata: {name: caller.4d8fff0293cc, namespace: web}
involvedObject: {apiVersion: v1, kind: ConfigMap, name: caller, namespace: web}
reason: SyncFailed
message: 'Internal error occurred: failed calling webhook "check.acme.io": failed to call webhook: Post "https://gate.policy.svc:443/check?timeout=10s":
   x509: certificate signed by unknown authority'
type: Warning
count: 9
firstTimestamp: '2026-03-10T11:10:00Z'
lastTimestamp: '2026-03-10T11:58:00Z'
