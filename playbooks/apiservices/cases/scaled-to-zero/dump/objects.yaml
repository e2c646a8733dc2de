apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.audit.acme.io}
spec: {group: audit.acme.io, version: v1alpha1, service: {namespace: audit, name: reports, port: 443}}
status: {conditions: [{type: Available, status: 'False', reason: MissingEndpoints, message: endpoints for service/reports
         in "audit" have no addresses with port name "", lastTransitionTime: '2026-03-10T11:00:00Z'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports, generation: 1, namespace: audit}
spec: {replicas: 0, selector: {matchLabels: {app: reports}}, template: {metadata: {labels: {app: reports}}, spec: {containers: [
         {name: reports, image: 'registry.example.com/reports:1'}]}}}
status: {observedGeneration: 1, replicas: 0, updatedReplicas: 0, readyReplicas: 0}
---
apiVersion: v1
kind: Service
metadata: {name: reports, namespace: audit}
spec: {selector: {app: reports}, ports: [{port: 443}]}
