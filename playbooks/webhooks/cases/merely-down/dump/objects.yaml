apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gate}
webhooks: [{name: check.acme.io, clientConfig: {service: {namespace: policy, name: gate, port: 443}}, rules: [{apiGroups: [
           batch], operations: [CREATE, UPDATE, DELETE], resources: [jobs]}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gate, generation: 1, namespace: policy}
spec: {replicas: 0, selector: {matchLabels: {app: gate}}, template: {metadata: {labels: {app: gate}}, spec: {containers: [
         {name: gate, image: 'registry.example.com/gate:1'}]}}}
status: {observedGeneration: 1, replicas: 0, updatedReplicas: 0, readyReplicas: 0}
---
apiVersion: v1
kind: Service
metadata: {name: gate, namespace: policy}
spec: {selector: {app: gate}, ports: [{port: 443}]}
