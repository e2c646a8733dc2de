---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.3},
    history: [{state: Completed, version: 4.16.3}]}}
---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: openshift-apiserver}, status: {conditions: [
      {type: Available, status: 'False', reason: Down, message: 'APIServicesAvailable: "apps.openshift.io.v1" is
          not ready: 503', lastTransitionTime: '2026-03-10T11:00:00Z'}], versions: [{name: operator, version: 4.16.3}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.apps.openshift.io}, spec: {group: apps.openshift.io,
    version: v1, service: {namespace: openshift-apiserver, name: api}}, status: {conditions: [{type: Available,
        status: 'True', reason: Passed, lastTransitionTime: '2026-03-10T11:00:00Z'}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: api, namespace: openshift-apiserver}, spec: {selector: {app: apiserver},
    ports: [{port: 443}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: apiserver, generation: 1, namespace: openshift-apiserver},
  spec: {replicas: 3, selector: {matchLabels: {app: apiserver}}}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 3,
    readyReplicas: 3}}
---
{apiVersion: v1, kind: Pod, metadata: {name: apiserver-5d8f-0, labels: {app: apiserver, pod-template-hash: 5d8f},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: apiserver-5d8f, controller: true}], namespace: openshift-apiserver},
  spec: {containers: [{name: apiserver, image: 'registry.example.com/apiserver:1'}], nodeName: node-a}, status: {
    phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: apiserver, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: apiserver-5d8f-1, labels: {app: apiserver, pod-template-hash: 5d8f},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: apiserver-5d8f, controller: true}], namespace: openshift-apiserver},
  spec: {containers: [{name: apiserver, image: 'registry.example.com/apiserver:1'}], nodeName: node-a}, status: {
    phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: apiserver, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: apiserver-5d8f-2, labels: {app: apiserver, pod-template-hash: 5d8f},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: apiserver-5d8f, controller: true}], namespace: openshift-apiserver},
  spec: {containers: [{name: apiserver, image: 'registry.example.com/apiserver:1'}], nodeName: node-a}, status: {
    phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: apiserver, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: openshift-apiserver-operator, generation: 1, namespace: openshift-apiserver-operator},
  spec: {replicas: 1, selector: {matchLabels: {app: openshift-apiserver-operator}}}, status: {observedGeneration: 1,
    replicas: 1, updatedReplicas: 1, readyReplicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: openshift-apiserver-operator-5d8f-0, labels: {app: openshift-apiserver-operator,
      pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-apiserver-operator-5d8f,
        controller: true}], namespace: openshift-apiserver-operator}, spec: {containers: [{name: openshift-apiserver-operator,
        image: 'registry.example.com/openshift-apiserver-operator:1'}], nodeName: node-a}, status: {phase: Running,
    conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-03-10T11:00:00Z'}], containerStatuses: [
      {name: openshift-apiserver-operator, ready: true, state: {running: {startedAt: '2026-03-10T02:00:00Z'}}}]}}
---
{apiVersion: v1, kind: APIResourceList, groupVersion: apps.openshift.io/v1, resources: [{name: deploymentconfigs,
      kind: DeploymentConfig, namespaced: true, verbs: [list]}]}
